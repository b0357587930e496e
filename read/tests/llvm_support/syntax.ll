; Old and new syntax side by side, with much that the reader must skip.
source_filename = "syntax.cl"
target triple = "r600--"

$helper = comdat any
%pair = type { i8, %inner, %pair* }
%inner = type <{ i16, i32 }>

@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a\5C\00z", align 1
@pairs = addrspace(4) constant [2 x %pair] [%pair zeroinitializer, %pair { i8 1, %inner <{ i16 2, i32 77 }>, %pair* null }]
@shared = internal addrspace(3) global [2 x i32] undef, align 4

define linkonce_odr hidden noundef range(i32 0, 100) i32 @helper(i32 noundef signext %0, i32) #0 comdat !dbg !3 {
  %3 = add nuw nsw i32 %0, %1, !dbg !DILocation(line: 1, scope: !3)
    #dbg_value(i32 %3, !1, !DIExpression(), !2)
  call void @llvm.dbg.value(metadata i32 %3, metadata !1, metadata !DIExpression(DW_OP_deref))
  ret i32 %3
}

define protected amdgpu_kernel void @"the kernel"(i32 addrspace(1)* nocapture align 4 %out, i32 %n) local_unnamed_addr #0 {
"first block":
  %field = load i32, i32 addrspace(4)* getelementptr inbounds ([2 x %pair], [2 x %pair] addrspace(4)* @pairs, i64 0, i64 1, i32 1, i32 1), align 1, !tbaa !1
  %at = getelementptr inbounds nuw i8, ptr addrspace(4) @text, i32 %n
  %byte = load i8, ptr addrspace(4) %at
  %wide = zext nneg i8 %byte to i32
  %sum = tail call i32 (i32, i32) @helper(i32 noundef %field, i32 %wide) #1 [ "bundle"(i32 0) ]
  %old = atomicrmw volatile xchg ptr addrspace(3) @shared, i32 %sum syncscope("workgroup") acq_rel, align 4
  %both = cmpxchg weak ptr addrspace(3) @shared, i32 %sum, i32 5 monotonic monotonic
  %found = extractvalue { i32, i1 } %both, 0
  switch i32 %n, label %end [
    i32 1, label %more
  ]
more:
  %one = insertelement <2 x i32> splat (i32 3), i32 %found, i64 0
  %two = shufflevector <2 x i32> %one, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  br label %end, !llvm.loop !2
end:
  %result = phi <2 x i32> [ zeroinitializer, %"first block" ], [ %two, %more ]
  %cast = bitcast i32 addrspace(1)* %out to <2 x i32> addrspace(1)*
  store <2 x i32> %result, <2 x i32> addrspace(1)* %cast, align 4
  ret void
}

declare void @llvm.dbg.value(metadata, metadata, metadata) #1

attributes #0 = { nounwind memory(argmem: readwrite) "target-cpu"="redwood" }
attributes #1 = { some_future_attribute(3) }

!llvm.ident = !{!1}
!1 = !{!"text", i32 1}
!2 = distinct !{!2}
!3 = distinct !DISubprogram(name: "helper", flags: DIFlagA | DIFlagB, line: 1)
