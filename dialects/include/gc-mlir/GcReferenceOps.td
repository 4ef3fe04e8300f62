// Ops on references that touch no memory.

#ifndef GC_MLIR_REFERENCE_OPS_TD
#define GC_MLIR_REFERENCE_OPS_TD

include "gc-mlir/GcDialect.td"

def Gc_NullOp : Gc_Op<"null", [Pure]> {
  let summary = "The null reference";
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Gc_IsNullOp : Gc_Op<"is_null", [Pure]> {
  let summary = "Whether a reference is null";
  let arguments = (ins Gc_Reference:$value);
  let results = (outs I1:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Gc_EqualOp : Gc_Op<"equal", [Pure, Commutative, SameTypeOperands]> {
  let summary = "Whether two references hold the same address";
  let arguments = (ins Gc_Reference:$left, Gc_Reference:$right);
  let results = (outs I1:$result);
  let assemblyFormat = "$left `,` $right attr-dict `:` type($left)";
}

def Gc_BitcastOp : Gc_Op<"bitcast", [Pure]> {
  let summary = "The same reference with another type";
  let arguments = (ins Gc_Reference:$value);
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = "$value attr-dict `:` type($value) `to` type($result)";
}

def Gc_PointerBaseOp : Gc_Op<"pointer_base", [Pure, SameOperandsAndResultType]> {
  let summary = "The object that a reference was derived from";
  let arguments = (ins Gc_Reference:$value);
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Gc_PointerOffsetOp : Gc_Op<"pointer_offset", [Pure]> {
  let summary = "How many bytes a reference lies beyond its base";
  let arguments = (ins Gc_Reference:$value);
  let results = (outs I64:$result);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Gc_SsaCopyOp : Gc_Op<"ssa_copy", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A new name for a value, which may carry a predicate";
  let description = [{
    Wherever the result is used, `condition` has the value `outcome`, and the
    reference is null or not as `is_null` says.
  }];
  let arguments = (ins AnyType:$value,
                       Optional<AnySignlessIntegerOrIndex>:$condition,
                       OptionalAttr<Builtin_IntegerAttr>:$outcome,
                       OptionalAttr<BoolAttr>:$is_null);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $value `` custom<Predicate>($condition, type($condition), $outcome)
    attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
}

def Gc_AssumeOp : Gc_Op<"assume", [MemoryEffects<[MemWrite]>]> {
  let summary = "States that a condition is true here";
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

def Gc_KeepAliveOp : Gc_Op<"keep_alive", [Gc_OrdersMemory]> {
  let summary = "Keeps objects alive up to this point";
  let arguments = (ins Variadic<Gc_Reference>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif
