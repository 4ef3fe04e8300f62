// Numbers and tags in tagged values, and references as numbers.

#ifndef GC_MLIR_TAGGED_OPS_TD
#define GC_MLIR_TAGGED_OPS_TD

include "gc-mlir/GcDialect.td"

def Gc_Tagged : Type<
    CPred<"::mlir::gc::isReference($_self) && !::llvm::isa<::mlir::gc::RefType>($_self)">,
    "a tagged value (!gc.tagged or !llvm.ptr<1>)">;

def Gc_TagOp : Gc_Op<"tag", [Pure]> {
  let summary = "The small integer that has the low 63 bits of a number";
  let arguments = (ins I64:$value);
  let results = (outs Gc_Tagged:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def Gc_UntagOp : Gc_Op<"untag", [Pure]> {
  let summary = "The number that a small integer holds, sign-extended";
  let description = [{ For a reference the result is some number. }];
  let arguments = (ins Gc_Tagged:$value);
  let results = (outs I64:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Gc_IsIntegerOp : Gc_Op<"is_integer", [Pure]> {
  let summary = "Whether a tagged value is a small integer";
  let arguments = (ins Gc_Tagged:$value);
  let results = (outs I1:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Gc_PackOp : Gc_Op<"pack", [Pure]> {
  let summary = "A number, or a reference with a tag, as the strategy spells them";
  let description = [{
    If `bits` has any of the strategy's number bits, it is the result. Otherwise
    the result is `object`, or null, with the tag bits of `bits`.
  }];
  let arguments = (ins I64:$bits, Optional<Gc_Reference>:$object);
  let results = (outs Gc_Tagged:$result);
  let assemblyFormat =
      "$bits (`,` $object^ `:` type($object))? attr-dict `->` type($result)";
}

def Gc_UnpackOp : Gc_Op<"unpack", [Pure]> {
  let summary = "The bits or the object of a tagged value";
  let description = [{
    As an `i64`, it gives a number whole, and the tag of a reference. As a
    reference, it gives the object without its tag, and null for a number.
  }];
  let arguments = (ins Gc_Tagged:$value);
  let results = (outs AnyTypeOf<[I64, Gc_Reference]>:$result);
  let assemblyFormat = "$value attr-dict `:` type($value) `->` type($result)";
}

// A mere read could be merged across an allocation, or across a poll that is
// not placed yet.
def Gc_AddressOp : Gc_Op<"address", [Gc_OrdersMemory]> {
  let summary = "The address that a reference holds at this point";
  let arguments = (ins Gc_Reference:$value);
  let results = (outs I64:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Gc_FromAddressOp : Gc_Op<"from_address", [Gc_OrdersMemory]> {
  let summary = "A reference to the object that has an address at this point";
  let arguments = (ins I64:$address);
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = "$address attr-dict `:` type($result)";
}

#endif
