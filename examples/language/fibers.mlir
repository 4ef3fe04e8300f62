// Many generators, each a fiber whose frame alone holds its state. The argument says how many.

!Box = !gc.ref<@Box>

gc.layout @Box fields(const i64)
gc.layout @Task fields(const !llvm.ptr, const !Box) // the fiber to yield to, and a first number
gc.layout @Fibers elements(!llvm.ptr)

func.func private @gc_mlir_new_fiber((!gc.ref) -> !gc.ref, i64) -> !llvm.ptr
func.func private @gc_mlir_switch(!llvm.ptr, !gc.ref) -> !gc.ref
func.func private @gc_mlir_current_fiber() -> !llvm.ptr
func.func private @gc_mlir_fiber_has_ended(!llvm.ptr) -> i32
func.func private @gc_mlir_drop_fiber(!llvm.ptr)
func.func private @gc_mlir_collect()

func.func private @add(%left: !gc.ref, %right: !gc.ref) -> !gc.ref {
  %a = gc.load %left field @Box[0] : !gc.ref -> i64
  %b = gc.load %right field @Box[0] : !gc.ref -> i64
  %sum = arith.addi %a, %b : i64
  %box = gc.new @Box(%sum) : (i64) -> !gc.ref
  return %box : !gc.ref
}

// Yields its number, then that plus what it is sent, and returns its number again.
func.func private @generate(%task: !gc.ref) -> !gc.ref {
  %consumer = gc.load %task field @Task[0] : !gc.ref -> !llvm.ptr
  %first = gc.load %task field @Task[1] : !gc.ref -> !gc.ref
  %sent = call @gc_mlir_switch(%consumer, %first) : (!llvm.ptr, !gc.ref) -> !gc.ref
  %second = call @add(%first, %sent) : (!gc.ref, !gc.ref) -> !gc.ref
  call @gc_mlir_switch(%consumer, %second) : (!llvm.ptr, !gc.ref) -> !gc.ref
  return %first : !gc.ref
}

func.func private @expect(%fiber: !llvm.ptr, %sent: !gc.ref, %expected: i64, %ends: i32) {
  %box = call @gc_mlir_switch(%fiber, %sent) : (!llvm.ptr, !gc.ref) -> !gc.ref
  %number = gc.load %box field @Box[0] : !gc.ref -> i64
  %is_right = arith.cmpi eq, %number, %expected : i64
  cf.assert %is_right, "a fiber has lost its state"
  %has_ended = call @gc_mlir_fiber_has_ended(%fiber) : (!llvm.ptr) -> i32
  %is_in_step = arith.cmpi eq, %has_ended, %ends : i32
  cf.assert %is_in_step, "a fiber has ended at the wrong time"
  return
}

func.func private @run(%count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %two = arith.constant 2 : i64
  %goes_on = arith.constant 0 : i32
  %ends = arith.constant 1 : i32
  %self = call @gc_mlir_current_fiber() : () -> !llvm.ptr
  %body = constant @generate : (!gc.ref) -> !gc.ref
  %fibers = gc.alloc @Fibers[%count] : !gc.ref
  scf.for %at = %zero to %count step %one : i64 {
    %fiber = func.call @gc_mlir_new_fiber(%body, %zero) : ((!gc.ref) -> !gc.ref, i64) -> !llvm.ptr
    gc.store %fiber, %fibers element @Fibers[%at] : !llvm.ptr, !gc.ref
    %first = gc.new @Box(%at) : (i64) -> !Box
    %task = gc.new @Task(%self, %first) : (!llvm.ptr, !Box) -> !gc.ref
    func.call @expect(%fiber, %task, %at, %goes_on) : (!llvm.ptr, !gc.ref, i64, i32) -> ()
  }
  call @gc_mlir_collect() : () -> ()
  scf.for %at = %zero to %count step %one : i64 {
    %fiber = gc.load %fibers element @Fibers[%at] : !gc.ref -> !llvm.ptr
    %sent = gc.new @Box(%count) : (i64) -> !gc.ref
    %expected = arith.addi %at, %count : i64
    func.call @expect(%fiber, %sent, %expected, %goes_on) : (!llvm.ptr, !gc.ref, i64, i32) -> ()
  }
  call @gc_mlir_collect() : () -> ()
  // Every other one runs to its end. The rest are dropped as they are.
  %null = gc.null : !gc.ref
  scf.for %at = %zero to %count step %two : i64 {
    %fiber = gc.load %fibers element @Fibers[%at] : !gc.ref -> !llvm.ptr
    func.call @expect(%fiber, %null, %at, %ends) : (!llvm.ptr, !gc.ref, i64, i32) -> ()
  }
  scf.for %at = %zero to %count step %one : i64 {
    %fiber = gc.load %fibers element @Fibers[%at] : !gc.ref -> !llvm.ptr
    func.call @gc_mlir_drop_fiber(%fiber) : (!llvm.ptr) -> ()
  }
  call @gc_mlir_collect() : () -> ()
  return
}

llvm.mlir.global private constant @format("%ld fibers\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @atol(!llvm.ptr) -> i64

func.func @main(%argc: i32, %argv: !llvm.ptr) {
  %one = arith.constant 1 : i32
  %has_argument = arith.cmpi sgt, %argc, %one : i32
  %count = scf.if %has_argument -> i64 {
    %slot = llvm.getelementptr %argv[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %text = llvm.load %slot : !llvm.ptr -> !llvm.ptr
    %given = llvm.call @atol(%text) : (!llvm.ptr) -> i64
    scf.yield %given : i64
  } else {
    %default = arith.constant 100 : i64
    scf.yield %default : i64
  }
  call @run(%count) : (i64) -> ()
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %count) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}
