// Objects in the program's image: strings, a table, a closure, a ring, and one that can be changed.

!Closure = !gc.ref<@Closure>

gc.layout @String elements(const i8)
gc.layout @Numbers elements(const i32)
gc.layout @Table elements(const !gc.ref<@String>)
gc.layout @Closure fields(const (!Closure, i64) -> i64)
gc.layout @Ring fields(const f64, const !gc.ref<@Ring>)
gc.layout @Variable fields(!gc.tagged)
gc.layout @Box fields(const i64)

gc.constant private @hello : @String elements "hello\00"
gc.constant private @world : @String elements "world\00"
gc.constant private @greeting : @Table elements [@hello, @world]
gc.constant private @primes : @Numbers elements array<i32: 2, 3, 5, 7>
gc.constant private @doubling : @Closure fields [@double]
gc.constant private @tick : @Ring fields [1.5, @tock]
gc.constant private @tock : @Ring fields [2.5, @tick]
// 85 is the small integer 42. The field is not const, so it is a root.
gc.constant private @variable : @Variable fields [85]

func.func private @double(%self: !Closure, %number: i64) -> i64 {
  %twice = arith.addi %number, %number : i64
  return %twice : i64
}

func.func private @expect(%found: i64, %expected: i64) {
  %is_right = arith.cmpi eq, %found, %expected : i64
  cf.assert %is_right, "a constant has a wrong number"
  return
}

func.func private @gc_mlir_collect()

llvm.mlir.global private constant @format("%s\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func private @print(%text: !llvm.ptr) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %text) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  return
}

func.func @main() {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %three = arith.constant 3 : i64
  %fourteen = arith.constant 14 : i64
  %answer = arith.constant 42 : i64

  // The last prime, through the closure.
  %primes = gc.reference @primes : !gc.ref<@Numbers>
  %narrow = gc.load %primes element @Numbers[%three] : !gc.ref<@Numbers> -> i32
  %seven = arith.extsi %narrow : i32 to i64
  %closure = gc.reference @doubling : !Closure
  %code = gc.load %closure field @Closure[0] : !Closure -> (!Closure, i64) -> i64
  %doubled = call_indirect %code(%closure, %seven) : (!Closure, i64) -> i64
  call @expect(%doubled, %fourteen) : (i64, i64) -> ()

  // Twice around the ring is where it began.
  %tick = gc.reference @tick : !gc.ref<@Ring>
  %tock = gc.load %tick field @Ring[1] : !gc.ref<@Ring> -> !gc.ref<@Ring>
  %again = gc.load %tock field @Ring[1] : !gc.ref<@Ring> -> !gc.ref<@Ring>
  %is_ring = gc.equal %tick, %again : !gc.ref<@Ring>
  cf.assert %is_ring, "the ring is not closed"
  %time = gc.load %tock field @Ring[0] : !gc.ref<@Ring> -> f64
  %expected = arith.constant 2.5 : f64
  %is_on_time = arith.cmpf oeq, %time, %expected : f64
  cf.assert %is_on_time, "a constant has a wrong float"

  // The variable alone keeps a box alive, and follows it.
  %variable = gc.reference @variable : !gc.ref<@Variable>
  %initial = gc.load %variable field @Variable[0] : !gc.ref<@Variable> -> !gc.tagged
  %number = gc.untag %initial : !gc.tagged
  %box = gc.new @Box(%number) : (i64) -> !gc.ref
  %boxed = gc.bitcast %box : !gc.ref to !gc.tagged
  gc.store %boxed, %variable field @Variable[0] : !gc.tagged, !gc.ref<@Variable>
  call @gc_mlir_collect() : () -> ()
  %other = gc.new @Box(%zero) : (i64) -> !gc.ref
  gc.keep_alive %other : !gc.ref
  %later = gc.load %variable field @Variable[0] : !gc.ref<@Variable> -> !gc.tagged
  %moved = gc.unpack %later : !gc.tagged -> !gc.ref<@Box>
  %kept = gc.load %moved field @Box[0] : !gc.ref<@Box> -> i64
  call @expect(%kept, %answer) : (i64, i64) -> ()

  %greeting = gc.reference @greeting : !gc.ref<@Table>
  %count = gc.length %greeting as @Table : !gc.ref<@Table>
  scf.for %at = %zero to %count step %one : i64 {
    %word = gc.load %greeting element @Table[%at] : !gc.ref<@Table> -> !gc.ref<@String>
    %start = gc.derive %word element @String[%zero] : !gc.ref<@String> -> !llvm.ptr<1>
    %text = llvm.addrspacecast %start : !llvm.ptr<1> to !llvm.ptr
    func.call @print(%text) : (!llvm.ptr) -> ()
  }
  return
}
