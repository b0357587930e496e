// {"chip":"tahiti","is_strict":false,"haste":50,"seed":151}
#version 450
layout(std140, binding = 0) uniform Block { vec4 u[4]; ivec4 k; mat4 m; layout(row_major) mat3 t; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec4 a;
layout(location = 1) flat in vec4 b;
layout(location = 2) flat in ivec4 n;
layout(location = 0) out vec4 o;
layout(location = 1) out ivec4 r;
int id = 0;
struct Light { vec2 direction; int count; };
float f1(float x, int y) {
    o.zyw = ceil(vec3(b.zw, 4.0));
    return x + a.y;
}
void main() {
    id = n.w; o = vec4(0.0); r = ivec4(0);
    o += acos(clamp(b.yzxx, -1.0, 1.0));
    int i2 = 0; while (true) { if (i2 >= 3) break; i2++;
        switch (k.w & 3) {
        case 2: case 3: {
            vec2 v3 = atan(ceil(b.xx));
            o.yz += v3;
        } break;
        case 1: {
            int i4 = 0; do { i4++;
            if ((n.w <= 1664525)) {
                break;
            }
            r.w ^= bitfieldExtract(i4, 1664525 & 15, clamp(i4, -3, 4) & 15);
                o.wx -= vec2(determinant(t), a.x);
                r.wx -= bitfieldExtract((n.zy << (n.x & 31)), 4, 8);
            } while (i4 < 3 && (65535u != 4u));
        } break;
        case 0: {
            if ((o.x > a.w)) {
                r.wz = (r.zw - (n.wx >> 3 & 4));
                vec2 v5 = vec2(r.wz & 15);
                o.yz += v5;
            } else {
                Light v6 = Light(u[i2 & 3].yy, n.x);
                v6.direction.y += (-v6.direction.x);
                vec2 v7s = 1.0 / v6.direction; vec2 v7p = vec2(0.0); vec2 v7a = (-1.0 - v7p) * v7s; vec2 v7b = (1.0 - v7p) * v7s; float v7 = max(min(v7a.x, v7b.x), min(v7a.y, v7b.y));
                o.wx += v6.direction;
                r.y += v6.count;
                o.w += v7;
            }
        } break;
        }
    }
}
