#version 450
// Metallic-roughness shading with a normal map and two point lights.
const float PI = 3.14159265;

struct Light {
    vec3 position;
    float range;
    vec3 colour;
};

layout(binding = 1) uniform Scene {
    Light lights[2];
    vec3 eye;
    vec3 ambient;
};
layout(binding = 2) uniform sampler2D albedoMap;
layout(binding = 3) uniform sampler2D normalMap;
layout(binding = 4) uniform sampler2D materialMap;

layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec4 worldTangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 colour;

float distribution(float nh, float alpha) {
    float d = nh * nh * (alpha * alpha - 1.0) + 1.0;
    return alpha * alpha / (PI * d * d);
}

float visibility(float nl, float nv, float alpha) {
    return 0.5 / max(mix(2.0 * nl * nv, nl + nv, alpha), 1e-4);
}

void main() {
    vec4 albedo = texture(albedoMap, uv);
    vec3 material = texture(materialMap, uv).rgb;
    float alpha = material.g * material.g;
    vec3 bitangent = cross(worldNormal, worldTangent.xyz) * worldTangent.w;
    vec3 n = normalize(mat3(worldTangent.xyz, bitangent, worldNormal) * (texture(normalMap, uv).xyz * 2.0 - 1.0));
    vec3 v = normalize(eye - worldPosition);
    vec3 f0 = mix(vec3(0.04), albedo.rgb, material.b);
    vec3 sum = ambient * albedo.rgb * material.r;
    for (int i = 0; i < 2; i++) {
        vec3 toLight = lights[i].position - worldPosition;
        vec3 l = normalize(toLight);
        vec3 h = normalize(l + v);
        float nl = max(dot(n, l), 0.0);
        float fade = clamp(1.0 - length(toLight) / lights[i].range, 0.0, 1.0);
        vec3 fresnel = f0 + (1.0 - f0) * pow(1.0 - clamp(dot(h, v), 0.0, 1.0), 5.0);
        vec3 specular = fresnel * distribution(max(dot(n, h), 0.0), alpha) * visibility(nl, abs(dot(n, v)), alpha);
        vec3 diffuse = (1.0 - fresnel) * (1.0 - material.b) * albedo.rgb / PI;
        sum += (diffuse + specular) * lights[i].colour * nl * fade * fade;
    }
    colour = vec4(sum, albedo.a);
}
