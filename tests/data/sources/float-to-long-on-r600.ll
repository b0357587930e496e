; {"chip":"r600","is_strict":false,"haste":50,"seed":4896}
define internal <4 x i32> @f(i32 %m, i32 %n, float %x, float %y) #0 {
entry:

  %t1 = sext i32 %m to i64
  %t2 = insertelement <4 x float> poison, float %x, i32 0
  %t3 = shufflevector <4 x float> %t2, <4 x float> poison, <4 x i32> zeroinitializer
  %t4 = trunc i64 %t1 to i32
  %t5 = fmul nsz <4 x float> splat (float 0.0), splat (float 0.0)
  %t6 = fadd <4 x float> %t5, splat (float 0.0)
  %t7 = fadd <4 x float> %t6, %t3
  ; host: call void @normal.v4f32(<4 x float> %t7)
  br label %b8
b8:
  %t9 = phi i64 [%t1, %entry], [%t26, %b16]
  %t10 = phi <4 x float> [%t7, %entry], [%t27, %b16]
  %t11 = phi i32 [%t4, %entry], [%t28, %b16]
  %t12 = phi i32 [0, %entry], [%t45, %b16]
  %t14 = icmp ugt i32 %t12, 1
  br i1 %t14, label %b13, label %b15
b15:
  %t17 = and i32 %m, 3
  br label %b18
b18:
  %t19 = phi i64 [%t9, %b15], [%t26, %b44]
  %t20 = phi <4 x float> [%t10, %b15], [%t27, %b44]
  %t21 = phi i32 [%t11, %b15], [%t28, %b44]
  %t22 = phi i32 [0, %b15], [%t42, %b44]
  br label %b25
b25:
  %t26 = phi i64 [%t19, %b18], [%t40, %b33]
  %t27 = phi <4 x float> [%t20, %b18], [%t27, %b33]
  %t28 = phi i32 [%t21, %b18], [%t28, %b33]
  %t29 = phi i32 [0, %b18], [%t41, %b33]
  %t31 = icmp ugt i32 %t29, 1
  br i1 %t31, label %b30, label %b32
b32:
  %t34 = call reassoc nsz float @llvm.fabs.f32(float 1.0)
  %t35 = call  float @llvm.fmuladd.f32(float %x, float %x, float %y)
  %t36 = call arcp afn float @llvm.minnum.f32(float %t34, float %t35)
  %t37 = fadd float %t36, 0.0
  %t38 = call float @llvm.maxnum.f32(float %t37, float -100.0)
  %t39 = call float @llvm.minnum.f32(float %t38, float 100.0)
  %t40 = fptosi float %t39 to i64
  br label %b33
b33:
  %t41 = add nuw nsw i32 %t29, 1
  br label %b25
b30:
  br label %b24
b24:
  %t42 = add nuw nsw i32 %t22, 1
  %t43 = icmp eq i32 %t22, %t17
  br i1 %t43, label %b23, label %b44
b44:
  br label %b18
b23:
  br label %b16
b16:
  %t45 = add nuw nsw i32 %t12, 1
  br label %b8
b13:
  %t46 = bitcast i64 %t9 to i64
  %t47 = bitcast i64 %t46 to <2 x i32>
  %t48 = extractelement <2 x i32> %t47, i32 0
  %t49 = add i32 0, %t48
  %t50 = extractelement <2 x i32> %t47, i32 1
  %t51 = add i32 %t49, %t50
  %t52 = insertelement <4 x i32> zeroinitializer, i32 %t51, i32 0
  ; host: call void @number.v4f32(<4 x float> %t10)
  %t53 = bitcast <4 x float> %t10 to i128
  %t54 = bitcast i128 %t53 to <4 x i32>
  %t55 = extractelement <4 x i32> %t54, i32 0
  %t56 = add i32 0, %t55
  %t57 = extractelement <4 x i32> %t54, i32 1
  %t58 = add i32 %t56, %t57
  %t59 = extractelement <4 x i32> %t54, i32 2
  %t60 = add i32 %t58, %t59
  %t61 = extractelement <4 x i32> %t54, i32 3
  %t62 = add i32 %t60, %t61
  %t63 = insertelement <4 x i32> %t52, i32 %t62, i32 1
  %t64 = bitcast i32 %t11 to i32
  %t65 = insertelement <4 x i32> %t63, i32 %t64, i32 2
  ret <4 x i32> %t65
}
; The rest is for the GPU.
define amdgpu_vs void @main(<4 x i32> inreg %integers, <4 x float> inreg %floats) {
  %m = extractelement <4 x i32> %integers, i32 0
  %n = extractelement <4 x i32> %integers, i32 1
  %x = extractelement <4 x float> %floats, i32 0
  %y = extractelement <4 x float> %floats, i32 1
  %words = call <4 x i32> @f(i32 %m, i32 %n, float %x, float %y)
  %result = bitcast <4 x i32> %words to <4 x float>
  call void @llvm.r600.store.swizzle(<4 x float> %result, i32 0, i32 2)
  ret void
}
attributes #0 = { "denormal-fp-math-f32"="ieee,ieee" }
attributes #1 = { "denormal-fp-math-f32"="ieee,ieee" "InitialPSInputAddr"="1" }
!0 = !{}
