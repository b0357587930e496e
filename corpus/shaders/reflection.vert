#version 450
// Passes on the normal and the view ray in world space.
uniform mat4 model;
uniform mat4 viewProjection;
uniform vec3 eye;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;

layout(location = 0) out vec3 worldNormal;
layout(location = 1) out vec3 ray;

void main() {
    vec4 world = model * vec4(position, 1.0);
    worldNormal = transpose(inverse(mat3(model))) * normal;
    ray = world.xyz - eye;
    gl_Position = viewProjection * world;
}
