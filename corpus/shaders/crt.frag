#version 450
// Imitates a cathode-ray tube: curvature, colour fringes, scan lines and an aperture grille.
uniform sampler2D frame;
uniform vec2 sourceSize;
uniform float curvature;
uniform float scanDepth;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    vec2 centred = uv * 2.0 - 1.0;
    centred *= 1.0 + curvature * centred.yx * centred.yx;
    vec2 place = centred * 0.5 + 0.5;
    vec2 fringe = vec2(0.4 / sourceSize.x, 0.0);
    vec3 beam = vec3(texture(frame, place + fringe).r, texture(frame, place).g, texture(frame, place - fringe).b);
    float scan = 1.0 - scanDepth * (0.5 + 0.5 * cos(place.y * sourceSize.y * 6.2831853));
    float column = floor(mod(gl_FragCoord.x, 3.0));
    vec3 grille = mix(vec3(0.7), vec3(1.3), equal(vec3(column), vec3(0.0, 1.0, 2.0)));
    vec2 edge = 1.0 - smoothstep(0.98, 1.0, abs(centred));
    colour = vec4(sqrt(beam * beam * scan * grille) * edge.x * edge.y, 1.0);
}
