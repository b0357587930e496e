#version 450
// Counts the luminance of packed pixels in 64 bins, first in shared memory.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) buffer Histogram { uint bins[64]; };

shared uint counts[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    counts[lane] = 0u;
    barrier();
    float luma = dot(unpackUnorm4x8(pixels[gl_GlobalInvocationID.x]).rgb, vec3(0.2126, 0.7152, 0.0722));
    atomicAdd(counts[min(uint(luma * 64.0), 63u)], 1u);
    barrier();
    if (counts[lane] != 0u) {
        atomicAdd(bins[lane], counts[lane]);
    }
}
