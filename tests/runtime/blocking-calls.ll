; A thread waits in the C library for one that collects first. No call is marked as native.
;
; RUN: for strategy in gc-mlir statepoint-example; do \
; RUN:   on_each_collector %s %S/../native/inputs/print.c --strategy=$strategy | FileCheck %s --match-full-lines; \
; RUN: done

@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
@pipe_ends = global [2 x i32] zeroinitializer
@lock = global [8 x i64] zeroinitializer
@ready = global [4 x i64] zeroinitializer
@message = constant [2 x i64] [i64 41, i64 42]

declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare ptr @gc_mlir_spawn(ptr, ptr addrspace(1))
declare ptr addrspace(1) @gc_mlir_join(ptr)
declare void @print(i64)
declare i32 @pipe(ptr)
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
declare i32 @usleep(i32)
declare i32 @sem_init(ptr, i32, i32)
declare i32 @sem_post(ptr)
declare i32 @sem_wait(ptr)
declare i32 @pthread_mutex_lock(ptr)
declare i32 @pthread_mutex_unlock(ptr)

; By then the other thread is waiting.
define void @collect_later() {
  call i32 @usleep(i32 20000)
  call void @gc_mlir_collect()
  ret void
}

define ptr addrspace(1) @worker(ptr addrspace(1) %argument) {
  call i32 @pthread_mutex_lock(ptr @lock)
  call void @collect_later()
  call i32 @sem_post(ptr @ready)
  call void @collect_later()
  call i32 @pthread_mutex_unlock(ptr @lock)
  %end = load i32, ptr getelementptr (i32, ptr @pipe_ends, i64 1)
  call void @collect_later()
  call i64 @write(i32 %end, ptr @message, i64 8)
  call void @collect_later()
  call i64 @write(i32 %end, ptr getelementptr (i64, ptr @message, i64 1), i64 8)
  ret ptr addrspace(1) null
}

; As an ordinary call, this would make its function a leaf.
define i64 @receive(i32 %end) noinline {
  %slot = alloca i64
  call i64 @read(i32 %end, ptr %slot, i64 8)
  %number = load i64, ptr %slot
  ret i64 %number
}

; CHECK: 41
; CHECK-NEXT: 42
define void @main() {
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  call i32 @pipe(ptr @pipe_ends)
  call i32 @sem_init(ptr @ready, i32 0, i32 0)
  %thread = call ptr @gc_mlir_spawn(ptr @worker, ptr addrspace(1) null)
  call i32 @sem_wait(ptr @ready)
  call i32 @pthread_mutex_lock(ptr @lock)
  %end = load i32, ptr @pipe_ends
  %first = call i64 @receive(i32 %end)
  call void @print(i64 %first)

  ; The object is pinned, though the callee gets only its address.
  %raw = addrspacecast ptr addrspace(1) %box to ptr
  %buffer = getelementptr i8, ptr %raw, i64 8
  call i64 @read(i32 %end, ptr %buffer, i64 8)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %second = load i64, ptr addrspace(1) %field
  call void @print(i64 %second)
  call ptr addrspace(1) @gc_mlir_join(ptr %thread)
  ret void
}
