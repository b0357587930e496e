; Local memory, an atomic and a barrier.
@cells = internal addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %step) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = and i32 %id, 63
  %other = xor i32 %own, 1
  %mine = getelementptr i32, ptr addrspace(3) @cells, i32 %own
  %theirs = getelementptr i32, ptr addrspace(3) @cells, i32 %other
  %x = load i32, ptr addrspace(1) %in
  %old = atomicrmw add ptr addrspace(3) %mine, i32 %x monotonic
  call void @llvm.amdgcn.s.barrier()
  %seen = load i32, ptr addrspace(3) %theirs
  %difference = sub i32 %seen, %old
  %result = call i32 @llvm.smax.i32(i32 %difference, i32 %step)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %to
  ret void
}
