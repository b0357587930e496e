#version 450
// Sums each run of 128 floats by a tree in shared memory.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Values { vec2 pairs[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

shared float partial[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    vec2 pair = pairs[gl_GlobalInvocationID.x];
    partial[lane] = pair.x + pair.y;
    for (uint span = 32u; span > 0u; span >>= 1) {
        barrier();
        if (lane < span) {
            partial[lane] += partial[lane + span];
        }
    }
    if (lane == 0u) {
        sums[gl_WorkGroupID.x] = partial[0];
    }
}
