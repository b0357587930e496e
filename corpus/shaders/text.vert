#version 450
// Places a rotated, scaled glyph quad on the screen.
uniform vec2 screenSize;

layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 placement;
layout(location = 2) in vec4 atlasBox;
layout(location = 3) in vec4 paint;

layout(location = 0) out vec2 uv;
layout(location = 1) flat out vec4 ink;

void main() {
    float s = sin(placement.w), c = cos(placement.w);
    vec2 pixel = placement.xy + mat2(c, s, -s, c) * corner * placement.z;
    uv = mix(atlasBox.xy, atlasBox.zw, corner);
    ink = paint;
    gl_Position = vec4(pixel / screenSize * 2.0 - 1.0, 0.0, 1.0);
}
