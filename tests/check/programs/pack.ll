; Narrow loads and stores, a branch, and integer arithmetic.
define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %limit) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i16, ptr addrspace(1) %in, i32 %id
  %short = load i16, ptr addrspace(1) %from
  %x = zext i16 %short to i32
  %scaled = mul i32 %x, 5
  %is_small = icmp ult i32 %scaled, %limit
  br i1 %is_small, label %small, label %large
small:
  %byte = trunc i32 %scaled to i8
  %to = getelementptr i8, ptr addrspace(1) %out, i32 %id
  store i8 %byte, ptr addrspace(1) %to
  ret void
large:
  %mixed = xor i32 %scaled, %limit
  %index = add i32 %id, 1024
  %far = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %mixed, ptr addrspace(1) %far
  ret void
}
