// An address is followed through other types, aggregates, regions and stack slots. What is only
// computed from one is left alone, unless a reference is made of it.
//
// The bundled runtime can pin, so there all of these are right.
// RUN: gc-mlir-opt %s --split-input-file --gc-rewrite --gc-verify -o /dev/null 2>&1 | count 0
//
// RUN: sed '/^func.func @/s/ {$/ attributes {gc.strategy = "statepoint-example"} {/' %s > %t.mlir
// RUN: status 1 gc-mlir-opt %t.mlir --split-input-file --gc-rewrite --gc-verify -o /dev/null 2>&1 \
// RUN:   | grep -v '// [C]HECK' | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

func.func private @work()

func.func @wider(%object: !gc.ref) -> i64 {
  %address = gc.address %object : !gc.ref
  %wide = arith.extui %address : i64 to i128
  call @work() : () -> ()
  %narrow = arith.trunci %wide : i128 to i64
  // CHECK: error: this uses an address that has crossed a safepoint
  return %narrow : i64
}

// -----

func.func private @work()

func.func @compressed(%object: !gc.ref) -> !gc.ref {
  %eight = arith.constant 8 : i64
  %address = gc.address %object : !gc.ref
  %words = arith.divui %address, %eight : i64
  %short = arith.trunci %words : i64 to i32
  call @work() : () -> ()
  %long = arith.extui %short : i32 to i64
  %bytes = arith.muli %long, %eight : i64
  // CHECK: error: this uses an address that has crossed a safepoint
  %back = gc.from_address %bytes : !gc.ref
  return %back : !gc.ref
}

// -----

func.func private @work()

func.func @member(%object: !gc.ref, %pair: !llvm.struct<(i64, i64)>) -> i64 {
  %address = gc.address %object : !gc.ref
  %filled = llvm.insertvalue %address, %pair[1] : !llvm.struct<(i64, i64)>
  call @work() : () -> ()
  %taken = llvm.extractvalue %filled[1] : !llvm.struct<(i64, i64)>
  // CHECK: error: this uses an address that has crossed a safepoint
  return %taken : i64
}

// -----

func.func private @work()

func.func @yielded(%object: !gc.ref, %choice: i1, %other: i64) -> i64 {
  %address = gc.address %object : !gc.ref
  call @work() : () -> ()
  %either = scf.if %choice -> i64 {
    scf.yield %address : i64
  } else {
    scf.yield %other : i64
  }
  // CHECK: error: this uses an address that has crossed a safepoint
  return %either : i64
}

// -----

func.func private @work()

func.func @stored(%object: !gc.ref) -> !gc.ref {
  %one = arith.constant 1 : i64
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %address = gc.address %object : !gc.ref
  llvm.store %address, %slot : i64, !llvm.ptr
  call @work() : () -> ()
  // CHECK: error: this may read a stale reference from a stack slot
  %loaded = llvm.load %slot : !llvm.ptr -> i64
  %back = gc.from_address %loaded : !gc.ref
  return %back : !gc.ref
}

// -----

func.func private @work()
func.func private @fill(!llvm.ptr)

func.func @filled_by_a_callee() -> !llvm.ptr<1> {
  %eight = arith.constant 8 : i64
  // CHECK: error: this slot goes into the stack map as a Direct location
  %bytes = llvm.alloca %eight x i8 : (i64) -> !llvm.ptr
  call @fill(%bytes) : (!llvm.ptr) -> ()
  call @work() : () -> ()
  %later = llvm.load %bytes : !llvm.ptr -> !llvm.ptr<1>
  gc.keep_alive %later : !llvm.ptr<1>
  return %later : !llvm.ptr<1>
}

// -----

func.func private @work()

// None of these is a fault.
func.func @harmless(%object: !gc.ref, %table: !gc.ref, %pair: !llvm.struct<(i64, i64)>) -> (i64, i64, i64, !gc.ref) {
  %one = arith.constant 1 : i64
  %prime = arith.constant 31 : i64
  %address = gc.address %object : !gc.ref
  %hash = arith.muli %address, %prime : i64
  %filled = llvm.insertvalue %address, %pair[1] : !llvm.struct<(i64, i64)>
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  llvm.store %address, %slot : i64, !llvm.ptr
  %inside = gc.derive %object bytes %prime : !gc.ref -> !gc.ref
  %further = gc.address %inside : !gc.ref
  %distance = arith.subi %further, %address : i64
  call @work() : () -> ()
  %bucket = gc.derive %table bytes %hash : !gc.ref -> !gc.ref
  %entry = gc.load %bucket : !gc.ref -> i64
  %other = llvm.extractvalue %filled[0] : !llvm.struct<(i64, i64)>
  %loaded = llvm.load %slot : !llvm.ptr -> i64
  %mixed = arith.muli %loaded, %prime : i64
  %new = gc.address %object : !gc.ref
  %sum = arith.addi %new, %distance : i64
  %start = arith.subi %sum, %prime : i64
  %back = gc.from_address %start : !gc.ref
  return %entry, %other, %mixed, %back : i64, i64, i64, !gc.ref
}
