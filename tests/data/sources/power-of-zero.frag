// {"chip":"pitcairn","is_strict":false,"haste":5,"seed":485}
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
vec4 f1(vec4 x, int y) {
    vec2 v2 = ((a.w >= a.x) ? unpackSnorm2x16(uint(k.y)) : o.wx);
    x.zy = pow(clamp(vec2(0.0, u[1].x), 0.0, 1.0), 1.0 + v2 * v2);
    o.yx += v2;
    return x + (vec4(1.5) * 1.0 + 1.0);
}
void main() {
    id = n.w; o = vec4(0.0); r = ivec4(0);
    if ((1.5 > u[3 & 3].y)) {
        vec4 v3 = f1(a, n.x);
        o += v3;
    }
    r.xzy ^= (ivec3(clamp(b.xzy, -100.0, 100.0)) >> 3 & 4);
}
