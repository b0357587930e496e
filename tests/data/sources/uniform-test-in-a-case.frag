// {"chip":"pitcairn","is_strict":true,"haste":5,"seed":251}
#version 450
layout(std140, binding = 0) uniform Block { vec4 u[4]; ivec4 k; mat4 m; layout(row_major) mat3 t; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) flat in vec4 a;
layout(location = 1) flat in vec4 b;
layout(location = 2) flat in ivec4 n;
layout(location = 0) out vec4 o;
layout(location = 1) out ivec4 r;
int id = 0;
struct Light { vec2 direction; int count; };
void main() {
    id = n.w; o = vec4(0.0); r = ivec4(0);
    switch (n.z & 3) {
    case 0: {
        if ((k.w <= r.y)) {
            o.y -= exp2(min(b.z, 4.0));
        } else {
            vec4 v1 = intBitsToFloat(n & 7340032 | 1065353216);
            o += v1;
        }
    } break;
    case 1: {
        if (((n.x & 1) == 0)) {
            if (((n.z & 1) == 0)) {
                o.z *= dot(o.wyy, inversesqrt(a.wyz * a.wyz + 1e-6));
                discard;
            }
            r.z += (n.x * k.x);
            r.z += (r.x & n.z);
        }
    } break;
    default: {
        o.y = inversesqrt(a.x * a.x + 1e-6);
    } break;
    }
}
