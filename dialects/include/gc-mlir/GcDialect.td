// The gc dialect and its types.

#ifndef GC_MLIR_DIALECT_TD
#define GC_MLIR_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributes.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Gc_Dialect : Dialect {
  let name = "gc";
  let cppNamespace = "::mlir::gc";
  let summary = "Managed references and the points at which objects may move";
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasCanonicalizer = 1;
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def Gc_RefType : TypeDef<Gc_Dialect, "Ref"> {
  let mnemonic = "ref";
  let summary = "managed reference";
  let description = [{
    Null, the address of an object, or an address derived from one.
    `!gc.ref<@Layout>` also names the object's layout.
  }];
  let parameters = (ins OptionalParameter<"::mlir::FlatSymbolRefAttr">:$layout);
  let assemblyFormat = "(`<` $layout^ `>`)?";
}

def Gc_TaggedType : TypeDef<Gc_Dialect, "Tagged"> {
  let mnemonic = "tagged";
  let summary = "number or reference";
  let description = [{
    An odd word is a number, which collectors leave alone. An even one is null or
    the address of an object. A strategy can name more bits of numbers, and tags.
  }];
}

def Gc_TokenType : TypeDef<Gc_Dialect, "Token"> {
  let mnemonic = "token";
  let summary = "statepoint token";
  let description = [{ A value whose producer is always visible. }];
}

def Gc_Reference : Type<CPred<"::mlir::gc::isReference($_self)">,
                        "a reference (!gc.ref or !llvm.ptr<1>)">;

def Gc_Pointer : Type<CPred<"::mlir::gc::isNativePointer($_self)">, "!llvm.ptr">;

class Gc_Op<string mnemonic, list<Trait> traits = []>
    : Op<Gc_Dialect, mnemonic, traits>;

// An op that names symbols, which are checked once the module is whole.
class Gc_SymbolUser<string mnemonic, list<Trait> traits = []>
    : Gc_Op<mnemonic,
            traits # [DeclareOpInterfaceMethods<SymbolUserOpInterface>]>;

// No memory operation may be moved or merged across such an op.
defvar Gc_OrdersMemory = MemoryEffects<[MemRead, MemWrite]>;

// Keeps an op from sinking below a statepoint, yet allows CSE and removal.
defvar Gc_Reads = MemoryEffects<[MemRead]>;

#endif
