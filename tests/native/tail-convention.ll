; Under `tailcc` a call that is marked `tail` takes no stack, even with more arguments than its caller.
;
; RUN: for strategy in gc-mlir statepoint-example; do for level in 0 2; do \
; RUN:   status 42 gc-mlir run %s --strategy=$strategy -O$level -- $(seq 10000); \
; RUN:   GC_MLIR_STRESS=1 status 42 gc-mlir run %s --strategy=$strategy -O$level; \
; RUN: done; done

@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)

define tailcc i32 @narrow(ptr addrspace(1) %box, i32 %left) noinline {
  %is_done = icmp eq i32 %left, 0
  br i1 %is_done, label %done, label %more
done:
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %value = load i32, ptr addrspace(1) %field
  ret i32 %value
more:
  %fewer = sub i32 %left, 1
  %result = tail call tailcc i32 @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, ptr addrspace(1) %box, i32 %fewer)
  ret i32 %result
}

define tailcc i32 @wide(i64, i64, i64, i64, i64, i64, ptr addrspace(1) %box, i32 %left) noinline {
  %result = tail call tailcc i32 @narrow(ptr addrspace(1) %box, i32 %left)
  ret i32 %result
}

define i32 @main(i32 %count) {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i32 42, ptr addrspace(1) %field
  %rounds = mul i32 %count, 500
  %result = call tailcc i32 @narrow(ptr addrspace(1) %box, i32 %rounds)
  ret i32 %result
}
