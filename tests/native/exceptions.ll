; A C++ exception passes through managed frames, each with a cleanup that allocates. The cleanups and
; the handler see moved references, derived pointers among them, and get the exception too.
;
; RUN: COLLECTOR=semispace native %s %S/inputs/print.c "$(cxx_library)" | FileCheck %s --match-full-lines
;
; A second object with a personality wrapper of its own shares the saved exception with the first.
; RUN: sed -E 's/@(main|box|descend|throw|show)\b/@other_\1/' %s > %t.other.ll
; RUN: COLLECTOR=semispace native %t.other.ll %s %S/inputs/print.c "$(cxx_library)" | FileCheck %s --match-full-lines

@_ZTIl = external constant ptr
@_ZTIi = external constant ptr
@layout = internal constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @llvm.eh.typeid.for.p0(ptr)
declare ptr addrspace(1) @gc_mlir_allocate_slow(i64)
declare void @gc_mlir_collect()
declare void @print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %value) gc "statepoint-example" {
  %box = call ptr addrspace(1) @gc_mlir_allocate_slow(i64 16)
  store ptr @layout, ptr addrspace(1) %box
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %value, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  ret void
}

define void @throw() gc "statepoint-example" {
  call void @gc_mlir_collect()
  %thrown = call ptr @__cxa_allocate_exception(i64 8)
  store i64 77, ptr %thrown
  call void @__cxa_throw(ptr %thrown, ptr @_ZTIl, ptr null)
  unreachable
}

; Returns a new box at a negative depth, and throws otherwise.
define ptr addrspace(1) @descend(i64 %depth) gc "statepoint-example" personality ptr @__gxx_personality_v0 {
  %own = call ptr addrspace(1) @box(i64 %depth)
  %sign = call i64 @llvm.scmp.i64.i64(i64 %depth, i64 0)
  switch i64 %sign, label %done [i64 0, label %bottom
                                 i64 1, label %deeper]
bottom:
  invoke void @throw() to label %done unwind label %cleanup
deeper:
  %next = sub i64 %depth, 1
  %inner = invoke ptr addrspace(1) @descend(i64 %next) to label %done unwind label %cleanup
done:
  %result = phi ptr addrspace(1) [%own, %0], [%own, %bottom], [%inner, %deeper]
  ret ptr addrspace(1) %result
cleanup:
  %exception = landingpad {ptr, i32} cleanup
  call ptr addrspace(1) @box(i64 0)
  call void @show(ptr addrspace(1) %own)
  resume {ptr, i32} %exception
}

define i32 @main() gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %first = call ptr addrspace(1) @box(i64 100)
  %first.field = getelementptr i8, ptr addrspace(1) %first, i64 8
  %before = ptrtoint ptr addrspace(1) %first to i64
  store volatile i64 %before, ptr @address
  %second = invoke ptr addrspace(1) @descend(i64 -5) to label %again unwind label %handler
again:
  %second.field = getelementptr i8, ptr addrspace(1) %second, i64 8
  invoke ptr addrspace(1) @descend(i64 2) to label %wrong unwind label %handler
handler:
  %field = phi ptr addrspace(1) [%first.field, %entry], [%second.field, %again]
  %exception = landingpad {ptr, i32} catch ptr @_ZTIi catch ptr @_ZTIl
  %selector = extractvalue {ptr, i32} %exception, 1
  %long = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIl)
  %matches = icmp eq i32 %selector, %long
  br i1 %matches, label %caught, label %wrong
caught:
  ; The cleanups, innermost first.
  ; CHECK: 0
  ; CHECK-NEXT: 1
  ; CHECK-NEXT: 2
  ; CHECK-NEXT: 77
  %pointer = extractvalue {ptr, i32} %exception, 0
  %thrown = call ptr @__cxa_begin_catch(ptr %pointer)
  %number = load i64, ptr %thrown
  call void @print(i64 %number)
  call void @__cxa_end_catch()
  ; CHECK-NEXT: -5
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  ; CHECK-NEXT: 100
  call void @show(ptr addrspace(1) %first)
  ; The object has moved.
  ; CHECK-NEXT: 1
  %then = load volatile i64, ptr @address
  %now = ptrtoint ptr addrspace(1) %first to i64
  %moved = icmp ne i64 %then, %now
  %flag = zext i1 %moved to i64
  call void @print(i64 %flag)
  ret i32 0
wrong:
  ret i32 1
}

@address = internal global i64 0
