// {"chip":"cayman","is_strict":false,"haste":50,"seed":1363}
#version 450
layout(std140, binding = 0) uniform Block { vec4 u[4]; ivec4 k; mat4 m; layout(row_major) mat3 t; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) in ivec4 n;
layout(location = 1) flat out ivec4 r;
int id = 0;
struct Light { vec2 direction; int count; };
void main() {
    gl_Position = vec4(0.0); r = ivec4(0);
    for (int i1 = 2147483647 & 3; i1 >= 0; i1--) {
        gl_Position.w += abs(b.w);
        gl_Position.z = min(abs(1.0 / (-1.0)), a.z);
    }
    vec2 v2s = 1.0 / a.xy; vec2 v2p = a.zw; vec2 v2a = (-1.0 - v2p) * v2s; vec2 v2b = (1.0 - v2p) * v2s; float v2 = max(min(v2a.x, v2b.x), min(v2a.y, v2b.y));
    gl_Position.w += v2;
}
