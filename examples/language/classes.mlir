// Classes: inherited fields, methods, type tests, immutable fields, structs in objects, and tail calls.

!Shape = !gc.ref<@Shape>
!Corner = !llvm.struct<(f64, f64, !gc.ref)> // x, y, and a label

gc.layout @Text elements(const i8)
gc.layout @Methods fields(const (!Shape) -> f64) // area

gc.layout @Shape fields(const !gc.ref<@Text>) data(@shape_methods) // its name
gc.layout @Rectangle extends @Shape fields(const vector<2xf64>) data(@rectangle_methods)
gc.layout @Square extends @Rectangle
gc.layout @Polygon extends @Shape fields(!gc.ref<@Corners>) data(@polygon_methods)
gc.layout @Corners elements(!Corner)

gc.constant private @shape_methods : @Methods fields [@no_area]
gc.constant private @rectangle_methods : @Methods fields [@rectangle_area]
gc.constant private @polygon_methods : @Methods fields [@polygon_area]
gc.constant private @unnamed : @Text elements "unnamed"

func.func private @no_area(%self: !Shape) -> f64 {
  %zero = arith.constant 0.0 : f64
  return %zero : f64
}

func.func private @rectangle_area(%self: !Shape) -> f64 {
  %rectangle = gc.bitcast %self : !Shape to !gc.ref<@Rectangle>
  %sides = gc.load %rectangle field @Rectangle[1] : !gc.ref<@Rectangle> -> vector<2xf64>
  %area = vector.reduction <mul>, %sides : vector<2xf64> into f64
  return %area : f64
}

func.func private @polygon_area(%self: !Shape) -> f64 {
  %polygon = gc.bitcast %self : !Shape to !gc.ref<@Polygon>
  %corners = gc.load %polygon field @Polygon[1] : !gc.ref<@Polygon> -> !gc.ref<@Corners>
  %first = arith.constant 1 : i64
  %zero = arith.constant 0.0 : f64
  %area = call @add_strips(%corners, %first, %zero) {gc.tail} : (!gc.ref<@Corners>, i64, f64) -> f64
  return %area : f64
}

// Adds the area under each edge from corner `%at` on.
func.func private @add_strips(%corners: !gc.ref<@Corners>, %at: i64, %sum: f64) -> f64 {
  %count = gc.length %corners as @Corners : !gc.ref<@Corners>
  %is_done = arith.cmpi eq, %at, %count : i64
  cf.cond_br %is_done, ^done, ^edge
^done:
  return %sum : f64
^edge:
  %one = arith.constant 1 : i64
  %half = arith.constant 0.5 : f64
  %before = arith.subi %at, %one : i64
  %from = gc.load %corners element @Corners[%before] : !gc.ref<@Corners> -> !Corner
  %to = gc.load %corners element @Corners[%at] : !gc.ref<@Corners> -> !Corner
  %x0 = llvm.extractvalue %from[0] : !Corner
  %y0 = llvm.extractvalue %from[1] : !Corner
  %x1 = llvm.extractvalue %to[0] : !Corner
  %y1 = llvm.extractvalue %to[1] : !Corner
  %width = arith.subf %x1, %x0 : f64
  %heights = arith.addf %y0, %y1 : f64
  %twice = arith.mulf %width, %heights : f64
  %strip = arith.mulf %twice, %half : f64
  %more = arith.addf %sum, %strip : f64
  %next = arith.addi %at, %one : i64
  %all = call @add_strips(%corners, %next, %more) {gc.tail} : (!gc.ref<@Corners>, i64, f64) -> f64
  return %all : f64
}

// A virtual call.
func.func private @expect_area(%shape: !Shape, %expected: f64) {
  %methods = gc.layout_data %shape as @Shape : !Shape -> !gc.ref<@Methods>
  %method = gc.load %methods field @Methods[0] : !gc.ref<@Methods> -> (!Shape) -> f64
  %area = call_indirect %method(%shape) : (!Shape) -> f64
  %is_right = arith.cmpf oeq, %area, %expected : f64
  cf.assert %is_right, "a method gives a wrong area"
  return
}

func.func private @corner(%x: f64, %y: f64, %letter: i8) -> !Corner {
  %label = gc.new @Text(%letter) : (i8) -> !gc.ref
  %0 = llvm.mlir.zero : !Corner
  %1 = llvm.insertvalue %x, %0[0] : !Corner
  %2 = llvm.insertvalue %y, %1[1] : !Corner
  %3 = llvm.insertvalue %label, %2[2] : !Corner
  return %3 : !Corner
}

// One bit for each of Shape, Rectangle, Square and Polygon.
func.func private @expect_classes(%object: !gc.ref, %expected: vector<4xi1>) {
  %0 = gc.is_instance %object of @Shape : !gc.ref
  %1 = gc.is_instance %object of @Rectangle : !gc.ref
  %2 = gc.is_instance %object of @Square : !gc.ref
  %3 = gc.is_instance %object of @Polygon : !gc.ref
  %found = vector.from_elements %0, %1, %2, %3 : vector<4xi1>
  %agree = arith.cmpi eq, %found, %expected : vector<4xi1>
  %is_right = vector.reduction <and>, %agree : vector<4xi1> into i1
  cf.assert %is_right, "a type test is wrong"
  return
}

func.func private @gc_mlir_collect()
func.func private @gc_mlir_layout_name(!gc.ref) -> !llvm.ptr

llvm.mlir.global private constant @format("%s\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func private @print(%text: !llvm.ptr) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %text) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  return
}

func.func @main() {
  %zero = arith.constant 0.0 : f64
  %two = arith.constant 2.0 : f64
  %four = arith.constant 4.0 : f64
  %nine = arith.constant 9.0 : f64
  %name = gc.reference @unnamed : !gc.ref<@Text>

  %sides = arith.constant dense<3.0> : vector<2xf64>
  %square = gc.new @Square(%name, %sides) : (!gc.ref<@Text>, vector<2xf64>) -> !Shape

  %a = arith.constant 65 : i8
  %b = arith.constant 66 : i8
  %left = call @corner(%zero, %zero, %a) : (f64, f64, i8) -> !Corner
  %top = call @corner(%two, %two, %a) : (f64, f64, i8) -> !Corner
  %corners = gc.new @Corners(%left, %top, %top) : (!Corner, !Corner, !Corner) -> !gc.ref<@Corners>
  %triangle = gc.new @Polygon(%name, %corners) : (!gc.ref<@Text>, !gc.ref<@Corners>) -> !Shape
  call @gc_mlir_collect() : () -> ()
  %last = arith.constant 2 : i64
  %right = call @corner(%four, %zero, %b) : (f64, f64, i8) -> !Corner
  gc.store %right, %corners element @Corners[%last] : !Corner, !gc.ref<@Corners>

  // A square has the methods of a rectangle.
  call @expect_area(%square, %nine) : (!Shape, f64) -> ()
  call @expect_area(%triangle, %four) : (!Shape, f64) -> ()

  %as_square = arith.constant dense<[true, true, true, false]> : vector<4xi1>
  %as_polygon = arith.constant dense<[true, false, false, true]> : vector<4xi1>
  %as_nothing = arith.constant dense<false> : vector<4xi1>
  %first = gc.bitcast %square : !Shape to !gc.ref
  %second = gc.bitcast %triangle : !Shape to !gc.ref
  %text = gc.bitcast %name : !gc.ref<@Text> to !gc.ref
  %null = gc.null : !gc.ref
  call @expect_classes(%first, %as_square) : (!gc.ref, vector<4xi1>) -> ()
  call @expect_classes(%second, %as_polygon) : (!gc.ref, vector<4xi1>) -> ()
  call @expect_classes(%text, %as_nothing) : (!gc.ref, vector<4xi1>) -> ()
  call @expect_classes(%null, %as_nothing) : (!gc.ref, vector<4xi1>) -> ()

  // The reference inside an element follows its object.
  %spare = call @corner(%zero, %zero, %a) : (f64, f64, i8) -> !Corner
  call @gc_mlir_collect() : () -> ()
  %start = arith.constant 0 : i64
  %kept = gc.load %corners element @Corners[%last] : !gc.ref<@Corners> -> !Corner
  %label = llvm.extractvalue %kept[2] : !Corner
  %letter = gc.load %label element @Text[%start] : !gc.ref -> i8
  %is_kept = arith.cmpi eq, %letter, %b : i8
  cf.assert %is_kept, "a label has been lost"

  %0 = call @gc_mlir_layout_name(%first) : (!gc.ref) -> !llvm.ptr
  %1 = call @gc_mlir_layout_name(%second) : (!gc.ref) -> !llvm.ptr
  call @print(%0) : (!llvm.ptr) -> ()
  call @print(%1) : (!llvm.ptr) -> ()
  return
}
