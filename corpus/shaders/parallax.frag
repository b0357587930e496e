#version 450
// Marches a view ray through a height map until it meets the surface.
uniform sampler2D heightMap;
uniform sampler2D albedoMap;
uniform float depthScale;
uniform int layers;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 tangentRay;
layout(location = 0) out vec4 colour;

void main() {
    vec2 dx = dFdx(uv), dy = dFdy(uv);
    vec3 stride = vec3(tangentRay.xy / tangentRay.z * depthScale, -1.0) / float(layers);
    vec3 place = vec3(uv, 1.0);
    for (int i = 0; i < layers; i++) {
        if (textureGrad(heightMap, place.xy, dx, dy).r >= place.z) {
            break;
        }
        place += stride;
    }
    colour = textureGrad(albedoMap, place.xy, dx, dy) * mix(0.5, 1.0, place.z);
}
