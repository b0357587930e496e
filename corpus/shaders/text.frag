#version 450
// Draws outlined text from a distance field, antialiased by derivatives.
uniform sampler2D atlas;
uniform vec4 outline;
uniform float thickness;

layout(location = 0) in vec2 uv;
layout(location = 1) flat in vec4 ink;
layout(location = 0) out vec4 colour;

void main() {
    float field = texture(atlas, uv).r - 0.5;
    float width = fwidth(field);
    colour = mix(outline, ink, smoothstep(-width, width, field));
    colour.a *= smoothstep(-width, width, field + thickness);
}
