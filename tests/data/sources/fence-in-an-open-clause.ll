; {"chip":"redwood","is_strict":false,"haste":50,"seed":1244}
define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %out, ptr addrspace(1) %total, ptr addrspace(1) %table, i32 %m, i32 %n, float %x, float %y) #0 {
entry:
  %lane = call i32 @id()
  %p.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %p, i32 %lane
  %q.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %q, i32 %lane
  %out.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %out, i32 %lane
  %t1 = getelementptr inbounds i8, ptr addrspace(1) %p.own, i32 32
  %t2 = load float, ptr addrspace(1) %t1, align 16
  ; host: call void @number.f32(float %t2)
  ; host: call void @normal.f32(float %t2)
  %t3 = or i32 %m, 64
  %t4 = call i32 @llvm.cttz.i32(i32 %t3, i1 true)
  %t5 = atomicrmw add ptr addrspace(1) %total, i32 %t4 syncscope("workgroup") acq_rel, align 4
  %t6 = trunc i32 %m to i24
  %t7 = trunc i32 %n to i24
  %t8 = call i24 @llvm.umin.i24(i24 %t6, i24 %t7)
  %t9 = sitofp i24 %t8 to float
  %t10 = fadd float %t9, %t2
  ; host: call void @normal.f32(float %t10)
  %t11 = getelementptr <4 x i32>, ptr addrspace(1) %out.own, i32 0
  ; host: call void @number.f32(float %t10)
  store float %t10, ptr addrspace(1) %t11, align 16
  ret void
}
; The rest is for the GPU.
define internal i32 @id() {
  %id = call i32 @llvm.r600.read.tidig.x()
  ret i32 %id
}
attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" "InitialPSInputAddr"="1" }
!0 = !{}
