// Threads that share objects while the collector moves them. Three workers push onto one list. A
// spinner never allocates, so only its polls stop it. A reader is blocked in a native call all the
// while, with its buffer pinned, and holds up nothing.
//
//   gc-mlir run examples/threads.mlir [--collector=mmtk]

gc.layout @Cell fields(i64, !gc.ref) // value, next
gc.layout @List fields(!gc.ref)      // first cell
gc.layout @Bytes elements(i8)
gc.global private @list : !gc.ref

!body = (!gc.ref) -> !gc.ref
func.func private @gc_mlir_spawn(!body, !gc.ref) -> !llvm.ptr
func.func private @gc_mlir_join(!llvm.ptr) -> !gc.ref
func.func private @gc_mlir_collect()

// Whatever may block is a native call.
func.func private @pthread_mutex_lock(!llvm.ptr) -> i32 attributes {gc.native}
func.func private @pthread_mutex_unlock(!llvm.ptr) -> i32 attributes {gc.leaf}
func.func private @read(i32, !gc.ref, i64) -> i64 attributes {gc.native}
func.func private @write(i32, !llvm.ptr, i64) -> i64 attributes {gc.native}
func.func private @pipe(!llvm.ptr) -> i32 attributes {gc.leaf}
llvm.func @printf(!llvm.ptr, ...) -> i32

llvm.mlir.global internal @mutex(dense<0> : tensor<5xi64>) : !llvm.array<5 x i64>
llvm.mlir.global internal @ends(dense<0> : tensor<2xi32>) : !llvm.array<2 x i32>
llvm.mlir.global internal @finished(0 : i32) : i32

func.func private @cell(%value: i64) -> !gc.ref {
  %cell = gc.alloc @Cell : !gc.ref
  gc.store %value, %cell field @Cell[0] : i64, !gc.ref
  return %cell : !gc.ref
}

// Pushes 400 numbers, from the one in `%first` on, and makes garbage in between.
func.func private @work(%first: !gc.ref) -> !gc.ref {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = arith.constant 400 : i64
  %waste = arith.constant 120000 : i64
  %mutex = llvm.mlir.addressof @mutex : !llvm.ptr
  scf.for %index = %zero to %count step %one : i64 {
    %garbage = gc.alloc @Bytes[%waste] : !gc.ref
    gc.keep_alive %garbage : !gc.ref
    %start = gc.load %first field @Cell[0] : !gc.ref -> i64
    %value = arith.addi %start, %index : i64
    %cell = func.call @cell(%value) : (i64) -> !gc.ref
    func.call @pthread_mutex_lock(%mutex) : (!llvm.ptr) -> i32
    %list = gc.load_global @list : !gc.ref
    %rest = gc.load %list field @List[0] : !gc.ref -> !gc.ref
    gc.store %rest, %cell field @Cell[1] : !gc.ref, !gc.ref
    gc.store %cell, %list field @List[0] : !gc.ref, !gc.ref
    func.call @pthread_mutex_unlock(%mutex) : (!llvm.ptr) -> i32
  }
  return %first : !gc.ref
}

// Reads its cell again and again until the workers have finished, and stores the most that it saw.
func.func private @spin(%cell: !gc.ref) -> !gc.ref {
  %zero = arith.constant 0 : i64
  %no = arith.constant 0 : i32
  %flag = llvm.mlir.addressof @finished : !llvm.ptr
  cf.br ^again(%zero : i64)
^again(%before: i64):
  %value = gc.load %cell field @Cell[0] : !gc.ref -> i64
  %most = arith.maxui %before, %value : i64
  %finished = llvm.load %flag atomic acquire {alignment = 4} : !llvm.ptr -> i32
  %goes_on = arith.cmpi eq, %finished, %no : i32
  cf.cond_br %goes_on, ^again(%most : i64), ^done
^done:
  gc.store %most, %cell field @Cell[0] : i64, !gc.ref
  return %cell : !gc.ref
}

// Has the kernel fill an array from the pipe.
func.func private @receive(%buffer: !gc.ref) -> !gc.ref {
  %zero = arith.constant 0 : i64
  %ends = llvm.mlir.addressof @ends : !llvm.ptr
  %end = llvm.load %ends : !llvm.ptr -> i32
  %length = gc.length %buffer as @Bytes : !gc.ref
  %bytes = gc.derive %buffer element @Bytes[%zero] : !gc.ref -> !gc.ref
  call @read(%end, %bytes, %length) : (i32, !gc.ref, i64) -> i64
  return %buffer : !gc.ref
}

func.func private @start_worker(%first: i64) -> !llvm.ptr {
  %work = constant @work : !body
  %cell = call @cell(%first) : (i64) -> !gc.ref
  %thread = call @gc_mlir_spawn(%work, %cell) : (!body, !gc.ref) -> !llvm.ptr
  return %thread : !llvm.ptr
}

func.func private @run_workers() {
  %first = arith.constant 1 : i64
  %second = arith.constant 401 : i64
  %third = arith.constant 801 : i64
  %a = call @start_worker(%first) : (i64) -> !llvm.ptr
  %b = call @start_worker(%second) : (i64) -> !llvm.ptr
  %c = call @start_worker(%third) : (i64) -> !llvm.ptr
  call @gc_mlir_join(%a) : (!llvm.ptr) -> !gc.ref
  call @gc_mlir_join(%b) : (!llvm.ptr) -> !gc.ref
  call @gc_mlir_join(%c) : (!llvm.ptr) -> !gc.ref
  return
}

func.func private @sum(%list: !gc.ref) -> i64 {
  %zero = arith.constant 0 : i64
  %first = gc.load %list field @List[0] : !gc.ref -> !gc.ref
  cf.br ^test(%first, %zero : !gc.ref, i64)
^test(%cell: !gc.ref, %sum: i64):
  %at_end = gc.is_null %cell : !gc.ref
  cf.cond_br %at_end, ^done, ^add
^add:
  %value = gc.load %cell field @Cell[0] : !gc.ref -> i64
  %next = gc.load %cell field @Cell[1] : !gc.ref -> !gc.ref
  %more = arith.addi %sum, %value : i64
  cf.br ^test(%next, %more : !gc.ref, i64)
^done:
  return %sum : i64
}

llvm.mlir.global private constant @greeting("hello\00")
llvm.mlir.global private constant @format(
  "the workers' numbers add up to %ld\0Athe spinner saw %ld\0Athe reader got %s\0A\00")

func.func @main() {
  %zero = arith.constant 0 : i64
  %length = arith.constant 6 : i64
  %answer = arith.constant 42 : i64
  %yes = arith.constant 1 : i32
  %list = gc.alloc @List : !gc.ref
  gc.store_global %list, @list : !gc.ref

  %ends = llvm.mlir.addressof @ends : !llvm.ptr
  call @pipe(%ends) : (!llvm.ptr) -> i32
  %receive = constant @receive : !body
  %buffer = gc.alloc @Bytes[%length] : !gc.ref
  %reader = call @gc_mlir_spawn(%receive, %buffer) : (!body, !gc.ref) -> !llvm.ptr
  %spin = constant @spin : !body
  %cell = call @cell(%answer) : (i64) -> !gc.ref
  %spinner = call @gc_mlir_spawn(%spin, %cell) : (!body, !gc.ref) -> !llvm.ptr

  call @run_workers() : () -> ()
  call @gc_mlir_collect() : () -> ()

  %flag = llvm.mlir.addressof @finished : !llvm.ptr
  llvm.store %yes, %flag atomic release {alignment = 4} : i32, !llvm.ptr
  %spun = call @gc_mlir_join(%spinner) : (!llvm.ptr) -> !gc.ref
  %second_end = llvm.getelementptr %ends[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %end = llvm.load %second_end : !llvm.ptr -> i32
  %greeting = llvm.mlir.addressof @greeting : !llvm.ptr
  call @write(%end, %greeting, %length) : (i32, !llvm.ptr, i64) -> i64
  %received = call @gc_mlir_join(%reader) : (!llvm.ptr) -> !gc.ref

  %sum = call @sum(%list) : (!gc.ref) -> i64
  %seen = gc.load %spun field @Cell[0] : !gc.ref -> i64
  %text = gc.derive %received element @Bytes[%zero] : !gc.ref -> !llvm.ptr<1>
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %sum, %seen, %text) vararg(!llvm.func<i32 (ptr, ...)>)
    : (!llvm.ptr, i64, i64, !llvm.ptr<1>) -> i32
  return
}
