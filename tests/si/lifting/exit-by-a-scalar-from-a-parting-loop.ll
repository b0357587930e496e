; A uniform value that arms merge inside a loop which lanes leave at different times, and that is read after it.
define amdgpu_ps void @main(<8 x i32> inreg %im, <4 x i32> inreg %b, i32 inreg %s0, i32 inreg %s1, i32 %x, i32 %y) {
top:
%u = alloca i32, addrspace(5)
store i32 %s0, ptr addrspace(5) %u
%v0 = alloca i32, addrspace(5)
store i32 %x, ptr addrspace(5) %v0
%v1 = alloca i32, addrspace(5)
store i32 0, ptr addrspace(5) %v1
%v2 = alloca i32, addrspace(5)
store i32 %s1, ptr addrspace(5) %v2
%w = alloca i64, addrspace(5)
store i64 0, ptr addrspace(5) %w
%c0 = icmp ult i32 %x, 5
%c1 = icmp eq i32 %y, %s0
%c2 = icmp ult i32 %s0, %s1
%c3 = icmp eq i32 %s1, 1
%t1 = load i32, ptr addrspace(5) %u
%t2 = load i32, ptr addrspace(5) %u
%t3 = icmp ne i32 %s1, 3
%t4 = or i1 %c1, %t3
br i1 %t4, label %b5, label %b6
b5:
br i1 %c3, label %b8, label %b9
b8:
br i1 %c0, label %b11, label %b12
b11:
%t14 = load i32, ptr addrspace(5) %v1
%t15 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t14)
store i32 %t15, ptr addrspace(5) %v1
%t16 = load i32, ptr addrspace(5) %v2
%t17 = load i32, ptr addrspace(5) %v2
%t18 = mul i32 %t16, %t17
store i32 %t18, ptr addrspace(5) %v0
%t19 = load i32, ptr addrspace(5) %v2
%t20 = load i32, ptr addrspace(5) %v2
%t21 = mul i32 %t19, %t20
store i32 %t21, ptr addrspace(5) %v0
br label %b13
b12:
%t22 = load i32, ptr addrspace(5) %v0
%t23 = load i32, ptr addrspace(5) %v0
%t24 = mul i32 %t22, %t23
store i32 %t24, ptr addrspace(5) %v1
%t25 = load i32, ptr addrspace(5) %v2
%t26 = load i32, ptr addrspace(5) %v0
%t27 = icmp ult i32 %t25, 3
%t28 = load i32, ptr addrspace(5) %v0
%t29 = load i32, ptr addrspace(5) %v0
%t30 = select i1 %t27, i32 %t28, i32 %t29
store i32 %t30, ptr addrspace(5) %v1
br label %b13
b13:
%t31 = load i32, ptr addrspace(5) %v1
%t32 = load i32, ptr addrspace(5) %u
%t33 = icmp sgt i32 %t31, %s1
br i1 %t33, label %b34, label %b35
b34:
%t37 = load i32, ptr addrspace(5) %v2
%t38 = load i32, ptr addrspace(5) %v0
%t39 = add i32 %t37, %t38
store i32 %t39, ptr addrspace(5) %v0
br label %b36
b35:
br label %b36
b36:
br label %b10
b9:
br label %b10
b10:
%t40 = load i32, ptr addrspace(5) %u
%t41 = load i32, ptr addrspace(5) %u
%t42 = icmp ult i32 %s1, %s1
%t43 = load i32, ptr addrspace(5) %v1
%t44 = load i32, ptr addrspace(5) %v2
%t45 = select i1 %t42, i32 %t43, i32 %t44
store i32 %t45, ptr addrspace(5) %v0
br label %b7
b6:
%t46 = load i32, ptr addrspace(5) %v2
%t47 = load i32, ptr addrspace(5) %v2
%t48 = add i32 %t46, %t47
store i32 %t48, ptr addrspace(5) %v2
%t49 = load i32, ptr addrspace(5) %u
%t50 = load i32, ptr addrspace(5) %u
%t51 = icmp sgt i32 %t49, %s1
br i1 %t51, label %b52, label %b53
b52:
%t55 = load i32, ptr addrspace(5) %u
%t56 = bitcast i32 %t55 to float
%t57 = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %t56, <8 x i32> %im, <4 x i32> %b, i1 false, i32 0, i32 0)
%t58 = bitcast float %t57 to i32
store i32 %t58, ptr addrspace(5) %v2
br label %b59
b59:
%t61 = load i32, ptr addrspace(5) %u
%t62 = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %b, i32 %s0, i32 0)
store i32 %t62, ptr addrspace(5) %v2
%t63 = load i32, ptr addrspace(5) %v2
%t64 = load i32, ptr addrspace(5) %v0
%t65 = mul i32 %t63, %t64
store i32 %t65, ptr addrspace(5) %v2
%t66 = load i32, ptr addrspace(5) %v0
%t67 = add i32 %t66, 1
store i32 %t67, ptr addrspace(5) %v0
%t68 = load i32, ptr addrspace(5) %u
%t69 = icmp ugt i32 %t67, %s0
br i1 %t69, label %b60, label %b59
b60:
br label %b70
b70:
%t72 = load i32, ptr addrspace(5) %u
%t73 = select i1 %c0, i32 %s0, i32 7
store i32 %t73, ptr addrspace(5) %u
%t74 = load i32, ptr addrspace(5) %v1
%t75 = add i32 %t74, %x
store i32 %t75, ptr addrspace(5) %v2
%t76 = load i32, ptr addrspace(5) %v1
%t77 = bitcast i32 %t76 to float
%t78 = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %t77, <8 x i32> %im, <4 x i32> %b, i1 false, i32 0, i32 0)
%t79 = bitcast float %t78 to i32
store i32 %t79, ptr addrspace(5) %v1
%t80 = load i32, ptr addrspace(5) %v2
%t81 = add i32 %t80, 1
store i32 %t81, ptr addrspace(5) %v2
%t82 = load i32, ptr addrspace(5) %v2
%t83 = icmp ugt i32 %t81, %t82
br i1 %t83, label %b71, label %b70
b71:
br label %b54
b53:
%t84 = load i32, ptr addrspace(5) %u
%t85 = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %b, i32 %s1, i32 0)
store i32 %t85, ptr addrspace(5) %v2
br label %b54
b54:
%t86 = load i32, ptr addrspace(5) %v2
%t87 = icmp eq i32 %x, 3
%t88 = or i1 %t87, %c0
%t89 = and i1 %t88, %c2
%t90 = xor i1 %c1, %t89
%t91 = or i1 %t90, %c2
%t92 = load i32, ptr addrspace(5) %u
%t93 = select i1 %t91, i32 %s0, i32 7
store i32 %t93, ptr addrspace(5) %u
br label %b7
b7:
%t94 = load i32, ptr addrspace(5) %u
%t95 = load i32, ptr addrspace(5) %u
%t96 = icmp sgt i32 %s1, 3
%t97 = icmp ult i32 %y, 3
%t98 = and i1 %t96, %t97
br i1 %t98, label %b99, label %b100
b99:
%t102 = load i32, ptr addrspace(5) %u
%t103 = load i32, ptr addrspace(5) %u
%t104 = icmp ne i32 %t102, 3
%t105 = load i32, ptr addrspace(5) %u
%t106 = load i32, ptr addrspace(5) %u
%t107 = icmp ne i32 %t105, %t106
%t108 = xor i1 %t104, %t107
%t109 = and i1 %c2, %t108
%t110 = load i32, ptr addrspace(5) %v2
%t111 = icmp ne i32 %y, 3
%t112 = and i1 %t109, %t111
br i1 %t112, label %b113, label %b114
b113:
%t116 = bitcast i32 %y to float
%t117 = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %t116, <8 x i32> %im, <4 x i32> %b, i1 false, i32 0, i32 0)
%t118 = bitcast float %t117 to i32
store i32 %t118, ptr addrspace(5) %v2
br label %b115
b114:
br label %b115
b115:
br label %b101
b100:
br label %b101
b101:
br label %b119
b119:
%t121 = bitcast i32 %y to float
%t122 = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %t121, <8 x i32> %im, <4 x i32> %b, i1 false, i32 0, i32 0)
%t123 = bitcast float %t122 to i32
store i32 %t123, ptr addrspace(5) %v0
%t124 = load i32, ptr addrspace(5) %v0
%t125 = add i32 %t124, %x
store i32 %t125, ptr addrspace(5) %v1
br label %b126
b126:
%t128 = bitcast i32 %x to float
%t129 = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %t128, <8 x i32> %im, <4 x i32> %b, i1 false, i32 0, i32 0)
%t130 = bitcast float %t129 to i32
store i32 %t130, ptr addrspace(5) %v2
%t131 = load i32, ptr addrspace(5) %u
%t132 = load i32, ptr addrspace(5) %u
%t133 = icmp ult i32 %s1, 3
br i1 %t133, label %b134, label %b135
b134:
%t137 = load i32, ptr addrspace(5) %v2
%t138 = load i32, ptr addrspace(5) %v2
%t139 = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %t137, <4 x i32> %b, i32 %t138, i32 0, i32 0)
store i32 %t139, ptr addrspace(5) %v0
br label %b136
b135:
%t140 = load i32, ptr addrspace(5) %v2
%t141 = bitcast i32 %t140 to float
%t142 = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %t141, <8 x i32> %im, <4 x i32> %b, i1 false, i32 0, i32 0)
%t143 = bitcast float %t142 to i32
store i32 %t143, ptr addrspace(5) %v0
%t144 = load i32, ptr addrspace(5) %v2
%t145 = icmp sgt i32 %t144, 3
call void @llvm.amdgcn.kill(i1 %c2)
br label %b136
b136:
%t146 = load i32, ptr addrspace(5) %v2
%t147 = add i32 %t146, 1
store i32 %t147, ptr addrspace(5) %v2
%t148 = load i32, ptr addrspace(5) %v0
%t149 = icmp ugt i32 %t147, %t148
br i1 %t149, label %b127, label %b126
b127:
%t150 = load i32, ptr addrspace(5) %v2
%t151 = add i32 %t150, 1
store i32 %t151, ptr addrspace(5) %v2
%t152 = load i32, ptr addrspace(5) %v1
%t153 = icmp ugt i32 %t151, %t152
br i1 %t153, label %b120, label %b119
b120:
%t154 = load i32, ptr addrspace(5) %v1
%t155 = add i32 %t154, %y
%t156 = bitcast i32 %t155 to float
call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %t156, float poison, float poison, float poison, i1 true, i1 true)
ret void
}
