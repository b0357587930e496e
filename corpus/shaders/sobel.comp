#version 450
// Writes the strength of the edges in an image.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D edges;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec2 slope = vec2(0.0);
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            if (x != 0 || y != 0) {
                slope += texelFetch(source, pixel + ivec2(x, y), 0).g * vec2(x * (2 - abs(y)), y * (2 - abs(x)));
            }
        }
    }
    imageStore(edges, pixel, vec4(vec3(length(slope)), 1.0));
}
