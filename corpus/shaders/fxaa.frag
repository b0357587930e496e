#version 450
// Smooths jagged edges by blurring along the luminance contour.
uniform sampler2D image;
uniform vec2 texelSize;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

float luma(vec4 texel) {
    return dot(texel.rgb, vec3(0.299, 0.587, 0.114));
}

void main() {
    vec4 centre = textureLod(image, uv, 0.0);
    float a = luma(textureLodOffset(image, uv, 0.0, ivec2(-1, -1)));
    float b = luma(textureLodOffset(image, uv, 0.0, ivec2(1, -1)));
    float c = luma(textureLodOffset(image, uv, 0.0, ivec2(-1, 1)));
    float d = luma(textureLodOffset(image, uv, 0.0, ivec2(1, 1)));
    float contrast = max(max(a, b), max(c, d)) - min(min(a, b), min(c, d));
    if (contrast < 0.05) {
        colour = centre;
        return;
    }
    vec2 along = normalize(vec2(c + d - a - b, a + c - b - d) + 1e-5) * texelSize;
    vec4 blurred = 0.5 * (textureLod(image, uv + along, 0.0) + textureLod(image, uv - along, 0.0));
    colour = mix(centre, blurred, min(contrast * 2.0, 0.75));
}
