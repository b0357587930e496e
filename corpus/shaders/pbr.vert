#version 450
// Transforms a mesh and its tangent frame for physically based shading.
layout(binding = 0) uniform Transform {
    mat4 model;
    mat4 viewProjection;
    mat3 normalMatrix;
};

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 texCoord;

layout(location = 0) out vec3 worldPosition;
layout(location = 1) out vec3 worldNormal;
layout(location = 2) out vec4 worldTangent;
layout(location = 3) out vec2 uv;

void main() {
    vec4 world = model * vec4(position, 1.0);
    worldPosition = world.xyz;
    worldNormal = normalize(normalMatrix * normal);
    worldTangent = vec4(normalize(mat3(model) * tangent.xyz), tangent.w);
    uv = texCoord;
    gl_Position = viewProjection * world;
}
