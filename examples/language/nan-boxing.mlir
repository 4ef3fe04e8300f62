// Doubles and references in one word. A double has 2^49 added to its bits, so that one of the top 15
// is set. A reference has none of those, and says in bits 1 and 2 what it refers to.

module attributes {gc.strategy = "boxing"} {
  gc.strategy @boxing extends "gc-mlir" {number_bits = 0xFFFE000000000000, tag_bits = 6}

  gc.layout @Pair fields(const !gc.tagged, const !gc.tagged) // tag 2
  gc.layout @Cell fields(!gc.tagged) // tag 4

  func.func private @from_double(%number: f64) -> !gc.tagged {
    %offset = arith.constant 0x2000000000000 : i64
    %bits = arith.bitcast %number : f64 to i64
    %shifted = arith.addi %bits, %offset : i64
    %value = gc.pack %shifted -> !gc.tagged
    return %value : !gc.tagged
  }

  func.func private @pair(%head: !gc.tagged, %tail: !gc.tagged) -> !gc.tagged {
    %tag = arith.constant 2 : i64
    %pair = gc.new @Pair(%head, %tail) : (!gc.tagged, !gc.tagged) -> !gc.ref
    %value = gc.pack %tag, %pair : !gc.ref -> !gc.tagged
    return %value : !gc.tagged
  }

  func.func private @cell(%contents: !gc.tagged) -> !gc.tagged {
    %tag = arith.constant 4 : i64
    %cell = gc.new @Cell(%contents) : (!gc.tagged) -> !gc.ref
    %value = gc.pack %tag, %cell : !gc.ref -> !gc.tagged
    return %value : !gc.tagged
  }

  // The sum of all the doubles in a value.
  func.func private @sum(%value: !gc.tagged) -> f64 {
    %bits = gc.unpack %value : !gc.tagged -> i64
    %object = gc.unpack %value : !gc.tagged -> !gc.ref
    cf.switch %bits : i64, [default: ^double, 0: ^null, 2: ^pair, 4: ^cell]
  ^null:
    %zero = arith.constant 0.0 : f64
    return %zero : f64
  ^pair:
    %head = gc.load %object field @Pair[0] : !gc.ref -> !gc.tagged
    %first = call @sum(%head) : (!gc.tagged) -> f64
    %tail = gc.load %object field @Pair[1] : !gc.ref -> !gc.tagged
    %rest = call @sum(%tail) : (!gc.tagged) -> f64
    %both = arith.addf %first, %rest : f64
    return %both : f64
  ^cell:
    %contents = gc.load %object field @Cell[0] : !gc.ref -> !gc.tagged
    %inner = call @sum(%contents) : (!gc.tagged) -> f64
    return %inner : f64
  ^double:
    %offset = arith.constant 0x2000000000000 : i64
    %plain = arith.subi %bits, %offset : i64
    %number = arith.bitcast %plain : i64 to f64
    return %number : f64
  }

  func.func private @gc_mlir_collect()
  llvm.mlir.global private constant @format("%g\0A\00")
  llvm.func @printf(!llvm.ptr, ...) -> i32

  func.func @main() {
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %count = arith.constant 100 : i64
    %half = arith.constant 0.5 : f64
    %empty = gc.null : !gc.tagged
    // The list of cells with 0.5, 1.5, 2.5, and so on.
    %list = scf.for %at = %zero to %count step %one iter_args(%tail = %empty) -> !gc.tagged : i64 {
      %whole = arith.sitofp %at : i64 to f64
      %number = arith.addf %whole, %half : f64
      %boxed = func.call @from_double(%number) : (f64) -> !gc.tagged
      %cell = func.call @cell(%boxed) : (!gc.tagged) -> !gc.tagged
      %longer = func.call @pair(%cell, %tail) : (!gc.tagged, !gc.tagged) -> !gc.tagged
      scf.yield %longer : !gc.tagged
    }

    // A double whose low bits are the address of an object is still a number.
    %first = gc.unpack %list : !gc.tagged -> !gc.ref
    %address = gc.address %first : !gc.ref
    %top = arith.constant 0x4000000000000000 : i64
    %lookalike = arith.ori %address, %top : i64
    %number = gc.pack %lookalike -> !gc.tagged
    %holder = gc.new @Cell(%number) : (!gc.tagged) -> !gc.ref
    call @gc_mlir_collect() : () -> ()
    %held = gc.load %holder field @Cell[0] : !gc.ref -> !gc.tagged
    %bits = gc.unpack %held : !gc.tagged -> i64
    %is_same = arith.cmpi eq, %bits, %lookalike : i64
    cf.assert %is_same, "a collection has changed a double"

    %sum = call @sum(%list) : (!gc.tagged) -> f64
    %expected = arith.constant 5000.0 : f64
    %is_right = arith.cmpf oeq, %sum, %expected : f64
    cf.assert %is_right, "the sum is wrong"
    %format = llvm.mlir.addressof @format : !llvm.ptr
    llvm.call @printf(%format, %sum) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
    return
  }
}
