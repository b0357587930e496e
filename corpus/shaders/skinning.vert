#version 450
// Blends four bones for each vertex.
layout(binding = 0) uniform Skeleton {
    mat4 viewProjection;
    mat3x4 bones[64];
};

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texCoord;
layout(location = 3) in ivec4 joints;
layout(location = 4) in vec4 weights;

layout(location = 0) out vec3 worldNormal;
layout(location = 1) out vec2 uv;

void main() {
    mat3x4 skin = bones[joints.x] * weights.x + bones[joints.y] * weights.y
                + bones[joints.z] * weights.z + bones[joints.w] * weights.w;
    worldNormal = normalize(vec4(normal, 0.0) * skin);
    uv = texCoord;
    gl_Position = viewProjection * vec4(vec4(position, 1.0) * skin, 1.0);
}
