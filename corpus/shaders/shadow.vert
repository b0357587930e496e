#version 450
// Projects each vertex for both the camera and the light.
uniform mat4 modelViewProjection;
uniform mat4 lightMatrix;
uniform vec3 toLight;

in vec3 position;
in vec3 normal;
in vec2 texCoord;

out vec4 shadowCoord;
out vec2 uv;
out float facing;

void main() {
    facing = dot(normal, toLight);
    shadowCoord = lightMatrix * vec4(position + normal * 0.02 * (1.0 - facing), 1.0);
    uv = texCoord;
    gl_Position = modelViewProjection * vec4(position, 1.0);
}
