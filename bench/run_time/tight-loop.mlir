// One thread is in a tight counted loop, while the other asks for 2,000 collections. It sleeps
// between them, so that the loop is running again, and each has to stop it by a poll.

gc.layout @Words elements(i64)

!body = (!gc.ref) -> !gc.ref
func.func private @gc_mlir_spawn(!body, !gc.ref) -> !llvm.ptr
func.func private @gc_mlir_join(!llvm.ptr) -> !gc.ref
func.func private @gc_mlir_collect()
func.func private @usleep(i32) -> i32 attributes {gc.native}
llvm.mlir.global internal @finished(0 : i32) : i32

func.func private @spin(%words: !gc.ref) -> !gc.ref {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %last = arith.constant 1023 : i64
  %trips = arith.constant 100000000 : i64
  %no = arith.constant 0 : i32
  %flag = llvm.mlir.addressof @finished : !llvm.ptr
  cf.br ^again
^again:
  %hash = scf.for %trip = %zero to %trips step %one iter_args(%before = %zero) -> i64 : i64 {
    %index = arith.andi %trip, %last : i64
    %word = gc.load %words element @Words[%index] : !gc.ref -> i64
    %scaled = arith.muli %before, %last : i64
    %after = arith.xori %scaled, %word : i64
    scf.yield %after : i64
  }
  gc.store %hash, %words element @Words[%zero] : i64, !gc.ref
  %finished = llvm.load %flag atomic acquire {alignment = 4} : !llvm.ptr -> i32
  %goes_on = arith.cmpi eq, %finished, %no : i32
  cf.cond_br %goes_on, ^again, ^done
^done:
  return %words : !gc.ref
}

func.func @main() {
  %length = arith.constant 1024 : i64
  %microseconds = arith.constant 200 : i32
  %yes = arith.constant 1 : i32
  %words = gc.alloc @Words[%length] : !gc.ref
  %spin = constant @spin : !body
  %spinner = call @gc_mlir_spawn(%spin, %words) : (!body, !gc.ref) -> !llvm.ptr
  affine.for %turn = 0 to 2000 {
    func.call @usleep(%microseconds) : (i32) -> i32
    func.call @gc_mlir_collect() : () -> ()
  }
  %flag = llvm.mlir.addressof @finished : !llvm.ptr
  llvm.store %yes, %flag atomic release {alignment = 4} : i32, !llvm.ptr
  call @gc_mlir_join(%spinner) : (!llvm.ptr) -> !gc.ref
  return
}
