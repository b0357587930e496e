; An exported -0.0 becomes the selector of +0.0.
define amdgpu_ps void @main(<4 x float> inreg %in) {
  %out = insertelement <4 x float> zeroinitializer, float -0.0, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}
