// Roots are found in several objects and in shared libraries, with no text relocations, whichever
// linker drops what nothing refers to. A function that may be replaced is not taken for a leaf.
//
// RUN: cc -fPIC -c %S/inputs/print.c -o %t.print.o
// RUN: for strategy in gc-mlir statepoint-example; do \
// RUN:   gc-mlir build -c %s --strategy=$strategy -o %t.main.o; \
// RUN:   gc-mlir build -c %S/inputs/library.mlir --strategy=$strategy -o %t.library.o; \
// RUN:   for linker in bfd lld; do \
// RUN:     export CC="cc -fuse-ld=$linker -Wl,-z,text,--gc-sections,--fatal-warnings"; \
// RUN:     $CC -shared %t.library.o -o %t.so; \
// RUN:     for library in %t.library.o %t.so; do \
// RUN:       CC="$CC -pie" GC_MLIR_STRESS=1 gc-mlir run %t.main.o $library %t.print.o \
// RUN:         | FileCheck %s --match-full-lines; \
// RUN:     done; \
// RUN:   done; \
// RUN: done

gc.layout @Box fields(i64)
func.func private @print(i64)
func.func private @gc_mlir_collect()
func.func private @read_after_the_hook(!gc.ref) -> i64

// It replaces the library's, which does nothing.
llvm.func @hook() {
  func.call @gc_mlir_collect() : () -> ()
  %mark = llvm.mlir.constant(1 : i64) : i64
  func.call @print(%mark) : (i64) -> ()
  llvm.return
}

func.func @main() {
  %five = arith.constant 5 : i64
  %box = gc.alloc @Box : !gc.ref
  gc.store %five, %box field @Box[0] : i64, !gc.ref
  // CHECK: 1
  %there = call @read_after_the_hook(%box) : (!gc.ref) -> i64
  %here = gc.load %box field @Box[0] : !gc.ref -> i64
  // CHECK-COUNT-2: 5
  call @print(%there) : (i64) -> ()
  call @print(%here) : (i64) -> ()
  return
}
