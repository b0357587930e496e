; A `zeroext` argument is sign-extended.
define amdgpu_kernel void @main(ptr addrspace(1) %out, i16 zeroext %x) {
  %wide = zext i16 %x to i32
  store i32 %wide, ptr addrspace(1) %out
  ret void
}
