#version 450
// Replaces each run of 64 integers by its running totals.
layout(local_size_x = 64) in;

layout(binding = 0) buffer Values { uint values[]; };

shared uint totals[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    uint total = values[gl_GlobalInvocationID.x];
    for (uint span = 1u; span < 64u; span <<= 1) {
        totals[lane] = total;
        barrier();
        if (lane >= span) {
            total += totals[lane - span];
        }
        barrier();
    }
    values[gl_GlobalInvocationID.x] = total;
}
