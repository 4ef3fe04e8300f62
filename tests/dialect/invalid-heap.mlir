// What the verifier says about layouts, places and global roots.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics

func.func @unknown_layout() {
  // expected-error @+1 {{names @Missing, which is not a gc.layout}}
  %0 = gc.alloc @Missing : !gc.ref
  return
}

// -----

func.func private @work()
func.func @address_of_a_function() {
  // expected-error @+1 {{names @work, which is not a gc.layout}}
  %0 = gc.layout_address @work : !llvm.ptr
  return
}

// -----

// expected-error @+1 {{names @Missing, which is not a gc.layout}}
gc.layout @Dangling fields(!gc.ref<@Missing>)

// -----

// expected-error @+1 {{names @Missing, which is not a gc.layout}}
gc.global @dangling : !gc.ref<@Missing>

// -----

// expected-error @+1 {{cannot keep 'i128' in an object}}
gc.layout @Wide fields(i128)

// -----

// expected-error @+1 {{cannot keep 'vector<2x2xf32>' in an object}}
gc.layout @Vectors elements(vector<2x2xf32>)

// -----

func.func @load_of_an_aggregate(%object: !gc.ref) {
  // expected-error @+1 {{cannot keep '!llvm.struct<(i128)>' in an object}}
  %0 = gc.load %object : !gc.ref -> !llvm.struct<(i128)>
  return
}

// -----

gc.layout @Box fields(i64)
gc.layout @Words elements(i64)
func.func @other_layout(%words: !gc.ref<@Words>) {
  // expected-error @+1 {{uses layout @Box for an object of type '!gc.ref<@Words>'}}
  %0 = gc.load %words field @Box[0] : !gc.ref<@Words> -> i64
  return
}

// -----

gc.layout @Box fields(i64)
func.func @length_for_an_object(%length: i64) {
  // expected-error @+1 {{needs an array, but layout @Box has no elements}}
  %0 = gc.alloc @Box[%length] : !gc.ref
  return
}

// -----

gc.layout @Box fields(i64)
func.func @length_of_an_object(%object: !gc.ref) {
  // expected-error @+1 {{needs an array, but layout @Box has no elements}}
  %0 = gc.length %object as @Box : !gc.ref
  return
}

// -----

gc.layout @Box fields(i64)
func.func @element_of_an_object(%object: !gc.ref, %index: i64) {
  // expected-error @+1 {{needs an array, but layout @Box has no elements}}
  %0 = gc.load %object element @Box[%index] : !gc.ref -> i64
  return
}

// -----

gc.layout @Words elements(i64)
func.func @array_without_length() {
  // expected-error @+1 {{allocates an array without a length}}
  %0 = gc.alloc @Words : !gc.ref
  return
}

// -----

gc.layout @Box fields(i64)
func.func @reference_in_an_integer_field(%object: !gc.ref) {
  // expected-error @+1 {{accesses '!gc.ref' in a place that holds 'i64'}}
  gc.store %object, %object field @Box[0] : !gc.ref, !gc.ref
  return
}

// -----

gc.layout @Box fields(i64)
func.func @field_past_the_end(%object: !gc.ref) {
  // expected-error @+1 {{names field 1, but layout @Box has 1}}
  %0 = gc.load %object field @Box[1] : !gc.ref -> i64
  return
}

// -----

gc.layout @Box fields(i64)
func.func @negative_field(%object: !gc.ref) {
  // expected-error @+1 {{names field -1, but layout @Box has 1}}
  %0 = gc.derive %object field @Box[-1] : !gc.ref -> !gc.ref
  return
}

// -----

gc.layout @Box fields(i64)
func.func @layout_alone(%object: !gc.ref) {
  // expected-error @+1 {{names no single place}}
  %0 = "gc.load"(%object) <{layout = @Box}> : (!gc.ref) -> i64
  return
}

// -----

func.func @field_alone(%object: !gc.ref) {
  // expected-error @+1 {{names no single place}}
  %0 = "gc.load"(%object) <{field = 0 : i32}> : (!gc.ref) -> i64
  return
}

// -----

gc.layout @Box fields(i64)
func.func @typed_derived_pointer(%object: !gc.ref) {
  // expected-error @+1 {{gives a derived pointer the type '!gc.ref<@Box>'}}
  %0 = gc.derive %object field @Box[0] : !gc.ref -> !gc.ref<@Box>
  return
}

// -----

func.func @unknown_global() {
  // expected-error @+1 {{names @missing, which is not a gc.global}}
  %0 = gc.load_global @missing : !gc.ref
  return
}

// -----

gc.layout @Box fields(i64)
gc.layout @Words elements(i64)
gc.global @root : !gc.ref<@Box>
func.func @global_of_another_layout(%words: !gc.ref<@Words>) {
  // expected-error @+1 {{accesses '!gc.ref<@Words>' in a place that holds '!gc.ref<@Box>'}}
  gc.store_global %words, @root : !gc.ref<@Words>
  return
}

// -----

func.func @native_pointer_is_no_reference(%pointer: !llvm.ptr) {
  // expected-error @+1 {{must be a reference}}
  %0 = gc.is_null %pointer : !llvm.ptr
  return
}

// -----

func.func @load_through_a_tagged_value(%v: !gc.tagged) {
  // expected-error @+1 {{takes a tagged value for an address}}
  %0 = gc.load %v : !gc.tagged -> i64
  return
}

// -----

gc.layout @Box fields(i64)
func.func @allocate_a_tagged_value() {
  // expected-error @+1 {{takes a tagged value for an address}}
  %0 = gc.alloc @Box : !gc.tagged
  return
}

// -----

gc.layout @Box fields(!gc.tagged)
func.func @tagged_field_as_a_reference(%box: !gc.ref) {
  // expected-error @+1 {{accesses '!gc.ref' in a place that holds '!gc.tagged'}}
  %0 = gc.load %box field @Box[0] : !gc.ref -> !gc.ref
  return
}
