define amdgpu_kernel void @main(ptr addrspace(1) %p, i32 %s0, i32 %s1) {
top:
%x = call i32 @llvm.amdgcn.workitem.id.x()
%y = mul i32 %x, %s0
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
%t3 = icmp ult i32 %s0, 3
br i1 %t3, label %b4, label %b5
b4:
%t7 = load i32, ptr addrspace(5) %u
%t8 = load i32, ptr addrspace(5) %u
%t9 = icmp sgt i32 %s1, 3
br i1 %t9, label %b10, label %b11
b10:
%t13 = load i64, ptr addrspace(5) %w
%t14 = getelementptr i8, ptr addrspace(1) %p, i64 %t13
%t15 = load i32, ptr addrspace(5) %v2
%t16 = sext i32 %t15 to i64
store i64 %t16, ptr addrspace(5) %w
call void @llvm.amdgcn.s.barrier()
%t17 = load i32, ptr addrspace(5) %v1
%t18 = icmp eq i32 %t17, %y
br i1 %t18, label %b19, label %b20
b19:
%t22 = load i64, ptr addrspace(5) %w
%t23 = getelementptr i8, ptr addrspace(1) %p, i64 %t22
%t24 = load i32, ptr addrspace(5) %u
%t25 = sext i32 %s1 to i64
store i64 %t25, ptr addrspace(5) %w
store i32 %x, ptr addrspace(1) %t23
br label %b21
b20:
%t26 = load i32, ptr addrspace(5) %v2
%t27 = add i32 %y, %t26
store i32 %t27, ptr addrspace(5) %v0
br label %b21
b21:
br label %b12
b11:
%t28 = load i32, ptr addrspace(5) %v0
%t29 = getelementptr i32, ptr addrspace(1) %p, i32 %t28
%t30 = load i32, ptr addrspace(5) %v0
%t31 = atomicrmw add ptr addrspace(1) %t29, i32 %t30 monotonic
store i32 %t31, ptr addrspace(5) %v1
br label %b12
b12:
%t32 = getelementptr i32, ptr addrspace(1) %p, i32 %y
%t33 = load i32, ptr addrspace(5) %v1
store i32 %t33, ptr addrspace(1) %t32
br label %b6
b5:
br label %b6
b6:
%t34 = load i32, ptr addrspace(5) %v2
%t35 = load i32, ptr addrspace(5) %u
%t36 = xor i32 %t34, %s1
store i32 %t36, ptr addrspace(5) %v0
%t37 = load i32, ptr addrspace(5) %v1
%t38 = xor i32 %y, %t37
store i32 %t38, ptr addrspace(5) %v2
%t39 = load i64, ptr addrspace(5) %w
%t40 = getelementptr i8, ptr addrspace(1) %p, i64 %t39
%t41 = sext i32 %y to i64
store i64 %t41, ptr addrspace(5) %w
%t42 = load i32, ptr addrspace(5) %v1
%t43 = atomicrmw add ptr addrspace(1) %t40, i32 %t42 seq_cst
store i32 %t43, ptr addrspace(5) %v0
%t44 = getelementptr i32, ptr addrspace(1) %p, i32 %y
%t45 = load i32, ptr addrspace(5) %v1
store i32 %t45, ptr addrspace(1) %t44
%t46 = load i32, ptr addrspace(5) %u
%t47 = load i32, ptr addrspace(5) %v1
%t48 = mul i32 %t46, %t47
store i32 %t48, ptr addrspace(5) %v1
%t49 = add i32 %y, %y
%t50 = bitcast i32 %t49 to float
store i32 %t49, ptr addrspace(1) %p
ret void
}
