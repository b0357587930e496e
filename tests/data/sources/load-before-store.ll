; {"chip":"tahiti","is_strict":false,"haste":5,"seed":338}
define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %out, ptr addrspace(1) %total, ptr addrspace(1) %table, i32 %m, i32 %n, float %x, float %y) #0 {
entry:
  %lane = call i32 @id()
  %p.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %p, i32 %lane
  %q.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %q, i32 %lane
  %out.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %out, i32 %lane
  %private = alloca [4 x i32], align 16, addrspace(5)
  %first = insertelement <4 x float> <float 1.0, float poison, float 0.0, float -0.5>, float %x, i32 1
  store <4 x float> %first, ptr addrspace(5) %private, align 16
  %t1 = getelementptr inbounds i8, ptr addrspace(1) %table, i32 8
  %t2 = load <2 x i64>, ptr addrspace(1) %t1, align 8
  %t3 = getelementptr inbounds i8, ptr addrspace(5) %private, i32 12
  %t4 = load float, ptr addrspace(5) %t3, align 4
  ; host: call void @number.f32(float %t4)
  ; host: call void @normal.f32(float %t4)
  %t5 = getelementptr inbounds i8, ptr addrspace(1) %table, i32 8
  %t6 = load i32, ptr addrspace(1) %t5, align 8
  %t7 = and i32 %t6, 3
  %t8 = getelementptr i8, ptr addrspace(1) %p.own, i32 32
  %t9 = getelementptr [4 x i8], ptr addrspace(1) %t8, i32 %t7
  %t10 = load float, ptr addrspace(1) %t9, align 4
  ; host: call void @number.f32(float %t10)
  ; host: call void @normal.f32(float %t10)
  %t11 = fdiv float %t10, 4.0
  ; host: call void @normal.f32(float %t11)
  %t12 = fadd float %t11, %t4
  ; host: call void @normal.f32(float %t12)
  %t13 = icmp sgt i32 2147483647, %m
  br i1 %t13, label %b14, label %b15
b14:
  %t16 = getelementptr inbounds i8, ptr addrspace(1) %table, i32 36
  %t17 = load float, ptr addrspace(1) %t16, align 4
  ; host: call void @number.f32(float %t17)
  ; host: call void @normal.f32(float %t17)
  %t18 = fmul float 16777216.0, %t17
  ; host: call void @normal.f32(float %t18)
  br label %b15
b15:
  %t19 = phi float [%t12, %entry], [%t18, %b14]
  %t20 = getelementptr <4 x i32>, ptr addrspace(1) %out.own, i32 0
  store <2 x i64> %t2, ptr addrspace(1) %t20, align 16
  %t21 = getelementptr <4 x i32>, ptr addrspace(1) %out.own, i32 1
  ; host: call void @number.f32(float %y)
  store float %y, ptr addrspace(1) %t21, align 16
  %t22 = getelementptr <4 x i32>, ptr addrspace(1) %out.own, i32 2
  ; host: call void @number.f32(float %t19)
  store float %t19, ptr addrspace(1) %t22, align 16
  ret void
}
; The rest is for the GPU.
define internal i32 @id() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}
attributes #0 = { "denormal-fp-math-f32"="ieee,ieee" }
attributes #1 = { "denormal-fp-math-f32"="ieee,ieee" "InitialPSInputAddr"="1" }
!0 = !{}
