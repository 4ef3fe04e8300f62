// Safepoints, and the strategies that govern them.

#ifndef GC_MLIR_SAFEPOINT_OPS_TD
#define GC_MLIR_SAFEPOINT_OPS_TD

include "gc-mlir/GcDialect.td"

// What gc.statepoint and gc.invoke share. `edges` is the syntax of the successors.
class Gc_CollectingCall<string mnemonic, string edges, list<Trait> traits = []>
    : Gc_SymbolUser<mnemonic, traits # [AttrSizedOperandSegments, Gc_OrdersMemory]> {
  let arguments = (ins
    OptionalAttr<FlatSymbolRefAttr>:$callee,
    Optional<AnyType>:$callee_value,
    Variadic<AnyType>:$args,
    Variadic<AnyType>:$deopt,
    Variadic<AnyType>:$transition,
    Variadic<AnyType>:$live,
    TypeArrayAttr:$result_types,
    UnitAttr:$pending,
    UnitAttr:$has_deopt,
    OptionalAttr<I64Attr>:$id,
    OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative]>>:$patch_bytes,
    OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<3>]>>:$flags,
    OptionalAttr<DictionaryAttr>:$call_attrs,
    OptionalAttr<DenseI32ArrayAttr>:$slots);
  let results = (outs Gc_TokenType:$token);
  let assemblyFormat = [{
    custom<Callee>($callee, $callee_value) `` `(` $args `)`
    (`pending` $pending^)?
    `` custom<Deopt>($has_deopt, $deopt, type($deopt))
    (`transition` `(` $transition^ `:` type($transition) `)`)?
    (`live` `(` $live^ `:` type($live) `)`)?
    (`slots` $slots^)?
  }] # edges # [{
    attr-dict `:`
    custom<Signature>(ref($callee_value), type($callee_value), type($args),
                      $result_types)
  }];
  let hasVerifier = 1;
}

def Gc_StatepointOp : Gc_CollectingCall<"statepoint", ""> {
  let summary = "A call at which objects may move";
  let description = [{
    Calls a symbol or a function value. `live` lists the references that are
    needed afterwards, and `gc.relocate` gives their new addresses. While the
    statepoint is `pending` that list has not been worked out yet, and
    references are still plain values. `slots` lists the slots of the frame that
    hold roots. `call_attrs` keeps the attributes of the call that the statepoint
    stands for.
  }];
}

def Gc_InvokeOp
    : Gc_CollectingCall<"invoke", "`to` $normal `unwind` $unwind", [Terminator]> {
  let summary = "A statepoint whose callee may throw";
  let description = [{
    Goes on in `normal`, which holds the projections of its token, or in
    `unwind`, which starts with its `gc.landingpad`. Neither takes arguments.
  }];
  let successors = (successor AnySuccessor:$normal, AnySuccessor:$unwind);
}

// Taking the invoke's token keeps upstream from merging two pads.
def Gc_LandingPadOp : Gc_Op<"landingpad", [Gc_OrdersMemory]> {
  let summary = "Where a gc.invoke goes on when its callee throws";
  let description = [{
    Its token gives the relocates of the unwind edge. `cleanup`, the clauses and
    the exception mean what they do for `llvm.landingpad`.
  }];
  let arguments = (ins Gc_TokenType:$invoke, Variadic<AnyType>:$clauses,
                       UnitAttr:$cleanup);
  let results = (outs Gc_TokenType:$token, Optional<AnyType>:$exception);
  let assemblyFormat = [{
    $invoke (`cleanup` $cleanup^)?
    (`clauses` `(` $clauses^ `:` type($clauses) `)`)?
    attr-dict (`:` type($exception)^)?
  }];
  let hasVerifier = 1;
}

def Gc_RelocateOp : Gc_Op<"relocate", [Gc_Reads]> {
  let summary = "The address of a live reference after a statepoint";
  let description = [{
    `derived` and `base` index the statepoint's live list. The result is the
    derived pointer, moved as far as its base was. `base` is printed only where
    it differs from `derived`. `non_null` and `alignment` are what is known
    about the result.
  }];
  let arguments = (ins Gc_TokenType:$token, I32Attr:$base, I32Attr:$derived,
                       UnitAttr:$non_null, OptionalAttr<I64Attr>:$alignment);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $token `` custom<LiveIndices>($derived, $base) attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

def Gc_ResultOp : Gc_Op<"result", [Gc_Reads]> {
  let summary = "What a statepoint's callee returned";
  let arguments = (ins Gc_TokenType:$token);
  let results = (outs Variadic<AnyType>:$values);
  let assemblyFormat = "$token attr-dict `:` type($values)";
  let hasVerifier = 1;
}

def Gc_DeoptStateOp : Gc_Op<"deopt_state",
    [AlwaysSpeculatable, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Bundles values into a token that a call consumes";
  let description = [{
    The values count as used at that call. A state that no call takes stays where
    it is until its function has its polls, which may need it.
  }];
  let arguments = (ins Variadic<AnyType>:$values);
  let results = (outs Gc_TokenType:$token);
  let assemblyFormat = "`` `(` ($values^ `:` type($values))? `)` attr-dict";
  let hasVerifier = 1;
}

// Upstream merges blocks whose ops are equal but for their operands, which it
// then passes as block arguments. An op with this property equals no other, so
// that never happens to a token. It is not stored.
def Gc_Unmergeable : Property<"::mlir::gc::Unmergeable"> {
  let defaultValue = "::mlir::gc::Unmergeable()";
  let convertToAttribute = "(void)$_storage; return ::mlir::UnitAttr::get($_ctxt);";
  let convertFromAttribute = "(void)$_storage; return ::mlir::success();";
  let hashProperty = "((void)$_storage, ::llvm::hash_code(0))";
  let readFromMlirBytecode = "(void)$_storage;";
  let writeToMlirBytecode = "(void)$_storage;";
}

def Gc_CallOp : Gc_SymbolUser<"call",
    [DeclareOpInterfaceMethods<CallOpInterface>]> {
  let summary = "A call with deopt state";
  let description = [{
    Inlining it puts its state ahead of the state of each call in the callee.
  }];
  let arguments = (ins Gc_TokenType:$state, Variadic<AnyType>:$args,
                       FlatSymbolRefAttr:$callee,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs,
                       Gc_Unmergeable:$unmergeable);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = [{
    $callee `(` $args `)` `deopt` $state `` custom<Nothing>($unmergeable)
    attr-dict `:` functional-type($args, results)
  }];
  let hasVerifier = 1;
}

def Gc_PollOp : Gc_Op<"poll", [Gc_OrdersMemory,
    PredOpTrait<"has_deopt is set if there are operands",
                CPred<"getHasDeopt() || getDeopt().empty()">>]> {
  let summary = "A point where the thread stops if the collector asks";
  let description = [{
    Each call in the poll function that may collect gets the poll's deopt state.
  }];
  let arguments = (ins Variadic<AnyType>:$deopt, UnitAttr:$has_deopt);
  let assemblyFormat = "`` custom<Deopt>($has_deopt, $deopt, type($deopt)) attr-dict";
}

def Gc_StrategyOp : Gc_SymbolUser<"strategy", [Symbol]> {
  let summary = "A built-in strategy with some fields changed";
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    StrAttr:$extends,
    OptionalAttr<ArrayAttr>:$references,
    OptionalAttr<StrArrayAttr>:$allocating_ops,
    OptionalAttr<StrArrayAttr>:$leaf_ops,
    OptionalAttr<StrArrayAttr>:$deriving_ops,
    OptionalAttr<BoolAttr>:$polls,
    OptionalAttr<BoolAttr>:$deopt_on_polls,
    OptionalAttr<BoolAttr>:$infer_leaves,
    OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<64>]>>
        :$counted_loop_trip_width,
    OptionalAttr<FlatSymbolRefAttr>:$poll,
    OptionalAttr<FlatSymbolRefAttr>:$allocate,
    OptionalAttr<FlatSymbolRefAttr>:$read_barrier,
    OptionalAttr<FlatSymbolRefAttr>:$write_barrier,
    OptionalAttr<I64Attr>:$alignment,
    OptionalAttr<BoolAttr>:$null_survives,
    OptionalAttr<BoolAttr>:$undef_survives,
    OptionalAttr<BoolAttr>:$constants_move,
    OptionalAttr<StrAttr>:$roots);
  let assemblyFormat = "$sym_name `extends` $extends attr-dict";
  let hasVerifier = 1;
}

#endif
