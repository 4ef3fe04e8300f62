// `main` calls `outer`, which calls `inner`, which throws, asks for a trace, or fills the heap or the
// stack: the number of arguments says which.

gc.layout @Error fields(i64)
gc.layout @Link fields(!gc.ref, i64)
func.func private @show_callers()

func.func private @hoard() {
  %null = gc.null : !gc.ref
  cf.br ^more(%null : !gc.ref)
^more(%rest: !gc.ref):
  %link = gc.alloc @Link : !gc.ref // hoard
  gc.store %rest, %link field @Link[0] : !gc.ref, !gc.ref
  gc.keep_alive %link : !gc.ref
  cf.br ^more(%link : !gc.ref)
}

func.func @descend(%depth: i64) attributes {no_inline} {
  call @descend(%depth) : (i64) -> () // descend
  call @show_callers() : () -> ()
  return
}

func.func private @inner(%case: i32) {
  cf.switch %case : i32, [default: ^throw, 2: ^trace, 3: ^heap, 4: ^stack]
^throw:
  %error = gc.alloc @Error : !gc.ref
  gc.throw %error : !gc.ref // throw
  llvm.unreachable
^trace:
  call @show_callers() : () -> () // trace
  return
^heap:
  call @hoard() : () -> ()
  return
^stack:
  %zero = arith.constant 0 : i64
  call @descend(%zero) : (i64) -> ()
  return
}

func.func private @outer(%case: i32) -> i32 {
  call @inner(%case) : (i32) -> () // outer
  %zero = arith.constant 0 : i32
  return %zero : i32
}

func.func @main(%count: i32) -> i32 {
  %status = call @outer(%count) : (i32) -> i32 // main
  return %status : i32
}
