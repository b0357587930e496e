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
%t1 = load i32, ptr addrspace(5) %u
%t2 = load i32, ptr addrspace(5) %u
%t3 = icmp ne i32 %s0, 3
%t4 = load i32, ptr addrspace(5) %u
%t5 = select i1 %t3, i32 %s0, i32 7
store i32 %t5, ptr addrspace(5) %u
br label %b6
b6:
%t8 = load i32, ptr addrspace(5) %v0
%t9 = load i32, ptr addrspace(5) %u
%t10 = add i32 %t8, %s0
store i32 %t10, ptr addrspace(5) %v2
%t11 = load i32, ptr addrspace(5) %u
%t12 = load i32, ptr addrspace(5) %u
%t13 = icmp ne i32 %s1, 3
%t14 = load i32, ptr addrspace(5) %u
%t15 = load i32, ptr addrspace(5) %u
%t16 = icmp eq i32 %s0, 3
call void @llvm.amdgcn.kill(i1 false)
%t17 = load i32, ptr addrspace(5) %v1
%t18 = load i32, ptr addrspace(5) %v2
%t19 = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %t17, <4 x i32> %b, i32 %t18, i32 0, i32 0)
store i32 %t19, ptr addrspace(5) %v1
%t20 = load i32, ptr addrspace(5) %v2
%t21 = add i32 %t20, 1
store i32 %t21, ptr addrspace(5) %v2
%t22 = load i32, ptr addrspace(5) %v2
%t23 = icmp ugt i32 %t21, %t22
br i1 %t23, label %b7, label %b6
b7:
%t24 = load i32, ptr addrspace(5) %v2
%t25 = icmp eq i32 %t24, 3
br i1 %t25, label %b26, label %b27
b26:
%t29 = load i32, ptr addrspace(5) %v2
call void @llvm.amdgcn.raw.buffer.store.i32(i32 %t29, <4 x i32> %b, i32 %y, i32 0, i32 0)
br label %b28
b27:
br label %b28
b28:
%t30 = load i32, ptr addrspace(5) %v1
%t31 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %t30)
store i32 %t31, ptr addrspace(5) %v0
%t32 = load i32, ptr addrspace(5) %u
%t33 = load i32, ptr addrspace(5) %v0
%t34 = add i32 %t32, %t33
%t35 = bitcast i32 %t34 to float
call void @llvm.amdgcn.s.sendmsg(i32 3, i32 %s0)
ret void
}
