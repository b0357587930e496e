#version 450
// An alpha test, then fog.
uniform sampler2D leaves;
uniform vec3 fogColour;
uniform float cutoff;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tintAndFog;
layout(location = 0) out vec4 colour;

void main() {
    vec4 leaf = texture(leaves, uv);
    if (leaf.a < cutoff) {
        discard;
    }
    colour = vec4(mix(fogColour, leaf.rgb * tintAndFog.rgb, tintAndFog.a), 1.0);
}
