; {"chip":"pitcairn","is_strict":false,"haste":5,"seed":78}
define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %out, ptr addrspace(1) %total, ptr addrspace(1) %table, i32 %m, i32 %n, float %x, float %y) #0 {
entry:
  %lane = call i32 @id()
  %p.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %p, i32 %lane
  %q.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %q, i32 %lane
  %out.own = getelementptr inbounds [128 x i8], ptr addrspace(1) %out, i32 %lane
  %t1 = insertelement <2 x float> poison, float %y, i32 0
  %t2 = shufflevector <2 x float> %t1, <2 x float> poison, <2 x i32> zeroinitializer
  %t3 = getelementptr inbounds i8, ptr addrspace(1) %table, i32 32
  %t4 = load <2 x float>, ptr addrspace(1) %t3, align 4
  ; host: call void @number.v2f32(<2 x float> %t4)
  ; host: call void @normal.v2f32(<2 x float> %t4)
  %t5 = getelementptr inbounds i8, ptr addrspace(1) %table, i32 36
  %t6 = load <2 x float>, ptr addrspace(1) %t5, align 4
  ; host: call void @number.v2f32(<2 x float> %t6)
  ; host: call void @normal.v2f32(<2 x float> %t6)
  %t7 = fadd contract <2 x float> %t4, %t6
  %t8 = fmul reassoc contract <2 x float> %t7, %t7
  %t9 = fdiv arcp afn <2 x float> splat (float -1.0), splat (float 2.0)
  %t10 = call contract <2 x float> @llvm.maxnum.v2f32(<2 x float> %t8, <2 x float> %t9)
  %t11 = fadd <2 x float> %t10, splat (float 0.0)
  %t12 = fadd <2 x float> %t11, %t2
  ; host: call void @normal.v2f32(<2 x float> %t12)
  %t13 = call <2 x float> @llvm.floor.v2f32(<2 x float> %t12)
  %t14 = fsub <2 x float> %t12, %t13
  ; host: call void @normal.v2f32(<2 x float> %t14)
  %t15 = insertelement <2 x i32> poison, i32 %m, i32 0
  %t16 = shufflevector <2 x i32> %t15, <2 x i32> poison, <2 x i32> zeroinitializer
  %t17 = uitofp <2 x i32> %t16 to <2 x float>
  ; host: call void @ordered.v2f32(<2 x float> %t14)
  ; host: call void @ordered.v2f32(<2 x float> %t17)
  %t18 = call <2 x float> @llvm.minnum.v2f32(<2 x float> %t14, <2 x float> %t17)
  ; host: call void @normal.v2f32(<2 x float> %t18)
  %t19 = fadd <2 x float> %t18, %t12
  ; host: call void @normal.v2f32(<2 x float> %t19)
  %t20 = getelementptr <4 x i32>, ptr addrspace(1) %out.own, i32 0
  ; host: call void @number.v2f32(<2 x float> %t19)
  store <2 x float> %t19, ptr addrspace(1) %t20, align 16
  ret void
}
; The rest is for the GPU.
define internal i32 @id() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}
attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #1 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" "InitialPSInputAddr"="1" }
!0 = !{}
