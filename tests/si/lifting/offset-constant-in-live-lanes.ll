define amdgpu_gs {i32, float} @main(<8 x i32> inreg %im, <4 x i32> inreg %b, i32 inreg %s0, i32 inreg %s1, i32 %x, i32 %y) {
top:
%u = alloca i32, addrspace(5)
store i32 %s0, ptr addrspace(5) %u
%v0 = alloca i32, addrspace(5)
store i32 %x, ptr addrspace(5) %v0
%v1 = alloca i32, addrspace(5)
store i32 0, ptr addrspace(5) %v1
%v2 = alloca i32, addrspace(5)
store i32 %s1, ptr addrspace(5) %v2
%c0 = icmp ult i32 %x, 5
%c1 = icmp eq i32 %y, %s0
%c2 = icmp ult i32 %s0, %s1
%c3 = icmp eq i32 %s1, 1
br i1 %c1, label %b1, label %b2
b1:
%t4 = load i32, ptr addrspace(5) %u
%t5 = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %b, i32 %t4, i32 0)
store i32 %t5, ptr addrspace(5) %v2
br label %b3
b2:
%t6 = load i32, ptr addrspace(5) %u
%t7 = load i32, ptr addrspace(5) %u
%t8 = icmp ult i32 %t6, 3
%t9 = load i32, ptr addrspace(5) %u
%t10 = load i32, ptr addrspace(5) %u
%t11 = icmp sgt i32 %s1, %s0
%t12 = load i32, ptr addrspace(5) %v0
%t13 = load i32, ptr addrspace(5) %v2
%t14 = icmp ne i32 %t12, %t13
%t15 = and i1 %c2, %t14
%t16 = and i1 %t11, %t15
call void @llvm.amdgcn.kill(i1 false)
%t17 = load i32, ptr addrspace(5) %u
%t18 = icmp ne i32 %t17, 3
br i1 %t18, label %b19, label %b20
b19:
br label %b22
b22:
%t24 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
store i32 %t24, ptr addrspace(5) %v2
%t25 = load i32, ptr addrspace(5) %v1
%t26 = add i32 %t25, 1
store i32 %t26, ptr addrspace(5) %v1
%t27 = load i32, ptr addrspace(5) %v1
%t28 = icmp ugt i32 %t26, %t27
br i1 %t28, label %b23, label %b22
b23:
%t29 = load i32, ptr addrspace(5) %v2
%t30 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t29)
store i32 %t30, ptr addrspace(5) %v1
br label %b21
b20:
br label %b21
b21:
br label %b3
b3:
%t31 = icmp ne i32 %x, %y
%t32 = load i32, ptr addrspace(5) %u
%t33 = load i32, ptr addrspace(5) %u
%t34 = icmp ult i32 %s0, %s0
%t35 = xor i1 %t31, %t34
call void @llvm.amdgcn.kill(i1 %c2)
%t36 = load i32, ptr addrspace(5) %v0
%t37 = icmp ult i32 %x, 3
br i1 %t37, label %b38, label %b39
b38:
%t41 = load i32, ptr addrspace(5) %u
%t42 = load i32, ptr addrspace(5) %u
%t43 = icmp sgt i32 %s0, 3
%t44 = load i32, ptr addrspace(5) %u
%t45 = load i32, ptr addrspace(5) %u
%t46 = icmp ult i32 %s1, 3
%t47 = xor i1 %t43, %t46
br i1 %t47, label %b48, label %b49
b48:
%t51 = load i32, ptr addrspace(5) %u
%t52 = load i32, ptr addrspace(5) %v0
call void @llvm.amdgcn.raw.buffer.store.i32(i32 %s0, <4 x i32> %b, i32 %t52, i32 0, i32 0)
br label %b50
b49:
%t53 = load i32, ptr addrspace(5) %u
%t54 = load i32, ptr addrspace(5) %v2
%t55 = mul i32 %s0, %t54
store i32 %t55, ptr addrspace(5) %v0
br label %b50
b50:
%t56 = load i32, ptr addrspace(5) %u
%t57 = load i32, ptr addrspace(5) %v2
%t58 = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %s1, <4 x i32> %b, i32 %t57, i32 0, i32 0)
store i32 %t58, ptr addrspace(5) %v2
%t59 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
store i32 %t59, ptr addrspace(5) %v1
br label %b40
b39:
%t60 = load i32, ptr addrspace(5) %v0
%t61 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t60)
store i32 %t61, ptr addrspace(5) %v2
%t62 = load i32, ptr addrspace(5) %v0
%t63 = load i32, ptr addrspace(5) %v1
call void @llvm.amdgcn.raw.buffer.store.i32(i32 %t62, <4 x i32> %b, i32 %t63, i32 0, i32 0)
%t64 = load i32, ptr addrspace(5) %v2
%t65 = load i32, ptr addrspace(5) %u
%t66 = mul i32 %t64, %s1
store i32 %t66, ptr addrspace(5) %v2
br label %b40
b40:
%t67 = load i32, ptr addrspace(5) %u
%t68 = load i32, ptr addrspace(5) %u
%t69 = icmp ult i32 %t67, %t68
%t70 = load i32, ptr addrspace(5) %v2
%t71 = select i1 %t69, i32 %t70, i32 %x
store i32 %t71, ptr addrspace(5) %v2
%t72 = load i32, ptr addrspace(5) %v0
%t73 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t72)
store i32 %t73, ptr addrspace(5) %v2
%t74 = load i32, ptr addrspace(5) %v0
%t75 = mul i32 %t74, %x
store i32 %t75, ptr addrspace(5) %v1
%t76 = load i32, ptr addrspace(5) %v0
%t77 = add i32 %t76, %x
%t78 = bitcast i32 %t77 to float
%t79 = load i32, ptr addrspace(5) %v2
%t80 = insertvalue {i32, float} poison, i32 %t79, 0
%t81 = insertvalue {i32, float} %t80, float %t78, 1
ret {i32, float} %t81
}
