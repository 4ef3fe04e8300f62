// The ops on classes, constants and packed values read back as they were printed.
//
// RUN: gc-mlir-opt %s -o %t && grep -v '^ *//' %s | diff -wB - <(sed "1d; /^}/d" %t)
// RUN: gc-mlir-opt %s --mlir-print-op-generic | gc-mlir-opt | diff %t -
// RUN: gc-mlir-opt %s --emit=bytecode | gc-mlir-opt | diff %t -

gc.layout @Text elements(const i8)
gc.layout @Table fields(const (i64) -> i64, const f32) elements(const !gc.tagged)
gc.layout @Base fields(const i64) data(@table)
gc.layout private @Derived extends @Base fields(weak !gc.ref, ephemeral !gc.ref<@Text>, vector<4xf32>)
gc.layout @Pairs elements(!llvm.struct<(i8, !gc.ref)>)
gc.constant private @text : @Text elements "a\00b"
gc.constant @table : @Table fields [@same, 1.500000e+00] elements [@text, 0, 3]
gc.constant extern @elsewhere : @Base
gc.constant @pairs : @Pairs elements [[1, @text], [2, 0]]
func.func @same(%arg0: i64) -> i64 {
  %0 = gc.new @Base(%arg0) : (i64) -> !gc.ref<@Base>
  %1 = gc.new @Pairs[%arg0]() : () -> !gc.ref
  %2 = gc.is_instance %1 of @Derived : !gc.ref
  %3 = gc.layout_data %0 as @Base : !gc.ref<@Base> -> !gc.ref<@Table>
  %4 = gc.reference @elsewhere : !gc.ref<@Base>
  %5 = gc.pack %arg0 -> !gc.tagged
  %6 = gc.pack %arg0, %1 : !gc.ref -> !gc.tagged
  %7 = gc.unpack %6 : !gc.tagged -> !gc.ref
  %8 = gc.unpack %5 : !gc.tagged -> i64
  %9 = call @same(%8) {gc.tail} : (i64) -> i64
  return %9 : i64
}
