// Each kind of write gives an old object the only reference to a young one. Under stress the young
// objects are collected right afterwards, so a missing barrier loses one.
//
// REQUIRES: mmtk
// RUN: on_each_collector %s %S/../native/inputs/print.c | FileCheck %s --match-full-lines
//
// Taking out any one barrier makes the program fail.
// RUN: gc-mlir-opt %s --gc-prepare=collector=mmtk --gc-place-safepoints --gc-rewrite --emit=llvm -o %t.ll
// RUN: cc -c %S/../native/inputs/print.c -o %t.print.o
// RUN: run() { llc -O0 -relocation-model=pic -filetype=obj -o %t.o; gc-mlir build %t.o %t.print.o --collector=mmtk -o %t 2>/dev/null; \
// RUN:         GC_MLIR_STRESS=1 timeout 20 %t 2>&1 | FileCheck %s --match-full-lines 2>/dev/null; }; \
// RUN: run < %t.ll; \
// RUN: for kind in field element raw exchange compare aggregate copy atomic_copy cast merge; do \
// RUN:   sed "/^define.*@$kind(/,/^}/ { /call.*@gc_mlir_remember_slow/d }" %t.ll > %t.cut.ll; \
// RUN:   status 1 cmp -s %t.ll %t.cut.ll; \
// RUN:   if run < %t.cut.ll; then echo "$kind needs no barrier"; exit 1; fi; \
// RUN: done

!p = !llvm.ptr<1>
!write = (!p, i64) -> ()
gc.layout @Box fields(i64)
// The first element is 16 bytes in, where the first field is in the other.
gc.layout @Holder elements(!p)
gc.layout @Record fields(i64, !p, !p)
func.func private @print(i64)
func.func private @gc_mlir_collect()
llvm.func @llvm.memcpy.element.unordered.atomic.p1.p1.i64(!p, !p, i64, i32)

func.func private @box(%value: i64) -> !p {
  %box = gc.alloc @Box : !p
  gc.store %value, %box field @Box[0] : i64, !p
  return %box : !p
}

func.func @field(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  gc.store %young, %old field @Record[1] : !p, !p
  return
}

func.func @element(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  %zero = arith.constant 0 : i64
  gc.store %young, %old element @Holder[%zero] : !p, !p
  return
}

func.func @raw(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  %slot = llvm.getelementptr %old[16] : (!p) -> !p, i8
  llvm.store %young, %slot : !p, !p
  return
}

func.func @exchange(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  %slot = llvm.getelementptr %old[16] : (!p) -> !p, i8
  %before = llvm.atomicrmw xchg %slot, %young seq_cst : !p, !p
  return
}

func.func @compare(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  %slot = llvm.getelementptr %old[16] : (!p) -> !p, i8
  %null = llvm.mlir.zero : !p
  %outcome = llvm.cmpxchg %slot, %null, %young seq_cst seq_cst : !p, !p
  return
}

func.func @aggregate(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  %slot = llvm.getelementptr %old[16] : (!p) -> !p, i8
  %nulls = llvm.mlir.zero : !llvm.struct<(!p, !p)>
  %pair = llvm.insertvalue %young, %nulls[0] : !llvm.struct<(!p, !p)>
  llvm.store %pair, %slot : !llvm.struct<(!p, !p)>, !p
  return
}

func.func private @boxed_twice(%value: i64) -> !p {
  %record = gc.alloc @Record : !p
  %box = gc.alloc @Box : !p
  gc.store %value, %box field @Box[0] : i64, !p
  gc.store %box, %record field @Record[1] : !p, !p
  return %record : !p
}

func.func @copy(%old: !p, %value: i64) {
  %record = call @boxed_twice(%value) : (i64) -> !p
  %from = llvm.getelementptr %record[16] : (!p) -> !p, i8
  %to = llvm.getelementptr %old[16] : (!p) -> !p, i8
  %bytes = llvm.mlir.constant(16 : i64) : i64
  "llvm.intr.memmove"(%to, %from, %bytes) <{isVolatile = false}> : (!p, !p, i64) -> ()
  return
}

func.func @atomic_copy(%old: !p, %value: i64) {
  %record = call @boxed_twice(%value) : (i64) -> !p
  %from = llvm.getelementptr %record[16] : (!p) -> !p, i8
  %to = llvm.getelementptr %old[16] : (!p) -> !p, i8
  %bytes = llvm.mlir.constant(16 : i64) : i64
  %size = llvm.mlir.constant(8 : i32) : i32
  llvm.call @llvm.memcpy.element.unordered.atomic.p1.p1.i64(%to, %from, %bytes, %size)
    : (!p, !p, i64, i32) -> ()
  return
}

func.func @cast(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  %plain = llvm.addrspacecast %old : !p to !llvm.ptr
  %slot = llvm.getelementptr %plain[16] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %young, %slot : !p, !llvm.ptr
  return
}

func.func @merge(%old: !p, %value: i64) {
  %young = call @box(%value) : (i64) -> !p
  %is_null = gc.is_null %young : !p
  %right = llvm.getelementptr %old[16] : (!p) -> !p, i8
  %wrong = llvm.getelementptr %young[8] : (!p) -> !p, i8
  %slot = arith.select %is_null, %wrong, %right : !p
  llvm.store %young, %slot : !p, !p
  return
}

// Tries twice, since one collection in many is a full one, which needs no barrier.
func.func private @try(%write: !write, %value: i64) {
  %zero = arith.constant 0 : i64
  %two = arith.constant 2 : i64
  %sum = affine.for %turn = 0 to 2 iter_args(%before = %zero) -> i64 {
    %old = gc.alloc @Holder[%two] : !p
    func.call @gc_mlir_collect() : () -> ()
    func.call_indirect %write(%old, %value) : !write
    gc.poll
    %other = gc.alloc @Box : !p
    gc.keep_alive %other : !p
    %young = gc.load %old element @Holder[%zero] : !p -> !p
    %found = gc.load %young field @Box[0] : !p -> i64
    %after = arith.addi %before, %found : i64
    affine.yield %after : i64
  }
  call @print(%sum) : (i64) -> ()
  return
}

func.func @main() -> i32 {
  // CHECK: 2
  %field = constant @field : !write
  %c1 = arith.constant 1 : i64
  call @try(%field, %c1) : (!write, i64) -> ()
  // CHECK-NEXT: 4
  %element = constant @element : !write
  %c2 = arith.constant 2 : i64
  call @try(%element, %c2) : (!write, i64) -> ()
  // CHECK-NEXT: 6
  %raw = constant @raw : !write
  %c3 = arith.constant 3 : i64
  call @try(%raw, %c3) : (!write, i64) -> ()
  // CHECK-NEXT: 8
  %exchange = constant @exchange : !write
  %c4 = arith.constant 4 : i64
  call @try(%exchange, %c4) : (!write, i64) -> ()
  // CHECK-NEXT: 10
  %compared = constant @compare : !write
  %c5 = arith.constant 5 : i64
  call @try(%compared, %c5) : (!write, i64) -> ()
  // CHECK-NEXT: 12
  %aggregate = constant @aggregate : !write
  %c6 = arith.constant 6 : i64
  call @try(%aggregate, %c6) : (!write, i64) -> ()
  // CHECK-NEXT: 14
  %copy = constant @copy : !write
  %c7 = arith.constant 7 : i64
  call @try(%copy, %c7) : (!write, i64) -> ()
  // CHECK-NEXT: 16
  %atomic_copy = constant @atomic_copy : !write
  %c8 = arith.constant 8 : i64
  call @try(%atomic_copy, %c8) : (!write, i64) -> ()
  // CHECK-NEXT: 18
  %casts = constant @cast : !write
  %c9 = arith.constant 9 : i64
  call @try(%casts, %c9) : (!write, i64) -> ()
  // CHECK-NEXT: 20
  %merge = constant @merge : !write
  %c10 = arith.constant 10 : i64
  call @try(%merge, %c10) : (!write, i64) -> ()
  %success = arith.constant 0 : i32
  return %success : i32
}
