define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %a) {
  %old = load i32, ptr addrspace(1) %out
  %new = sub i32 %old, %a
  store i32 %new, ptr addrspace(1) %out
  ret void
}
