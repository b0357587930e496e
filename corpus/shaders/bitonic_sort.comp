#version 450
// Sorts each run of 64 keys with a bitonic network in shared memory.
layout(local_size_x = 64) in;

layout(binding = 0) buffer Keys { uint keys[]; };

shared uint exchange[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    uint key = keys[gl_GlobalInvocationID.x];
    for (uint run = 2u; run <= 64u; run <<= 1) {
        for (uint span = run >> 1; span > 0u; span >>= 1) {
            exchange[lane] = key;
            barrier();
            uint other = exchange[lane ^ span];
            barrier();
            bool keepsSmaller = ((lane & span) == 0u) == ((lane & run) == 0u);
            key = keepsSmaller ? min(key, other) : max(key, other);
        }
    }
    keys[gl_GlobalInvocationID.x] = key;
}
