// A collector of one's own, on the runtime's root interface. Its poll, its allocation and its barrier
// are written here, and inlined. Each poll collects.
//
// RUN: cc -c -Wall -Werror -Iruntime/include %S/inputs/collector.c -o %t.collector.o
// RUN: native %s %t.collector.o tests/native/inputs/print.c | FileCheck %s --match-full-lines
// RUN: gc-mlir build -c %s -o %t.o && llvm-nm %t.o | status 1 grep -e gc_mlir_ -e 'my_'
//
// The sum through an interior pointer, the element behind a global root, the stores that the barrier
// saw, and whether objects have moved more than 50 times.
// CHECK:      1225
// CHECK-NEXT: 49
// CHECK-NEXT: 50
// CHECK-NEXT: 1

module attributes {gc.strategy = "mine"} {
  gc.strategy @mine extends "gc-mlir" {
    poll = @my_poll, allocate = @my_allocate, write_barrier = @my_barrier}

  llvm.mlir.global external @cursor() : !llvm.ptr
  llvm.mlir.global external @limit() : !llvm.ptr
  llvm.func @make_room(i64) attributes {passthrough = ["cold"]}

  llvm.func internal @my_allocate(%size: i64, %layout: !llvm.ptr) -> !llvm.ptr<1> {
    %cursor = llvm.mlir.addressof @cursor : !llvm.ptr
    %limit = llvm.mlir.addressof @limit : !llvm.ptr
    %free = llvm.load %cursor : !llvm.ptr -> i64
    %end = llvm.load %limit : !llvm.ptr -> i64
    %room = llvm.sub %end, %free : i64
    %fits = llvm.icmp "ule" %size, %room : i64
    llvm.cond_br %fits, ^bump, ^collect
  ^collect:
    llvm.call @make_room(%size) : (i64) -> ()
    llvm.br ^bump
  ^bump:
    %start = llvm.load %cursor : !llvm.ptr -> !llvm.ptr
    %next = llvm.getelementptr %start[%size] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    llvm.store %next, %cursor : !llvm.ptr, !llvm.ptr
    %object = llvm.addrspacecast %start : !llvm.ptr to !llvm.ptr<1>
    llvm.return %object : !llvm.ptr<1>
  }

  llvm.func @collect()
  llvm.func internal @my_poll() {
    llvm.call @collect() : () -> ()
    llvm.return
  }

  llvm.mlir.global internal @stores(0 : i64) : i64
  llvm.func internal @my_barrier(%object: !llvm.ptr<1>, %slot: !llvm.ptr<1>, %value: !llvm.ptr<1>) {
    llvm.store %value, %slot : !llvm.ptr<1>, !llvm.ptr<1>
    %stores = llvm.mlir.addressof @stores : !llvm.ptr
    %one = llvm.mlir.constant(1 : i64) : i64
    %before = llvm.atomicrmw add %stores, %one monotonic : !llvm.ptr, i64
    llvm.return
  }

  gc.layout @Box fields(i64)
  gc.layout @Boxes fields() elements(!gc.ref)
  gc.layout @Bytes fields() elements(i8)
  gc.global private @last : !gc.ref
  llvm.mlir.global external @collections() : i64
  func.func private @print(i64)

  func.func @main() {
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %word = arith.constant 8 : i64
    %count = arith.constant 50 : i64
    %large = arith.constant 40000 : i64
    %boxes = gc.alloc @Boxes[%count] : !gc.ref
    scf.for %i = %zero to %count step %one : i64 {
      %box = gc.alloc @Box : !gc.ref
      %garbage = gc.alloc @Bytes[%large] : !gc.ref
      gc.keep_alive %garbage : !gc.ref
      gc.store %i, %box field @Box[0] : i64, !gc.ref
      gc.store %box, %boxes element @Boxes[%i] : !gc.ref, !gc.ref
      gc.store_global %box, @last : !gc.ref
    }
    %first = gc.derive %boxes element @Boxes[%zero] : !gc.ref -> !gc.ref
    %sum, %end = scf.for %i = %zero to %count step %one iter_args(%total = %zero, %slot = %first)
        -> (i64, !gc.ref) : i64 {
      gc.poll
      %box = gc.load %slot : !gc.ref -> !gc.ref
      %value = gc.load %box field @Box[0] : !gc.ref -> i64
      %more = arith.addi %total, %value : i64
      %next = gc.derive %slot bytes %word : !gc.ref -> !gc.ref
      scf.yield %more, %next : i64, !gc.ref
    }
    call @print(%sum) : (i64) -> ()
    %last = gc.load_global @last : !gc.ref
    %value = gc.load %last field @Box[0] : !gc.ref -> i64
    call @print(%value) : (i64) -> ()
    %stores = llvm.mlir.addressof @stores : !llvm.ptr
    %seen = llvm.load %stores : !llvm.ptr -> i64
    call @print(%seen) : (i64) -> ()
    %collections = llvm.mlir.addressof @collections : !llvm.ptr
    %moves = llvm.load %collections : !llvm.ptr -> i64
    %many = arith.cmpi sgt, %moves, %count : i64
    %answer = arith.extui %many : i1 to i64
    call @print(%answer) : (i64) -> ()
    return
  }
}
