#version 450
layout(location = 0) in vec4 colour;
layout(location = 0) out vec4 inverted;

void main() {
    inverted = vec4(1.0 - colour.rgb, colour.a);
}
