; SIN is given turns where this chip wants radians, and its result is multiplied by pi.
define amdgpu_ps void @main(<4 x float> inreg %in) {
  %x = extractelement <4 x float> %in, i32 0
  %value = call float @llvm.sin.f32(float %x)
  %out = insertelement <4 x float> zeroinitializer, float %value, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}
