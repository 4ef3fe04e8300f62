// References stay right around irreducible loops, through switches and in structured ops.
//
// RUN: native %s %S/inputs/print.c | FileCheck %s --match-full-lines

!box = !gc.ref<@Box>
gc.layout @Box fields(i64)
func.func private @print(i64)
func.func private @gc_mlir_collect()

func.func private @box(%value: i64) -> !box {
  %box = gc.alloc @Box : !box
  gc.store %value, %box field @Box[0] : i64, !box
  return %box : !box
}

func.func private @show(%box: !box) {
  %value = gc.load %box field @Box[0] : !box -> i64
  call @print(%value) : (i64) -> ()
  return
}

// Either block can be entered first. One adds %step to the total, the other doubles it.
func.func @irreducible(%start: i1, %step: !box) -> !box attributes {no_inline} {
  %limit = arith.constant 100 : i64
  cf.cond_br %start, ^add(%step : !box), ^double(%step : !box)
^add(%before: !box):
  %total = gc.load %before field @Box[0] : !box -> i64
  %amount = gc.load %step field @Box[0] : !box -> i64
  %sum = arith.addi %total, %amount : i64
  %added = call @box(%sum) : (i64) -> !box
  %enough = arith.cmpi sge, %sum, %limit : i64
  cf.cond_br %enough, ^done, ^double(%added : !box)
^double(%single: !box):
  %half = gc.load %single field @Box[0] : !box -> i64
  %twice = arith.addi %half, %half : i64
  %doubled = call @box(%twice) : (i64) -> !box
  cf.br ^add(%doubled : !box)
^done:
  return %added : !box
}

func.func @wide_switch(%key: i32, %box: !box) attributes {no_inline} {
  cf.switch %key : i32, [default: ^join, 0: ^collect, 1: ^join, 2: ^collect, 3: ^join, 4: ^join,
                         5: ^join, 6: ^join, 7: ^join, 8: ^join, 9: ^collect, 10: ^join]
^collect:
  call @gc_mlir_collect() : () -> ()
  cf.br ^join
^join:
  call @show(%box) : (!box) -> ()
  return
}

func.func @count_down(%start: !box) -> !box attributes {no_inline} {
  %one = arith.constant 1 : i64
  %last = scf.while (%box = %start) : (!box) -> !box {
    %value = gc.load %box field @Box[0] : !box -> i64
    %more = arith.cmpi sgt, %value, %one : i64
    scf.condition(%more) %box : !box
  } do {
  ^body(%box: !box):
    %next = gc.alloc @Box : !box
    %value = gc.load %box field @Box[0] : !box -> i64
    %less = arith.subi %value, %one : i64
    gc.store %less, %next field @Box[0] : i64, !box
    scf.yield %next : !box
  }
  return %last : !box
}

func.func @affine_nest(%step: !box) -> !box attributes {no_inline} {
  %outer = affine.for %row = 0 to 3 iter_args(%so_far = %step) -> !box {
    %inner = affine.for %column = 0 to affine_map<(i) -> (i + 1)>(%row)
        iter_args(%box = %so_far) -> !box {
      %next = gc.alloc @Box : !box
      %total = gc.load %box field @Box[0] : !box -> i64
      %amount = gc.load %step field @Box[0] : !box -> i64
      %sum = arith.addi %total, %amount : i64
      gc.store %sum, %next field @Box[0] : i64, !box
      affine.yield %next : !box
    }
    affine.yield %inner : !box
  }
  return %outer : !box
}

func.func @main() {
  %true = arith.constant true
  %false = arith.constant false
  %three = arith.constant 3 : i64
  %step = call @box(%three) : (i64) -> !box
  // CHECK:      141
  // CHECK-NEXT: 189
  %adding_first = call @irreducible(%true, %step) : (i1, !box) -> !box
  %doubling_first = call @irreducible(%false, %step) : (i1, !box) -> !box
  call @show(%adding_first) : (!box) -> ()
  call @show(%doubling_first) : (!box) -> ()
  // CHECK-NEXT: 3
  // CHECK-NEXT: 3
  %nine = arith.constant 9 : i32
  %ten = arith.constant 10 : i32
  call @wide_switch(%nine, %step) : (i32, !box) -> ()
  call @wide_switch(%ten, %step) : (i32, !box) -> ()
  // CHECK-NEXT: 1
  %last = call @count_down(%adding_first) : (!box) -> !box
  call @show(%last) : (!box) -> ()
  // CHECK-NEXT: 21
  %total = call @affine_nest(%step) : (!box) -> !box
  call @show(%total) : (!box) -> ()
  return
}
