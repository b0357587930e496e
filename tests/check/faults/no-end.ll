; The function ends in an ALU clause, and gets no valid control flow.
define amdgpu_kernel void @main(ptr addrspace(3) %counter) {
  %old = atomicrmw add ptr addrspace(3) %counter, i32 1 monotonic
  ret void
}
