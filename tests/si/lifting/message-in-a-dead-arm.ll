define amdgpu_gs void @main(<8 x i32> inreg %im, <4 x i32> inreg %b, i32 inreg %s0, i32 inreg %s1, i32 %x, i32 %y) {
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
%t1 = and i1 %c0, %c2
%t2 = load i32, ptr addrspace(5) %u
%t3 = icmp ult i32 %y, 3
call void @llvm.amdgcn.kill(i1 false)
%t4 = load i32, ptr addrspace(5) %u
%t5 = load i32, ptr addrspace(5) %u
%t6 = icmp sgt i32 %s1, %s0
call void @llvm.amdgcn.kill(i1 %c1)
%t7 = load i32, ptr addrspace(5) %v1
%t8 = add i32 %y, %t7
store i32 %t8, ptr addrspace(5) %v2
br i1 %c1, label %b9, label %b10
b9:
%t12 = load i32, ptr addrspace(5) %u
%t13 = load i32, ptr addrspace(5) %u
%t14 = icmp ne i32 %s0, %s0
%t15 = load i32, ptr addrspace(5) %u
%t16 = load i32, ptr addrspace(5) %u
%t17 = icmp ult i32 %s0, %t16
%t18 = load i32, ptr addrspace(5) %v0
%t19 = load i32, ptr addrspace(5) %u
%t20 = icmp ult i32 %t18, 3
%t21 = xor i1 %t17, %t20
call void @llvm.amdgcn.kill(i1 %c1)
%t22 = load i32, ptr addrspace(5) %v2
%t23 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t22)
store i32 %t23, ptr addrspace(5) %v0
%t24 = load i32, ptr addrspace(5) %u
%t25 = load i32, ptr addrspace(5) %u
%t26 = icmp ne i32 %s1, 3
br i1 %t26, label %b27, label %b28
b27:
%t30 = load i32, ptr addrspace(5) %v0
%t31 = add i32 %y, %t30
store i32 %t31, ptr addrspace(5) %v2
%t32 = xor i1 %c0, %c0
%t33 = and i1 %t32, %c2
%t34 = load i32, ptr addrspace(5) %u
%t35 = load i32, ptr addrspace(5) %u
%t36 = icmp ne i32 %s1, %t35
call void @llvm.amdgcn.kill(i1 %c3)
br label %b37
b37:
%t39 = load i32, ptr addrspace(5) %v1
%t40 = load i32, ptr addrspace(5) %v1
%t41 = mul i32 %t39, %t40
store i32 %t41, ptr addrspace(5) %v0
%t42 = load i32, ptr addrspace(5) %u
call void @llvm.amdgcn.s.sendmsg(i32 34, i32 %s1)
%t43 = load i32, ptr addrspace(5) %v2
%t44 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t43)
store i32 %t44, ptr addrspace(5) %v2
%t45 = load i32, ptr addrspace(5) %u
%t46 = add i32 %t45, 1
store i32 %t46, ptr addrspace(5) %u
%t47 = load i32, ptr addrspace(5) %u
%t48 = icmp ugt i32 %t46, %s0
br i1 %t48, label %b38, label %b37
b38:
br label %b29
b28:
%t49 = icmp ult i32 %y, 3
call void @llvm.amdgcn.kill(i1 false)
%t50 = load i32, ptr addrspace(5) %v1
%t51 = xor i32 %t50, %y
store i32 %t51, ptr addrspace(5) %v2
br i1 %c2, label %b52, label %b53
b52:
%t55 = load i32, ptr addrspace(5) %u
%t56 = xor i32 %s1, %x
store i32 %t56, ptr addrspace(5) %v2
br label %b54
b53:
br label %b54
b54:
br label %b29
b29:
br label %b11
b10:
%t57 = load i32, ptr addrspace(5) %u
%t58 = select i1 %c0, i32 %t57, i32 7
store i32 %t58, ptr addrspace(5) %u
%t59 = load i32, ptr addrspace(5) %v2
%t60 = load i32, ptr addrspace(5) %v1
%t61 = mul i32 %t59, %t60
store i32 %t61, ptr addrspace(5) %v0
%t62 = load i32, ptr addrspace(5) %u
call void @llvm.amdgcn.s.sendmsg(i32 34, i32 %s1)
br label %b11
b11:
%t63 = load i32, ptr addrspace(5) %u
%t64 = load i32, ptr addrspace(5) %u
%t65 = icmp ne i32 %s1, %s1
br i1 %t65, label %b66, label %b67
b66:
br i1 %c0, label %b69, label %b70
b69:
%t72 = load i32, ptr addrspace(5) %v1
%t73 = load i32, ptr addrspace(5) %v1
%t74 = add i32 %t72, %t73
store i32 %t74, ptr addrspace(5) %v1
br label %b71
b70:
%t75 = load i32, ptr addrspace(5) %v0
%t76 = select i1 %c2, i32 %y, i32 %t75
store i32 %t76, ptr addrspace(5) %v0
br label %b71
b71:
br label %b68
b67:
%t77 = load i32, ptr addrspace(5) %v2
%t78 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t77)
store i32 %t78, ptr addrspace(5) %v0
%t79 = load i32, ptr addrspace(5) %v1
%t80 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t79)
store i32 %t80, ptr addrspace(5) %v1
%t81 = load i32, ptr addrspace(5) %v2
%t82 = load i32, ptr addrspace(5) %u
%t83 = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %t81, <4 x i32> %b, i32 %s1, i32 0, i32 0)
store i32 %t83, ptr addrspace(5) %v2
br label %b68
b68:
%t84 = load i32, ptr addrspace(5) %v0
%t85 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t84)
store i32 %t85, ptr addrspace(5) %v1
%t86 = load i32, ptr addrspace(5) %v2
%t87 = add i32 %t86, %x
%t88 = bitcast i32 %t87 to float
call void @llvm.amdgcn.s.sendmsg(i32 3, i32 %s0)
ret void
}
