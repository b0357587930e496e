#version 450
// Regrouped sums, and an approximation.
layout(location = 0) in vec3 position;
layout(location = 0) out float shade;
layout(binding = 0) uniform Turn { vec4 row; vec4 light; };

void main() {
    gl_Position = vec4(dot(row.xyz, position) + row.w, position.yz, 1.0);
    shade = light.x / (position.z + 3.0);
}
