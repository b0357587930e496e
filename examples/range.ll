; Widens a video signal from the range 16 to 235, and clamps it.
define amdgpu_ps float @main(float %luma) {
  %levels = fmul fast float %luma, 255.0
  %above = fsub fast float %levels, 16.0
  %wide = fdiv fast float %above, 219.0
  %low = call fast float @llvm.maxnum.f32(float %wide, float 0.0)
  %clamped = call fast float @llvm.minnum.f32(float %low, float 1.0)
  ret float %clamped
}
