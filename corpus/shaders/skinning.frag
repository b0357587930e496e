#version 450
// Toon shading in three bands, with a rim light.
layout(binding = 1) uniform Lighting {
    vec3 toSun;
    vec3 toEye;
    vec3 shade;
    vec3 rim;
};
layout(binding = 2) uniform sampler2D albedoMap;

layout(location = 0) in vec3 worldNormal;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    vec3 n = normalize(worldNormal);
    float lit = dot(n, toSun);
    float band = 0.5 * step(0.0, lit) + 0.5 * step(0.6, lit);
    vec4 albedo = texture(albedoMap, uv);
    colour = vec4(albedo.rgb * mix(shade, vec3(1.0), band) + rim * smoothstep(0.6, 0.8, 1.0 - dot(n, toEye)), albedo.a);
}
