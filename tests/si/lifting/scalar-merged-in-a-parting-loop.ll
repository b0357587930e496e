; A uniform value that arms merge inside a loop which lanes leave at different times, and that is read after it.
define amdgpu_ps {i32, float} @main(<8 x i32> inreg %im, <4 x i32> inreg %b, i32 inreg %s0, i32 inreg %s1, i32 %x, i32 %y) {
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
br label %b1
b1:
br i1 %c2, label %b3, label %b4
b3:
br label %b6
b6:
%t8 = load i32, ptr addrspace(5) %v1
%t9 = add i32 %y, %t8
store i32 %t9, ptr addrspace(5) %v0
%t10 = load i32, ptr addrspace(5) %v1
%t11 = load i32, ptr addrspace(5) %u
%t12 = mul i32 %t10, %t11
store i32 %t12, ptr addrspace(5) %v2
%t13 = load i32, ptr addrspace(5) %v2
%t14 = add i32 %t13, 1
store i32 %t14, ptr addrspace(5) %v2
%t15 = icmp ugt i32 %t14, %x
br i1 %t15, label %b7, label %b6
b7:
%t16 = load i32, ptr addrspace(5) %v0
%t17 = load i32, ptr addrspace(5) %v0
call void @llvm.amdgcn.raw.buffer.store.i32(i32 %t16, <4 x i32> %b, i32 %t17, i32 0, i32 0)
br i1 %c3, label %b18, label %b19
b18:
%t21 = load i32, ptr addrspace(5) %v2
%t22 = load i32, ptr addrspace(5) %v1
%t23 = xor i32 %t21, %t22
store i32 %t23, ptr addrspace(5) %v2
%t24 = load i32, ptr addrspace(5) %v1
%t25 = load i32, ptr addrspace(5) %v2
%t26 = mul i32 %t24, %t25
store i32 %t26, ptr addrspace(5) %v1
br label %b2
b19:
br label %b20
b20:
br label %b5
b4:
%t27 = load i32, ptr addrspace(5) %u
%t28 = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %b, i32 %s0, i32 0)
store i32 %t28, ptr addrspace(5) %v2
br label %b29
b29:
%t31 = load i32, ptr addrspace(5) %u
%t32 = load i32, ptr addrspace(5) %v0
%t33 = add i32 %s1, %t32
store i32 %t33, ptr addrspace(5) %v0
%t34 = load i32, ptr addrspace(5) %v0
%t35 = add i32 %t34, 1
store i32 %t35, ptr addrspace(5) %v0
%t36 = load i32, ptr addrspace(5) %v1
%t37 = icmp ugt i32 %t35, %t36
br i1 %t37, label %b30, label %b29
b30:
br i1 %c1, label %b38, label %b39
b38:
%t41 = load i32, ptr addrspace(5) %v1
%t42 = load i32, ptr addrspace(5) %v2
%t43 = xor i32 %t41, %t42
store i32 %t43, ptr addrspace(5) %v1
%t44 = load i32, ptr addrspace(5) %v0
%t45 = add i32 %t44, %x
store i32 %t45, ptr addrspace(5) %v1
br label %b40
b39:
%t46 = load i32, ptr addrspace(5) %v2
%t47 = load i32, ptr addrspace(5) %v1
call void @llvm.amdgcn.raw.buffer.store.i32(i32 %t46, <4 x i32> %b, i32 %t47, i32 0, i32 0)
br label %b40
b40:
br label %b5
b5:
%t48 = load i32, ptr addrspace(5) %v1
%t49 = add i32 %t48, 1
store i32 %t49, ptr addrspace(5) %v1
%t50 = load i32, ptr addrspace(5) %v0
%t51 = icmp ugt i32 %t49, %t50
br i1 %t51, label %b2, label %b1
b2:
%t52 = load i32, ptr addrspace(5) %u
%t53 = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %b, i32 %s0, i32 0)
store i32 %t53, ptr addrspace(5) %v0
%t54 = load i32, ptr addrspace(5) %u
%t55 = load i32, ptr addrspace(5) %u
%t56 = icmp sgt i32 %t54, 3
call void @llvm.amdgcn.kill(i1 %c2)
%t57 = load i32, ptr addrspace(5) %v0
%t58 = load i32, ptr addrspace(5) %v2
%t59 = add i32 %t57, %t58
store i32 %t59, ptr addrspace(5) %v0
%t60 = load i32, ptr addrspace(5) %v1
%t61 = load i32, ptr addrspace(5) %u
%t62 = add i32 %t60, %s0
%t63 = bitcast i32 %t62 to float
%t64 = load i32, ptr addrspace(5) %u
%t65 = insertvalue {i32, float} poison, i32 %s0, 0
%t66 = insertvalue {i32, float} %t65, float %t63, 1
ret {i32, float} %t66
}
