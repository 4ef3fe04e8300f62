; The bound that each kind of counted loop gets, and loops that only look counted.
;
; RUN: gc-mlir-opt %s --gc-place-safepoints='no-entry statistics' -o %t.mlir 2>&1 | FileCheck %s
; RUN: test "$(grep -c 'gc.poll' %t.mlir)" = "$(grep -c '^; CHECK: @.*polled' %s)"

declare void @stop()
define void @gc.safepoint_poll() {
  call void @stop()
  ret void
}

; CHECK: @constant_limit: {{.*}} exempt, since it repeats at most 33 times
define void @constant_limit() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 3
  %again = icmp slt i64 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @counting_down: {{.*}} exempt, since it repeats at most 255 times
define void @counting_down(i8 %n) gc "statepoint-example" {
start:
  %wide = zext i8 %n to i64
  br label %loop
loop:
  %i = phi i64 [ %wide, %start ], [ %next, %loop ]
  %next = sub i64 %i, 1
  %again = icmp ugt i64 %i, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @narrow_counter: {{.*}} exempt, since it repeats at most 2147483647 times
define void @narrow_counter(i32 %n) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp sgt i32 %n, %i
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @wide_counter: {{.*}} polled
define void @wide_counter(i64 %n) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp slt i64 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @limit_may_be_the_greatest_value: {{.*}} polled
define void @limit_may_be_the_greatest_value(i32 %n) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp sle i32 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @wrapping_would_be_poison: {{.*}} exempt, since it repeats at most 2147483648 times
define void @wrapping_would_be_poison(i32 %n) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %again = icmp sle i32 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @step_may_miss_the_limit: {{.*}} polled
define void @step_may_miss_the_limit(i32 %n) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add i32 %i, 2
  %again = icmp ne i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @limit_is_a_multiple_of_the_step: {{.*}} exempt, since it repeats at most 1073741823 times
define void @limit_is_a_multiple_of_the_step(i32 %n) gc "statepoint-example" {
start:
  %rounded = and i32 %n, -4
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add i32 %i, 4
  %again = icmp ne i32 %next, %rounded
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @limit_runs_ahead: {{.*}} polled
define void @limit_runs_ahead(ptr %slot) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i8 [ 0, %start ], [ %next, %loop ]
  %limit = load volatile i8, ptr %slot
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, %limit
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @guarded_wide_limit: {{.*}} exempt, since it repeats at most 2147483646 times
define void @guarded_wide_limit(i32 %n) gc "statepoint-example" {
start:
  %wide = zext i32 %n to i64
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %last = icmp eq i64 %next, %wide
  br i1 %last, label %done, label %loop
done:
  ret void
}

; With a limit of zero it goes all the way round.
; CHECK: @unguarded_wide_limit: {{.*}} polled
define void @unguarded_wide_limit(i32 %n) gc "statepoint-example" {
start:
  %wide = zext i32 %n to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, %wide
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @assumed_limit: {{.*}} exempt, since it repeats at most 9 times
define void @assumed_limit(i64 %n) gc "statepoint-example" {
start:
  %small = icmp ult i64 %n, 10
  call void @llvm.assume(i1 %small)
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %i, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @promised_limit: {{.*}} exempt, since it repeats at most 999 times
define void @promised_limit(ptr %slot) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %length = load i64, ptr %slot, !range !{i64 0, i64 1000}
  %next = add i64 %i, 1
  %again = icmp slt i64 %i, %length
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @widened_counter: {{.*}} exempt, since it repeats at most 500 times
define void @widened_counter() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %next = add nsw i32 %i, 1
  %again = icmp slt i64 %wide, 500
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @widened_counter_wraps: {{.*}} polled
define void @widened_counter_wraps() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i8 [ 0, %start ], [ %next, %loop ]
  %wide = zext i8 %i to i64
  %next = add i8 %i, 1
  %again = icmp ult i64 %wide, 500
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @pointer_runs_to_an_end: {{.*}} exempt, since it repeats at most 511 times
define void @pointer_runs_to_an_end(ptr %array) gc "statepoint-example" {
start:
  %end = getelementptr i8, ptr %array, i64 4096
  br label %loop
loop:
  %i = phi ptr [ %array, %start ], [ %next, %loop ]
  %next = getelementptr i8, ptr %i, i64 8
  %again = icmp ne ptr %next, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @one_of_two_conditions: {{.*}} exempt, since it repeats at most 200 times
define void @one_of_two_conditions(i1 %more) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %below = icmp ult i64 %i, 200
  %again = select i1 %more, i1 %below, i1 false
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @either_condition: {{.*}} polled
define void @either_condition(i1 %more) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %below = icmp ult i64 %i, 200
  %again = or i1 %more, %below
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @test_at_the_top: {{.*}} exempt, since it repeats at most 200 times
define void @test_at_the_top() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %latch ]
  %again = icmp ult i64 %i, 200
  br i1 %again, label %latch, label %done
latch:
  %next = add i64 %i, 1
  br label %loop
done:
  ret void
}

; CHECK: @test_can_be_skipped: {{.*}} polled
define void @test_can_be_skipped(i1 %skip) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %latch ]
  br i1 %skip, label %latch, label %test
test:
  %again = icmp ult i64 %i, 200
  br i1 %again, label %latch, label %done
latch:
  %next = add i64 %i, 1
  br label %loop
done:
  ret void
}

; CHECK: @switch_leaves: {{.*}} exempt, since it repeats at most 300 times
define void @switch_leaves() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  switch i64 %i, label %loop [ i64 300, label %done ]
done:
  ret void
}

; CHECK: @bits_run_out: {{.*}} exempt, since it repeats at most 64 times
define void @bits_run_out(i64 %bits) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ %bits, %start ], [ %next, %loop ]
  %next = lshr i64 %i, 7
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @sign_bits_never_run_out: {{.*}} polled
define void @sign_bits_never_run_out(i64 %bits) gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ %bits, %start ], [ %next, %loop ]
  %next = ashr i64 %i, 7
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @powers_of_three: {{.*}} exempt, since it repeats at most 7 times
define void @powers_of_three() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 1, %start ], [ %next, %loop ]
  %next = mul i64 %i, 3
  %again = icmp ult i64 %i, 1000
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK: @powers_of_one: {{.*}} polled
define void @powers_of_one() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i64 [ 1, %start ], [ %next, %loop ]
  %next = mul i64 %i, 1
  %again = icmp ult i64 %i, 1000
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Each back edge has its test, and together they go on for ever.
; CHECK: @two_back_edges: {{.*}} polled
; CHECK: @two_back_edges: {{.*}} polled
define void @two_back_edges() gc "statepoint-example" {
start:
  br label %loop
loop:
  %i = phi i8 [ 0, %start ], [ %next, %loop ], [ %next, %other ]
  %next = add i8 %i, 1
  %low = icmp ult i8 %i, 100
  br i1 %low, label %loop, label %other
other:
  br label %loop
}

; CHECK: @calling_loop: {{.*}} exempt, since every trip has a safepoint
define void @calling_loop() gc "statepoint-example" {
  br label %loop
loop:
  call void @stop()
  br label %loop
}

; CHECK-NOT: @back_edge_is_never_taken
define void @back_edge_is_never_taken() gc "statepoint-example" {
  br label %loop
loop:
  br i1 false, label %loop, label %done
done:
  ret void
}

; CHECK: 1 calls marked as statepoints
; CHECK-NEXT: 0 entry polls
; CHECK-NEXT: 12 loop polls
; CHECK-NEXT: 15 loops exempt by their trip count
; CHECK-NEXT: 1 loops exempt by a safepoint on every trip
