; Arguments and attributes that a statepoint cannot take as they are.
;
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   native %s %S/inputs/print.c %S/inputs/special-arguments.c $(cxx_library) --strategy=$strategy \
; RUN:     | FileCheck %s --match-full-lines; \
; RUN: done

@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64)

define ptr addrspace(1) @box(i64 %value) noinline {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %value, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) noinline {
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i64, ptr addrspace(1) %field
  call void @print(i64 %value)
  ret void
}

declare i32 @__gxx_personality_v0(...)

; It adds 10 to the error that it is given.
define swiftcc i64 @fail(ptr swiftself %self, ptr swifterror %error) noinline {
  call void @gc_mlir_collect()
  %old = load ptr, ptr %error
  %new = getelementptr i8, ptr %old, i64 10
  store ptr %new, ptr %error
  %number = ptrtoint ptr %self to i64
  ret i64 %number
}

define swiftcc i64 @pass_on(ptr swifterror %error) noinline personality ptr @__gxx_personality_v0 {
  %result = invoke swiftcc i64 @fail(ptr swiftself inttoptr (i64 5 to ptr), ptr swifterror %error)
    to label %returned unwind label %pad
returned:
  ret i64 %result
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK: 5
; CHECK-NEXT: 21
; CHECK-NEXT: 1
define void @swift_errors() noinline {
  %error = alloca swifterror ptr
  %kept = call ptr addrspace(1) @box(i64 1)
  store ptr inttoptr (i64 1 to ptr), ptr %error
  call swiftcc i64 @fail(ptr swiftself null, ptr swifterror %error)
  %result = call swiftcc i64 @pass_on(ptr swifterror %error)
  call void @print(i64 %result)
  %thrown = load ptr, ptr %error
  %code = ptrtoint ptr %thrown to i64
  call void @print(i64 %code)
  call void @show(ptr addrspace(1) %kept)
  ret void
}

declare win64cc i64 @windows_sum(i64, ...)
declare i64 @plain_sum(ptr nest, i64, ...)

; CHECK-NEXT: 7
; CHECK-NEXT: 11
; CHECK-NEXT: 2
define void @variadic() noinline {
  %kept = call ptr addrspace(1) @box(i64 2)
  %first = call win64cc i64 (i64, ...) @windows_sum(i64 2, double 3.0, double 4.0)
  call void @print(i64 %first)
  %second = call i64 (ptr, i64, ...) @plain_sum(ptr nest null, i64 2, double 5.0, double 6.0)
  call void @print(i64 %second)
  call void @show(ptr addrspace(1) %kept)
  ret void
}

declare ptr @counted(ptr, ptr, i64) allocsize(2) allockind("alloc,uninitialized") "alloc-family"="arena"

; CHECK-NEXT: 16
define void @allocator() noinline {
  %memory = call ptr @counted(ptr null, ptr null, i64 16) allocsize(2) allockind("alloc,uninitialized") "alloc-family"="arena"
  %size = load volatile i64, ptr %memory
  call void @print(i64 %size)
  ret void
}

; The third double comes back in an x87 register. The callee's copy is its own.
define { double, double, double } @change_copy(ptr byval([4 x i64]) %copy) noinline {
  call void @gc_mlir_collect()
  %old = load i64, ptr %copy
  store volatile i64 0, ptr %copy
  %float = sitofp i64 %old to double
  %result = insertvalue { double, double, double } zeroinitializer, double %float, 2
  ret { double, double, double } %result
}

; CHECK-NEXT: 8
; CHECK-NEXT: 8
define void @by_value() noinline {
  %original = alloca [4 x i64]
  store i64 8, ptr %original
  %three = call { double, double, double } @change_copy(ptr byval([4 x i64]) %original)
  %float = extractvalue { double, double, double } %three, 2
  %number = fptosi double %float to i64
  call void @print(i64 %number)
  %still = load i64, ptr %original
  call void @print(i64 %still)
  ret void
}

define void @last(i64, i64, i64, i64, i64, i64, ptr addrspace(1) %a, ptr addrspace(1) %b) noinline {
  call void @gc_mlir_collect()
  call void @show(ptr addrspace(1) %a)
  call void @show(ptr addrspace(1) %b)
  ret void
}

define void @swap(i64, i64, i64, i64, i64, i64, ptr addrspace(1) %a, ptr addrspace(1) %b) noinline {
  call void @gc_mlir_collect()
  musttail call void @last(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, ptr addrspace(1) %b, ptr addrspace(1) %a)
  ret void
}

define void @forward(i64, i64, i64, i64, i64, i64, ptr addrspace(1) %a, ptr addrspace(1) %b) noinline {
  call void @gc_mlir_collect()
  musttail call void @swap(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, ptr addrspace(1) %a, ptr addrspace(1) %b)
  ret void
}

; CHECK-NEXT: 4
; CHECK-NEXT: 3
define void @tail_calls() noinline {
  %a = call ptr addrspace(1) @box(i64 3)
  %b = call ptr addrspace(1) @box(i64 4)
  call void @forward(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, ptr addrspace(1) %a, ptr addrspace(1) %b)
  ret void
}

declare void @check_alignment()

define ghccc void @clobbers() noinline {
  call void asm sideeffect "xorl %ebp, %ebp", "~{rbp}"()
  call void @check_alignment()
  call void @gc_mlir_collect()
  ret void
}

; The walk has to cross this frame, which is not managed.
define void @bystander() noinline "frame-pointer"="all" gc "shadow-stack" {
  call ghccc void @clobbers()
  call void @print(i64 0)
  ret void
}

; CHECK-NEXT: 0
; CHECK-NEXT: 6
define void @unmanaged_frame() noinline "frame-pointer"="all" {
  %kept = call ptr addrspace(1) @box(i64 6)
  call void @bystander()
  call void @show(ptr addrspace(1) %kept)
  ret void
}

define void @saves_nothing() noinline "no_callee_saved_registers" {
  call void asm sideeffect "xorl %ebp, %ebp; xorl %ebx, %ebx", "~{rbp},~{rbx}"()
  call void @gc_mlir_collect()
  ret void
}

; CHECK-NEXT: 12
define void @hardened(ptr %callee) noinline "frame-pointer"="all" "target-features"="+retpoline-indirect-calls" {
  %kept = call ptr addrspace(1) @box(i64 12)
  call void @saves_nothing()
  call void %callee()
  call void @show(ptr addrspace(1) %kept)
  ret void
}
@collector = global ptr @gc_mlir_collect

declare void @gc_mlir_throw(ptr addrspace(1))

define void @throws() noinline {
  %object = call ptr addrspace(1) @box(i64 0)
  call void @gc_mlir_collect()
  call void @gc_mlir_throw(ptr addrspace(1) %object)
  unreachable
}

; CHECK-NEXT: 9
define void @odd_pad() noinline personality ptr @__gxx_personality_v0 {
  %kept = call ptr addrspace(1) @box(i64 9)
  invoke void @throws() to label %returned unwind label %pad
returned:
  ret void
pad:
  %unused = landingpad ptr catch ptr null
  call void @show(ptr addrspace(1) %kept)
  ret void
}

define void @main() {
  call void @swift_errors()
  call void @variadic()
  call void @allocator()
  call void @by_value()
  call void @tail_calls()
  call void @unmanaged_frame()
  %collector = load volatile ptr, ptr @collector
  call void @hardened(ptr %collector)
  call void @odd_pad()
  ret void
}
