#version 450
// A texture, a kill and relaxed floats.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D leaf;
layout(binding = 1) uniform Light { vec4 tint; };

void main() {
    vec4 texel = texture(leaf, uv * 0.75);
    if (texel.a < tint.a) discard;
    colour = vec4(texel.rgb * tint.rgb + 0.125, 1.0);
}
