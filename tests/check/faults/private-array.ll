; A private array is put in registers that still hold inputs.
define amdgpu_ps void @main(<4 x i32> inreg %indices, <4 x float> inreg %a, <4 x float> inreg %b, <4 x float> inreg %c) {
  %array = alloca [2 x float], addrspace(5)
  %second = getelementptr [2 x float], ptr addrspace(5) %array, i32 0, i32 1
  store volatile float 1.0, ptr addrspace(5) %array
  store volatile float 2.0, ptr addrspace(5) %second
  %word = extractelement <4 x i32> %indices, i32 0
  %index = and i32 %word, 1
  %place = getelementptr [2 x float], ptr addrspace(5) %array, i32 0, i32 %index
  %picked = load volatile float, ptr addrspace(5) %place
  %bx = extractelement <4 x float> %b, i32 0
  %cx = extractelement <4 x float> %c, i32 0
  %scaled = fmul float %picked, %bx
  %value = fadd float %scaled, %cx
  %out = insertelement <4 x float> zeroinitializer, float %value, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %out, i32 0, i32 0)
  ret void
}
