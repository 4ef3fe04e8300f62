// A private function is its module's own: it neither clashes with another module's, nor replaces
// the C library's. The second module is this one, with @main renamed.
//
// RUN: sed 's/^func.func @main/func.func @other/' %s > %t.other.mlir
// RUN: native %s %t.other.mlir

gc.layout @Box fields(i64)

func.func private @write() -> !gc.ref attributes {no_inline} {
  %box = gc.alloc @Box : !gc.ref
  return %box : !gc.ref
}

func.func @main() {
  %box = call @write() : () -> !gc.ref
  return
}
