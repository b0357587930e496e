#version 450
uniform sampler2D picture;
uniform Tint { vec4 tint; };
in vec2 place;
out vec4 colour;
void main() { colour = texture(picture, place) * tint; }
