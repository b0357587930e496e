#version 450
// One direction of a Gaussian blur, in nine taps.
uniform sampler2D image;
uniform vec2 direction;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

const float WEIGHTS[5] = float[](70.0, 56.0, 28.0, 8.0, 1.0);

void main() {
    vec4 sum = texture(image, uv) * WEIGHTS[0];
    for (int i = 1; i < 5; i++) {
        vec2 offset = direction * float(i);
        sum += texture(image, uv + offset) * WEIGHTS[i] + texture(image, uv - offset) * WEIGHTS[i];
    }
    colour = sum / 256.0;
}
