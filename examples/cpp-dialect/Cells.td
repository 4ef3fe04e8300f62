// A dialect of linked lists that knows nothing about garbage collection.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Cells_Dialect : Dialect {
  let name = "cells";
  let cppNamespace = "::cells";
  let useDefaultTypePrinterParser = 1;
}

def Cells_List : TypeDef<Cells_Dialect, "List"> {
  let mnemonic = "list";
  let summary = "a list of integers on the heap";
}

def Cells_Slot : TypeDef<Cells_Dialect, "Slot"> {
  let mnemonic = "slot";
  let summary = "the address of an integer inside a list";
}

class Cells_Op<string mnemonic, list<Trait> traits = []> : Op<Cells_Dialect, mnemonic, traits>;

def Cells_NilOp : Cells_Op<"nil", [Pure]> {
  let summary = "The empty list";
  let results = (outs Cells_List:$list);
  let assemblyFormat = "attr-dict";
}

def Cells_ConsOp : Cells_Op<"cons"> {
  let summary = "A new cell in front of a list";
  let arguments = (ins I64:$head, Cells_List:$tail);
  let results = (outs Cells_List:$list);
  let assemblyFormat = "$head `,` $tail attr-dict";
}

def Cells_IsEmptyOp : Cells_Op<"is_empty", [Pure]> {
  let summary = "Whether a list has no cell";
  let arguments = (ins Cells_List:$list);
  let results = (outs I1:$answer);
  let assemblyFormat = "$list attr-dict";
}

def Cells_TailOp : Cells_Op<"tail", [MemoryEffects<[MemRead]>]> {
  let summary = "A list without its first cell";
  let arguments = (ins Cells_List:$list);
  let results = (outs Cells_List:$tail);
  let assemblyFormat = "$list attr-dict";
}

def Cells_HeadOp : Cells_Op<"head", [Pure]> {
  let summary = "Where the first integer of a list is";
  let arguments = (ins Cells_List:$list);
  let results = (outs Cells_Slot:$slot);
  let assemblyFormat = "$list attr-dict";
}

def Cells_GetOp : Cells_Op<"get", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads a slot";
  let arguments = (ins Cells_Slot:$slot);
  let results = (outs I64:$value);
  let assemblyFormat = "$slot attr-dict";
}

def Cells_CollectOp : Cells_Op<"collect"> {
  let summary = "Asks for a collection";
  let assemblyFormat = "attr-dict";
}

def Cells_CallOp : Cells_Op<"call", [DeclareOpInterfaceMethods<CallOpInterface>]> {
  let summary = "Calls a function";
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$args,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = "$callee `(` $args `)` attr-dict `:` functional-type($args, results)";
}

def Cells_MatchOp : Cells_Op<"match", [Terminator, AttrSizedOperandSegments,
                                       DeclareOpInterfaceMethods<BranchOpInterface>]> {
  let summary = "Branches on whether a list is empty";
  let arguments = (ins Cells_List:$list, Variadic<AnyType>:$empty_args,
                       Variadic<AnyType>:$full_args);
  let successors = (successor AnySuccessor:$empty, AnySuccessor:$full);
  let assemblyFormat = [{
    $list `,` $empty (`(` $empty_args^ `:` type($empty_args) `)`)?
          `,` $full (`(` $full_args^ `:` type($full_args) `)`)? attr-dict
  }];
}
