// The stress mode earns its keep: with one relocate bypassed, the program still passes a normal
// run, and fails under stress. The same steps without that edit pass both.
//
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --emit=llvm -o %t.whole.ll
// RUN: sed -E '/^define i64 @read_later/,/^}/ s/= call ptr addrspace\(1\) @llvm.experimental.gc.relocate.*/= getelementptr i8, ptr addrspace(1) %0, i64 0/' \
// RUN:   %t.whole.ll > %t.dropped.ll
// RUN: status 1 cmp -s %t.whole.ll %t.dropped.ll
// RUN: for name in whole dropped; do \
// RUN:   llc -relocation-model=pic -filetype=obj %t.$name.ll -o %t.$name.o; \
// RUN:   gc-mlir build %t.$name.o -o %t.$name; \
// RUN: done
// RUN: %t.whole
// RUN: GC_MLIR_STRESS=1 %t.whole
// RUN: %t.dropped
// RUN: ! GC_MLIR_STRESS=1 %t.dropped

gc.layout @Box fields(i64)

func.func @read_later(%box: !gc.ref) -> i64 {
  gc.poll
  %value = gc.load %box field @Box[0] : !gc.ref -> i64
  return %value : i64
}

func.func @main() -> i32 {
  %written = arith.constant 42 : i64
  %box = gc.alloc @Box : !gc.ref
  gc.store %written, %box field @Box[0] : i64, !gc.ref
  %read = call @read_later(%box) : (!gc.ref) -> i64
  %wrong = arith.cmpi ne, %read, %written : i64
  %status = arith.extui %wrong : i1 to i32
  return %status : i32
}
