// A call that is marked gc.tail takes no stack: between signatures, through a value, with several
// results, and under tailcc with arguments on the stack.
//
// RUN: gc-mlir-opt %s --inline --remove-dead-values --sccp --canonicalize -o %t.mlir
// RUN: for file in %s %t.mlir; do for level in 0 2; do \
// RUN:   gc-mlir build $file %S/inputs/print.c -O$level -o %t; \
// RUN:   (ulimit -S -s 256; %t) | paste -s | grep -x '1000000.7.1000000'; \
// RUN: done; done

gc.layout @Box fields(const i64)
func.func private @print(i64)

func.func private @add_one(%box: !gc.ref) -> !gc.ref {
  %one = arith.constant 1 : i64
  %number = gc.load %box field @Box[0] : !gc.ref -> i64
  %next = arith.addi %number, %one : i64
  %new = gc.new @Box(%next) : (i64) -> !gc.ref
  return %new : !gc.ref
}

func.func private @is_done(%box: !gc.ref) -> i1 {
  %end = arith.constant 1000000 : i64
  %number = gc.load %box field @Box[0] : !gc.ref -> i64
  %is_done = arith.cmpi eq, %number, %end : i64
  return %is_done : i1
}

func.func private @ping(%box: !gc.ref) -> (!gc.ref, i64) {
  %seven = arith.constant 7 : i64
  %is_done = call @is_done(%box) : (!gc.ref) -> i1
  cf.cond_br %is_done, ^done, ^more
^done:
  return %box, %seven : !gc.ref, i64
^more:
  %self = constant @ping : (!gc.ref) -> (!gc.ref, i64)
  %half = arith.constant 0.5 : f64
  %all:2 = call @pong(%half, %self, %box) {gc.tail}
    : (f64, (!gc.ref) -> (!gc.ref, i64), !gc.ref) -> (!gc.ref, i64)
  return %all#0, %all#1 : !gc.ref, i64
}

func.func private @pong(%unused: f64, %next: (!gc.ref) -> (!gc.ref, i64), %box: !gc.ref) -> (!gc.ref, i64) {
  %new = call @add_one(%box) : (!gc.ref) -> !gc.ref
  %all:2 = call_indirect %next(%new) {gc.tail} : (!gc.ref) -> (!gc.ref, i64)
  return %all#0, %all#1 : !gc.ref, i64
}

func.func private @narrow(%box: !gc.ref) -> !gc.ref attributes {CConv = #llvm.cconv<tailcc>} {
  %is_done = call @is_done(%box) : (!gc.ref) -> i1
  cf.cond_br %is_done, ^done, ^more
^done:
  return %box : !gc.ref
^more:
  %n = gc.null : !gc.ref
  %last = call @wide(%n, %n, %n, %n, %n, %n, %n, %box) {gc.tail}
    : (!gc.ref, !gc.ref, !gc.ref, !gc.ref, !gc.ref, !gc.ref, !gc.ref, !gc.ref) -> !gc.ref
  return %last : !gc.ref
}

func.func @wide(%a: !gc.ref, %b: !gc.ref, %c: !gc.ref, %d: !gc.ref, %e: !gc.ref, %f: !gc.ref, %g: !gc.ref,
    %box: !gc.ref) -> !gc.ref attributes {CConv = #llvm.cconv<tailcc>} {
  %new = call @add_one(%box) : (!gc.ref) -> !gc.ref
  %last = call @narrow(%new) {gc.tail} : (!gc.ref) -> !gc.ref
  return %last : !gc.ref
}

func.func @main() {
  %zero = arith.constant 0 : i64
  %start = gc.new @Box(%zero) : (i64) -> !gc.ref
  %first, %seven = call @ping(%start) : (!gc.ref) -> (!gc.ref, i64)
  %second = call @narrow(%start) : (!gc.ref) -> !gc.ref
  %x = gc.load %first field @Box[0] : !gc.ref -> i64
  %y = gc.load %second field @Box[0] : !gc.ref -> i64
  call @print(%x) : (i64) -> ()
  call @print(%seven) : (i64) -> ()
  call @print(%y) : (i64) -> ()
  return
}
