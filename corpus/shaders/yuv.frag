#version 450
// Converts a two-plane video frame from limited-range BT.709 to RGB.
uniform sampler2D lumaPlane;
uniform sampler2D chromaPlane;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

const mat3 TO_RGB = mat3(1.0, 1.0, 1.0, 0.0, -0.1873, 1.8556, 1.5748, -0.4681, 0.0);

void main() {
    float y = (texture(lumaPlane, uv).r * 255.0 - 16.0) / 219.0;
    vec2 chroma = (texture(chromaPlane, uv).rg * 255.0 - 128.0) / 224.0;
    colour = vec4(clamp(TO_RGB * vec3(y, chroma), 0.0, 1.0), 1.0);
}
