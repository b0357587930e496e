; Shifts are packed as vector instructions, but this chip has them only in the trans slot.
define amdgpu_ps void @main(<4 x i32> inreg %in) {
  %moved = ashr <4 x i32> %in, <i32 1, i32 2, i32 3, i32 4>
  %sum = add <4 x i32> %moved, %in
  %out = bitcast <4 x i32> %sum to <4 x float>
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}
