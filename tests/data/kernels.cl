static float scaled(float a, float x, float y) { return a * x + y; }

kernel void saxpy(global float *y, global const float *x, float a, uint n) {
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        y[i] = scaled(a, x[i], y[i]);
}

kernel void total(global int *sums, global const int *terms, local int *shared) {
    size_t id = get_local_id(0);
    shared[id] = clamp(terms[get_global_id(0)], -100, 100);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0)
        atomic_add(sums + get_group_id(0), shared[0] + shared[1]);
}
