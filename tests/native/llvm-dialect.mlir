// Code in the LLVM dialect needs no change: `!llvm.ptr<1>` is a reference. Only the allocation is
// written with the gc dialect.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines
// RUN: native %s %S/inputs/print.c --strategy=gc-mlir | FileCheck %s --match-full-lines
// CHECK: 1275

gc.layout @Cell fields(i64, !llvm.ptr<1>)
!cell = !llvm.struct<(ptr, i64, ptr<1>)>
llvm.func @print(i64)

llvm.func @count_down(%count: i64) -> !llvm.ptr<1>
    attributes {garbageCollector = "statepoint-example"} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %done = llvm.icmp "eq" %count, %zero : i64
  llvm.cond_br %done, ^end, ^more
^end:
  %null = llvm.mlir.zero : !llvm.ptr<1>
  llvm.return %null : !llvm.ptr<1>
^more:
  %cell = gc.alloc @Cell : !llvm.ptr<1>
  %value = llvm.getelementptr %cell[0, 1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, !cell
  %link = llvm.getelementptr %cell[0, 2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, !cell
  %less = llvm.sub %count, %one : i64
  %rest = llvm.call @count_down(%less) : (i64) -> !llvm.ptr<1>
  llvm.store %count, %value : i64, !llvm.ptr<1>
  llvm.store %rest, %link : !llvm.ptr<1>, !llvm.ptr<1>
  llvm.return %cell : !llvm.ptr<1>
}

llvm.func @main() -> i32 attributes {garbageCollector = "statepoint-example"} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %count = llvm.mlir.constant(50 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %list = llvm.call @count_down(%count) : (i64) -> !llvm.ptr<1>
  llvm.br ^walk(%list, %zero : !llvm.ptr<1>, i64)
^walk(%cell: !llvm.ptr<1>, %sum: i64):
  %slot = llvm.getelementptr %cell[0, 1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, !cell
  %link = llvm.getelementptr %cell[0, 2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, !cell
  %value = llvm.load %slot : !llvm.ptr<1> -> i64
  %next = llvm.load %link : !llvm.ptr<1> -> !llvm.ptr<1>
  %more = llvm.add %sum, %value : i64
  %last = llvm.icmp "eq" %next, %null : !llvm.ptr<1>
  llvm.cond_br %last, ^done, ^walk(%next, %more : !llvm.ptr<1>, i64)
^done:
  llvm.call @print(%more) : (i64) -> ()
  %success = llvm.mlir.constant(0 : i32) : i32
  llvm.return %success : i32
}
