#version 450
// Adds bloom, then applies exposure, an extended Reinhard curve, a vignette and gamma.
uniform sampler2D scene;
uniform sampler2D bloom;
uniform float exposure;
uniform float white;
uniform float bloomStrength;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    vec3 light = mix(texture(scene, uv).rgb, texture(bloom, uv).rgb, bloomStrength) * exp2(exposure);
    vec3 mapped = light * (1.0 + light / (white * white)) / (1.0 + light);
    mapped *= 1.0 - 0.6 * dot(uv - 0.5, uv - 0.5);
    colour = vec4(pow(clamp(mapped, 0.0, 1.0), vec3(1.0 / 2.2)), 1.0);
}
