target triple = "amdgcn-mesa-mesa3d"

@table = addrspace(4) constant [2 x i64] [i64 1, i64 2]
@shared = external addrspace(3) global [0 x i32]

define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(4) byref(i64) align 8 %r, i16 %n) !reqd_work_group_size !1 {
  %a = alloca [64 x i32], addrspace(5)
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %i = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %q = getelementptr inbounds i32, ptr addrspace(5) %a, i32 %y
  %t = getelementptr i64, ptr addrspace(4) @table, i16 %n
  %w = load i64, ptr addrspace(4) %t, !invariant.load !0
  store i64 %w, ptr addrspace(5) %q
  %old = atomicrmw fadd ptr addrspace(3) @shared, double 1.0 syncscope("workgroup") seq_cst
  %s = call { double, i1 } @llvm.amdgcn.div.scale.f64(double %old, double 2.0, i1 true)
  %e = call { double, i32 } @llvm.frexp.f64.i32(double %old)
  %c = call i1 @llvm.amdgcn.class.f64(double %old, i32 3)
  %x = cmpxchg ptr addrspace(1) %p, i16 %n, i16 1 acq_rel monotonic
  call void @llvm.amdgcn.s.waitcnt(i32 127)
  ret void
}

define amdgpu_ps { i32, float } @p(<8 x i32> inreg %t, <4 x i32> inreg %d, ptr addrspace(8) inreg %b, i32 inreg %m, float %x) #0 {
  %i = call float @llvm.amdgcn.interp.p1(float %x, i32 1, i32 2, i32 %m)
  %j = call float @llvm.amdgcn.interp.p2(float %i, float %x, i32 1, i32 2, i32 %m)
  %g = call <4 x float> @llvm.amdgcn.image.gather4.c.lz.2d.v4f32.f32(i32 1, float %x, float %i, float %j, <8 x i32> %t, <4 x i32> %d, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.mip.1d.v4f32.i32(<4 x float> %g, i32 15, i32 %m, i32 1, <8 x i32> %t, i32 0, i32 0)
  %a = call i64 @llvm.amdgcn.image.atomic.cmpswap.1d.i64.i32(i64 1, i64 2, i32 %m, <8 x i32> %t, i32 0, i32 0)
  %u = call <3 x i32> @llvm.amdgcn.s.buffer.load.v3i32(<4 x i32> %d, i32 %m, i32 0)
  call void @llvm.amdgcn.struct.ptr.tbuffer.store.v3i32(<3 x i32> %u, ptr addrspace(8) %b, i32 %m, i32 4, i32 0, i32 77, i32 1)
  %n = call i8 @llvm.amdgcn.raw.buffer.load.i8(<4 x i32> %d, i32 %m, i32 0, i32 0)
  %o = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 1, <4 x i32> %d, i32 %m, i32 0, i32 0)
  %s = call i32 @llvm.amdgcn.ds.swizzle(i32 %o, i32 32768)
  %f = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %s)
  %k = call i32 asm sideeffect "; 1", "=v,0"(i32 %f)
  %h = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %x, float %j)
  call void @llvm.amdgcn.exp.compr.v2f16(i32 0, i32 15, <2 x half> %h, <2 x half> %h, i1 true, i1 true)
  call void @llvm.amdgcn.kill(i1 false)
  %r = insertvalue { i32, float } poison, i32 %k, 0
  ret { i32, float } %r
}

define zeroext i16 @f(i32 inreg %n, double %d, float %x) {
  %r = call double @llvm.floor.f64(double %d)
  %q = fdiv float %x, 3.0, !fpmath !2
  %l = call float @llvm.ldexp.f32.i32(float %q, i32 %n)
  %h = fptrunc float %l to half
  %s = fmul half %h, %h
  %i = fptoui half %s to i16
  ret i16 %i
}

attributes #0 = { "InitialPSInputAddr"="0x1" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

!0 = !{}
!1 = !{i32 8, i32 8, i32 1}
!2 = !{float 2.5}
