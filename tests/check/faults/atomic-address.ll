; A global atomic is given a byte address, where the instruction counts words.
define amdgpu_kernel void @main(ptr addrspace(1) %counter) {
  %old = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic
  ret void
}
