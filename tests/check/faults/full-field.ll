; The mask becomes BFE_UINT, whose width has five bits, so a field of 32 is empty.
define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %x, i32 %width) {
  %unused = sub i32 32, %width
  %mask = lshr i32 -1, %unused
  %field = and i32 %mask, %x
  store i32 %field, ptr addrspace(1) %out
  ret void
}
