; A thread that runs out of stack says so, and its output is kept. Another fault stays a signal.
;
; RUN: ulimit -S -s 8192; ulimit -c 0; for collector in $COLLECTORS; do \
; RUN:   gc-mlir build %s --collector=$collector -o %t; \
; RUN:   for place in '' thread; do \
; RUN:     status 1 %t $place > %t.out 2> %t.err; \
; RUN:     grep -x before %t.out; grep 'gc-mlir: a thread has run out of stack' %t.err; \
; RUN:   done; \
; RUN:   status 139 %t wild pointer; \
; RUN: done

@text = private constant [7 x i8] c"before\00"

declare i32 @puts(ptr)
declare ptr @gc_mlir_spawn(ptr, ptr addrspace(1))
declare ptr addrspace(1) @gc_mlir_join(ptr)

define ptr addrspace(1) @endless(ptr addrspace(1) %object) noinline gc "gc-mlir" {
  %frame = alloca [200 x i8]
  store volatile i8 0, ptr %frame
  %result = call ptr addrspace(1) @endless(ptr addrspace(1) %object)
  store volatile i8 1, ptr %frame
  ret ptr addrspace(1) %result
}

define i32 @main(i32 %argc) gc "gc-mlir" {
  call i32 @puts(ptr @text)
  switch i32 %argc, label %wild [ i32 1, label %here  i32 2, label %thread ]
here:
  call ptr addrspace(1) @endless(ptr addrspace(1) null)
  ret i32 0
thread:
  %other = call ptr @gc_mlir_spawn(ptr @endless, ptr addrspace(1) null)
  call ptr addrspace(1) @gc_mlir_join(ptr %other)
  ret i32 0
wild:
  store volatile i8 0, ptr inttoptr (i64 4096 to ptr)
  ret i32 0
}
