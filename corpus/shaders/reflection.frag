#version 450
// Glass: reflects and refracts a cube map, weighted by Fresnel's term.
uniform samplerCube environment;
uniform vec3 tint;
uniform float eta;

layout(location = 0) in vec3 worldNormal;
layout(location = 1) in vec3 ray;
layout(location = 0) out vec4 colour;

void main() {
    vec3 n = normalize(worldNormal);
    vec3 i = normalize(ray);
    vec3 reflected = texture(environment, reflect(i, n)).rgb;
    vec3 refracted = texture(environment, refract(i, n, eta)).rgb * tint;
    float fresnel = 0.04 + 0.96 * pow(1.0 - abs(dot(i, n)), 5.0);
    colour = vec4(mix(refracted, reflected, fresnel), 1.0);
}
