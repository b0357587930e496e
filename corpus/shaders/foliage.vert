#version 450
// Sways leaves in the wind and computes their fog.
uniform mat4 viewProjection;
uniform vec3 wind;
uniform float time;
uniform float fogDensity;

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 texCoord;
layout(location = 2) in vec4 paint;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tintAndFog;

void main() {
    float phase = time + dot(position.xz, vec2(0.35, 0.21));
    float sway = sin(phase) + 0.3 * sin(2.7 * phase);
    gl_Position = viewProjection * vec4(position + wind * sway * paint.a, 1.0);
    uv = texCoord;
    tintAndFog = vec4(paint.rgb, exp(-fogDensity * gl_Position.w));
}
