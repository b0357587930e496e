; Strict floats.
define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in, float %t) {
  %pair = load <2 x float>, ptr addrspace(1) %in
  %a = extractelement <2 x float> %pair, i32 0
  %b = extractelement <2 x float> %pair, i32 1
  %span = fsub float %b, %a
  %part = fmul float %span, %t
  %mixed = fadd float %a, %part
  %whole = call float @llvm.floor.f32(float %mixed)
  %is_above = fcmp ogt float %mixed, 0.75
  %result = select i1 %is_above, float %whole, float %part
  store float %result, ptr addrspace(1) %out
  ret void
}
