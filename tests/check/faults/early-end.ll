; The store in one arm is marked as the end of the program, so the other arm is cut off.
define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %x) {
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %narrow, label %wide
narrow:
  store i8 1, ptr addrspace(1) %out
  ret void
wide:
  store i32 %x, ptr addrspace(1) %out
  ret void
}
