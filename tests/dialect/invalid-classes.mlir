// Each way to misuse classes, constants and tags.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{has a member of the unknown kind 'final'}}
"gc.layout"() <{sym_name = "A", fields = [i8], field_kinds = ["final"]}> : () -> ()

// -----

// expected-error @+1 {{has kinds that are not those of its members}}
"gc.layout"() <{sym_name = "A", fields = [i8, i8], field_kinds = ["const"]}> : () -> ()

// -----

// expected-error @+1 {{has a member of type 'i64' that is weak}}
gc.layout @A fields(weak i64)

// -----

// expected-error @+1 {{has an ephemeral member without a key}}
gc.layout @A fields(ephemeral !gc.ref, weak !gc.ref)

// -----

// expected-error @+1 {{cannot keep}}
gc.layout @A fields(!llvm.struct<packed (i8, ptr<1>)>)

// -----

// expected-error @+1 {{cannot keep}}
gc.layout @A elements(!llvm.array<1000 x array<1000 x i8>>)

// -----

func.func private @f()
// expected-error @+1 {{has @f for its data}}
gc.layout @A data(@f)

// -----

// expected-error @+1 {{names @B, which is not a gc.layout}}
gc.layout @A extends @B

// -----

// expected-error @+1 {{extends itself, or more than 255 layouts}}
gc.layout @A extends @A

// -----

gc.layout private @A
// expected-error @+1 {{is public, but extends a private layout}}
gc.layout @B extends @A

// -----

gc.layout @A elements(i8)
// expected-error @+1 {{adds members to an array, which would move its elements}}
gc.layout @B extends @A fields(i8)

// -----

gc.layout @A fields(i8)
// expected-error @+1 {{adds elements, whose length would move the fields of @A}}
gc.layout @B extends @A elements(i8)

// -----

gc.layout @X
gc.layout @Y
gc.constant @x : @X
gc.constant @y : @Y
gc.layout @A data(@x)
// expected-error @+1 {{has data of type '!gc.ref<@Y>', but that of @A is '!gc.ref<@X>'}}
gc.layout @B extends @A data(@y)

// -----

gc.layout @A fields(i8)
// expected-error @+1 {{is extern, but has values}}
gc.constant extern @a : @A fields [1]

// -----

gc.layout @A fields(weak !gc.ref)
// expected-error @+1 {{has a member that is weak}}
gc.constant @a : @A fields [0]

// -----

gc.layout @A fields(i8)
// expected-error @+1 {{has 300 : i64 for a member of type 'i8'}}
gc.constant @a : @A fields [300]

// -----

gc.layout @A fields(!gc.ref)
// expected-error @+1 {{has 8 : i64 for a member of type '!gc.ref'}}
gc.constant @a : @A fields [8]

// -----

func.func private @f()
gc.layout @A fields(() -> i8)
// expected-error @+1 {{has @f for a member of type '() -> i8'}}
gc.constant @a : @A fields [@f]

// -----

gc.layout @A fields(i8)
// expected-error @+1 {{has 0 values for the 1 fields of @A}}
gc.constant @a : @A

// -----

gc.layout @A elements(i16)
// expected-error @+1 {{has elements that are not of type 'i16'}}
gc.constant @a : @A elements "ab"

// -----

// expected-error @+1 {{has 256 : i64 for "tag_bits"}}
gc.strategy @s extends "gc-mlir" {tag_bits = 256}

// -----

// expected-error @+1 {{has 6 : i64 for "tag_bits"}}
gc.strategy @s extends "gc-mlir" {number_bits = 2, tag_bits = 6}

// -----

gc.layout @A
gc.layout @B extends @A
gc.constant @a : @A
func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{gives a constant of type '!gc.ref<@A>' the type '!gc.ref<@B>'}}
  %a = gc.reference @a : !gc.ref<@B>
  return
}

// -----

gc.layout @A fields(const i64)
gc.layout @B extends @A
func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{writes a member that is const}}
  gc.store %n, %p field @B[0] : i64, !gc.ref
  return
}

// -----

func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{accesses the references in}}
  %a = gc.load %p : !gc.ref -> !llvm.struct<(ptr<1>)>
  return
}

// -----

gc.layout @A
func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{needs data, but layout @A has none}}
  %a = gc.layout_data %p as @A : !gc.ref -> !llvm.ptr
  return
}

// -----

gc.layout @A fields(i64)
gc.layout @B extends @A fields(i64)
func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{has 1 values for the 2 fields of @B}}
  %a = gc.new @B(%n) : (i64) -> !gc.ref
  return
}

// -----

gc.layout @A elements(i8)
func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{accesses 'i64' in a place that holds 'i8'}}
  %a = gc.new @A(%n) : (i64) -> !gc.ref
  return
}

// -----

gc.layout @A
gc.layout @B extends @A
func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{uses layout @A for an object of type '!gc.ref<@B>'}}
  %a = gc.new @A() : () -> !gc.ref<@B>
  return
}

// -----

func.func private @g() -> i64
func.func @f(%p: !gc.ref, %n: i64) {
  // expected-error @+1 {{this tail call is not the last thing that its function does}}
  %a = call @g() {gc.tail} : () -> i64
  return
}
