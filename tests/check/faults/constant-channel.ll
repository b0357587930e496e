; A scalar at a variable index of a constant buffer is read from channel x of its line.
define amdgpu_ps void @main(<4 x float> inreg %in) {
  %bits = bitcast <4 x float> %in to <4 x i32>
  %word = extractelement <4 x i32> %bits, i32 0
  %index = and i32 %word, 15
  %place = getelementptr [16 x float], ptr addrspace(8) null, i32 0, i32 %index
  %value = load float, ptr addrspace(8) %place
  %out = insertelement <4 x float> zeroinitializer, float %value, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}
