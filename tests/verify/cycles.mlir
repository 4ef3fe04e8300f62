// RUN: gc-mlir-opt %s --gc-verify --verify-diagnostics -o /dev/null
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-verify --gc-rewrite --gc-predicate-info --gc-verify=strict -o /dev/null
// RUN: gc-mlir-opt %s --gc-place-safepoints --gc-rewrite --canonicalize --gc-verify=strict -o /dev/null
// RUN: status 1 gc-mlir-opt %s --gc-place-safepoints=no-backedge --gc-rewrite --gc-verify -o /dev/null

module attributes {gc.strategy = "gc-mlir"} {
  gc.strategy @quiet extends "gc-mlir" {polls = false}
  func.func private @work()
  func.func private @again() -> i1 attributes {gc.leaf}

  func.func @around_the_call() {
    cf.br ^head
  ^head:
    %choice = call @again() : () -> i1
    cf.cond_br %choice, ^collect, ^latch
  ^collect:
    call @work() : () -> ()
    cf.br ^latch
  ^latch:
    // expected-error @+1 {{a thread can go around this loop without ever reaching a safepoint}}
    cf.br ^head
  }

  func.func @structured(%end: index) {
    %one = arith.constant 1 : index
    // expected-error @+1 {{a thread can go around this loop}}
    scf.for %index = %one to %end step %one {
      %choice = func.call @again() : () -> i1
    }
    return
  }

  func.func @exempt(%choice: i1, %narrow: i16) -> !gc.ref {
    %one = arith.constant 1 : index
    %ten = arith.constant 10 : index
    %null = gc.null : !gc.ref
    %first = scf.for %index = %one to %ten step %one iter_args(%same = %null) -> !gc.ref {
      scf.yield %same : !gc.ref
    }
    %second = scf.for %index = %narrow to %narrow step %narrow iter_args(%same = %first) -> !gc.ref : i16 {
      scf.yield %same : !gc.ref
    }
    scf.while : () -> () {
      scf.condition(%choice)
    } do {
      scf.if %choice {
        func.call @work() : () -> ()
      } else {
        gc.poll
      }
      scf.yield
    }
    return %second : !gc.ref
  }

  func.func @nothing_promised() attributes {gc.strategy = "quiet"} {
    cf.br ^spin
  ^spin:
    cf.br ^spin
  }
}
