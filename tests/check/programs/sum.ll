; A loop that lanes leave on different trips.
define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %both = add i32 %id, %count
  %last = and i32 %both, 127
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %n
  %x = load i32, ptr addrspace(1) %from
  %total = add i32 %sum, %x
  %next = add i32 %n, 1
  %is_done = icmp uge i32 %n, %last
  br i1 %is_done, label %end, label %loop
end:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %total, ptr addrspace(1) %to
  ret void
}
