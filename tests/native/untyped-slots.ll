; A reference in stack memory follows its object, whatever the type of its slot.
;
; RUN: cat %s %S/inputs/boxes.ll > %t.ll
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   on_each_collector %t.ll %S/inputs/print.c --strategy=$strategy --warnings-as-errors \
; RUN:     | FileCheck %s --match-full-lines; \
; RUN: done

define void @fill(ptr %out, i64 %number) noinline gc "gc-mlir" {
  %box = call ptr addrspace(1) @box(i64 %number)
  %second = getelementptr i8, ptr %out, i64 8
  store ptr addrspace(1) %box, ptr %second
  call void @gc_mlir_collect()
  ret void
}

define void @read_box(ptr %in) noinline gc "gc-mlir" {
  call void @gc_mlir_collect()
  %second = getelementptr i8, ptr %in, i64 8
  %box = load ptr addrspace(1), ptr %second
  call void @show(ptr addrspace(1) %box)
  ret void
}

; Only the callees say what is in the bytes, and the copy between.
; CHECK: 1
define void @through_callees() noinline gc "gc-mlir" {
  %first = alloca [16 x i8], align 8
  %middle = alloca [2 x i64]
  %last = alloca i8, i64 16, align 8
  call void @fill(ptr %first, i64 1)
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %first, i64 16, i1 false)
  call void @gc_mlir_collect()
  call void @llvm.memcpy.p0.p0.i64(ptr %last, ptr %middle, i64 16, i1 false)
  call void @read_box(ptr %last)
  ret void
}

; CHECK-NEXT: 2
; CHECK-NEXT: 3
define void @as_numbers() noinline gc "gc-mlir" {
  %from = alloca { i64, ptr addrspace(1) }, align 16
  %to = alloca { i64, ptr addrspace(1) }, align 16
  call void @fill(ptr %from, i64 2)
  %source = getelementptr i8, ptr %from, i64 8
  %word = load i64, ptr %source
  call void @fill(ptr %from, i64 3)
  %target = getelementptr i8, ptr %to, i64 8
  store i64 %word, ptr %target
  call void @read_box(ptr %to)
  %both = load <2 x i64>, ptr %from
  call void @fill(ptr %from, i64 0)
  store <2 x i64> %both, ptr %to
  call void @read_box(ptr %to)
  ret void
}

; Each element is a number and a reference, and their count is not known.
; CHECK-NEXT: 10
; CHECK-NEXT: 12
define void @of_any_length(i64 %count) noinline gc "gc-mlir" {
entry:
  %bytes = shl i64 %count, 4
  %memory = alloca i8, i64 %bytes, align 8
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %offset = shl i64 %index, 4
  %element = getelementptr i8, ptr %memory, i64 %offset
  store i64 %offset, ptr %element
  %number = add i64 %index, 10
  call void @fill(ptr %element, i64 %number)
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  call void @read_box(ptr %memory)
  call void @read_box(ptr %element)
  ret void
}

; The payload is now a number that looks like an address, and now a reference.
; CHECK-NEXT: 1
; CHECK-NEXT: 4
; CHECK-NEXT: 5
define void @union(i64 %noise) noinline gc "gc-mlir" {
  %value = alloca { i64, [8 x i8] }
  %copy = alloca { i64, [8 x i8] }
  %payload = getelementptr i8, ptr %value, i64 8
  %four = call ptr addrspace(1) @box(i64 4)
  %address = ptrtoint ptr addrspace(1) %four to i64
  %number = mul i64 %address, %noise
  store volatile i64 %number, ptr %payload
  call void @gc_mlir_collect()
  %later = load volatile i64, ptr %payload
  %same = icmp eq i64 %later, %number
  %answer = zext i1 %same to i64
  call void @print(i64 %answer)
  store ptr addrspace(1) %four, ptr %payload
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %value, i64 16, i1 false)
  %five = call ptr addrspace(1) @box(i64 5)
  store ptr addrspace(1) %five, ptr %payload
  call void @read_box(ptr %copy)
  call void @read_box(ptr %value)
  ret void
}

; One variable holds an object and later a field, and an array holds fields.
; CHECK-NEXT: 6
; CHECK-NEXT: 6
; CHECK-NEXT: 6
define void @derived(i64 %index) noinline gc "gc-mlir" {
  %variable = alloca ptr addrspace(1)
  %cursors = alloca [4 x ptr addrspace(1)]
  %box = call ptr addrspace(1) @box(i64 6)
  store volatile ptr addrspace(1) %box, ptr %variable
  %whole = load volatile ptr addrspace(1), ptr %variable
  call void @show(ptr addrspace(1) %whole)
  %field = getelementptr i8, ptr addrspace(1) %whole, i64 8
  store volatile ptr addrspace(1) %field, ptr %variable
  call void @gc_mlir_collect()
  %cursor = load volatile ptr addrspace(1), ptr %variable
  %first = load i64, ptr addrspace(1) %cursor
  call void @print(i64 %first)
  %place = getelementptr [4 x ptr addrspace(1)], ptr %cursors, i64 0, i64 %index
  store ptr addrspace(1) %cursor, ptr %place
  call void @gc_mlir_collect()
  %again = load ptr addrspace(1), ptr %place
  %second = load i64, ptr addrspace(1) %again
  call void @print(i64 %second)
  ret void
}

; A slot is null whenever its life starts, also once it has been promoted.
; CHECK-NEXT: 3
define void @unwritten(i64 %trips) noinline gc "gc-mlir" {
entry:
  %slot = alloca ptr addrspace(1)
  br label %loop
loop:
  %trip = phi i64 [ 1, %entry ], [ %next, %loop ]
  %nulls = phi i64 [ 0, %entry ], [ %count, %loop ]
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @gc_mlir_collect()
  %old = load ptr addrspace(1), ptr %slot
  %is_null = icmp eq ptr addrspace(1) %old, null
  %one = zext i1 %is_null to i64
  %count = add i64 %nulls, %one
  %box = call ptr addrspace(1) @box(i64 0)
  store ptr addrspace(1) %box, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  %next = add i64 %trip, 1
  %more = icmp ult i64 %trip, %trips
  br i1 %more, label %loop, label %done
done:
  call void @print(i64 %count)
  ret void
}

define { i64, ptr addrspace(1) } @nothing() noinline gc "gc-mlir" {
  ret { i64, ptr addrspace(1) } { i64 0, ptr addrspace(1) poison }
}

; CHECK-NEXT: 0
define void @undefined() noinline gc "gc-mlir" {
  %option = call { i64, ptr addrspace(1) } @nothing()
  call void @gc_mlir_collect()
  %payload = extractvalue { i64, ptr addrspace(1) } %option, 1
  %bits = ptrtoint ptr addrspace(1) %payload to i64
  call void @print(i64 %bits)
  ret void
}

; CHECK-NEXT: 7
define void @object_of_bytes() noinline gc "gc-mlir" {
  %bytes = alloca [16 x i8], align 8
  %object = addrspacecast ptr %bytes to ptr addrspace(1)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %box = call ptr addrspace(1) @box(i64 7)
  store ptr addrspace(1) %box, ptr addrspace(1) %field
  call void @gc_mlir_collect()
  %later = load ptr addrspace(1), ptr addrspace(1) %field
  call void @show(ptr addrspace(1) %later)
  ret void
}

; The same load reads a root one time, and a number the next.
; CHECK-NEXT: 8
; CHECK-NEXT: 4096
define void @root_or_number(i1 %is_root) noinline gc "gc-mlir" {
  %root = alloca ptr addrspace(1)
  %plain = alloca i64
  %box = call ptr addrspace(1) @box(i64 8)
  store ptr addrspace(1) %box, ptr %root
  store i64 4096, ptr %plain
  %either = select i1 %is_root, ptr %root, ptr %plain
  %bits = load i64, ptr %either
  call void @gc_mlir_collect()
  br i1 %is_root, label %reference, label %number
reference:
  %again = inttoptr i64 %bits to ptr addrspace(1)
  call void @show(ptr addrspace(1) %again)
  ret void
number:
  call void @print(i64 %bits)
  ret void
}

; CHECK-NEXT: 9
define void @in_halves() noinline gc "gc-mlir" {
  %from = alloca ptr addrspace(1)
  %to = alloca ptr addrspace(1)
  %box = call ptr addrspace(1) @box(i64 9)
  store ptr addrspace(1) %box, ptr %from
  %from_high = getelementptr i8, ptr %from, i64 4
  %low = load i32, ptr %from
  %high = load i32, ptr %from_high
  call void @gc_mlir_collect()
  %to_high = getelementptr i8, ptr %to, i64 4
  store i32 %low, ptr %to
  store i32 %high, ptr %to_high
  %copy = load ptr addrspace(1), ptr %to
  call void @show(ptr addrspace(1) %copy)
  ret void
}

define i32 @main(i32 %argc) gc "gc-mlir" {
  %one = zext i32 %argc to i64
  %three = add i64 %one, 2
  call void @through_callees()
  call void @as_numbers()
  call void @of_any_length(i64 %three)
  call void @union(i64 %one)
  call void @derived(i64 %three)
  call void @unwritten(i64 %three)
  call void @undefined()
  call void @object_of_bytes()
  %yes = icmp eq i32 %argc, 1
  %no = icmp ne i32 %argc, 1
  call void @root_or_number(i1 %yes)
  call void @root_or_number(i1 %no)
  call void @in_halves()
  ret i32 0
}
