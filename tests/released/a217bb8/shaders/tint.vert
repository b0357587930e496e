#version 450
in vec4 corner;
out vec2 place;
void main() { gl_Position = corner; place = corner.xy * 0.5 + 0.5; }
