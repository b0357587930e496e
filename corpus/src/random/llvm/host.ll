; What random programs need of the host. The words in capitals are filled in by host.rs.

@image = global [IMAGE x i8] zeroinitializer, align 16
@lane = global i32 0

declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)

define i32 @id() {
  %lane = load i32, ptr @lane
  ret i32 %lane
}

; Sets this lane's byte of some flags, if a condition holds.
define void @flag(ptr %flags, i1 %holds) {
  %lane = call i32 @id()
  %at = getelementptr i8, ptr %flags, i32 %lane
  %old = load i8, ptr %at
  %new = select i1 %holds, i8 1, i8 %old
  store i8 %new, ptr %at
  ret void
}

define void @discard() {
  call void @flag(ptr KILLED, i1 true)
  ret void
}

define void @round(ptr %program, i32 %lanes) {
entry:
  call i64 @read(i32 0, ptr @image, i64 IMAGE)
  br label %each
each:
  %lane = phi i32 [0, %entry], [%next, %each]
  store i32 %lane, ptr @lane
  call void %program(i32 %lane)
  %next = add i32 %lane, 1
  %more = icmp ult i32 %next, %lanes
  br i1 %more, label %each, label %end
end:
  call i64 @write(i32 1, ptr @image, i64 IMAGE)
  ret void
}

!0 = !{}
