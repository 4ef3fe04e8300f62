// Objects, arrays, constants, global roots and thrown objects.

#ifndef GC_MLIR_HEAP_OPS_TD
#define GC_MLIR_HEAP_OPS_TD

include "gc-mlir/GcDialect.td"

def Gc_LayoutOp : Gc_SymbolUser<"layout", [Symbol]> {
  let summary = "The shape of an object";
  let description = [{
    Fixed fields, then, for an array, any number of elements of one type. A
    layout has the fields, the elements and the data of the one that it extends.
    A kind is `const`, `weak`, `ephemeral`, or empty for a plain member.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeArrayAttr:$fields,
                       OptionalAttr<TypeAttr>:$element,
                       OptionalAttr<StrArrayAttr>:$field_kinds,
                       OptionalAttr<StrAttr>:$element_kind,
                       OptionalAttr<FlatSymbolRefAttr>:$extends,
                       OptionalAttr<FlatSymbolRefAttr>:$data,
                       OptionalAttr<StrAttr>:$sym_visibility);
  let assemblyFormat = [{
    `` custom<Visibility>($sym_visibility) $sym_name (`extends` $extends^)?
    `` custom<Fields>($fields, $field_kinds)
    `` custom<Elements>($element, $element_kind) (`data` `(` $data^ `)`)?
    attr-dict
  }];
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::ArrayAttr":$fields,
                   "::mlir::TypeAttr":$element), [{
      build($_builder, $_state, $_builder.getStringAttr(name), fields, element);
    }]>,
    OpBuilder<(ins "::mlir::StringAttr":$name, "::mlir::ArrayAttr":$fields,
                   "::mlir::TypeAttr":$element), [{
      build($_builder, $_state, name, fields, element, {}, {}, {}, {}, {});
    }]>];
  let hasVerifier = 1;
  let useCustomPropertiesEncoding = 1;
}

def Gc_IsInstanceOp : Gc_SymbolUser<"is_instance", [Gc_Reads]> {
  let summary = "Whether an object has a layout, or one that extends it";
  let description = [{ It takes constant time, and is false for null. }];
  let arguments = (ins Gc_Reference:$object, FlatSymbolRefAttr:$layout);
  let results = (outs I1:$result);
  let assemblyFormat = "$object `of` $layout attr-dict `:` type($object)";
}

def Gc_LayoutDataOp : Gc_SymbolUser<"layout_data", [Gc_Reads]> {
  let summary = "The data of an object's own layout, which is or extends `layout`";
  let arguments = (ins Gc_Reference:$object, FlatSymbolRefAttr:$layout);
  let results = (outs AnyTypeOf<[Gc_Reference, Gc_Pointer]>:$result);
  let assemblyFormat =
      "$object `as` $layout attr-dict `:` type($object) `->` type($result)";
}

def Gc_LayoutAddressOp : Gc_SymbolUser<"layout_address", [Pure]> {
  let summary = "The address of a layout's descriptor, as in an object's header";
  let arguments = (ins FlatSymbolRefAttr:$layout);
  let results = (outs Gc_Pointer:$result);
  let assemblyFormat = "$layout attr-dict `:` type($result)";
}

def Gc_AllocOp : Gc_SymbolUser<"alloc"> {
  let summary = "A new object or array, filled with zeros; a safepoint";
  let arguments = (ins FlatSymbolRefAttr:$layout, Optional<I64>:$length);
  let results = (outs Res<Gc_Reference, "", [MemAlloc]>:$result);
  let assemblyFormat = "$layout (`[` $length^ `]`)? attr-dict `:` type($result)";
}

def Gc_NewOp : Gc_SymbolUser<"new", [AttrSizedOperandSegments]> {
  let summary = "A new object or array with its values; a safepoint";
  let description = [{
    There is a value for each field. Without a length, any others are the
    elements. With one, the elements are zero.
  }];
  let arguments = (ins FlatSymbolRefAttr:$layout, Optional<I64>:$length,
                       Variadic<AnyType>:$values);
  let results = (outs Res<Gc_Reference, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $layout `` (`[` $length^ `]`)? `` `(` $values `)` attr-dict `:`
    functional-type($values, $result)
  }];
}

def Gc_ConstantOp : Gc_SymbolUser<"constant", [Symbol]> {
  let summary = "An object in the program's image";
  let description = [{
    It has a value for each field. Its elements are a list of values, a dense
    array, or a string of bytes. An `extern` one is defined in another module.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       OptionalAttr<StrAttr>:$sym_visibility,
                       UnitAttr:$external, FlatSymbolRefAttr:$layout,
                       OptionalAttr<ArrayAttr>:$fields,
                       OptionalAttr<AnyAttr>:$elements);
  let assemblyFormat = [{
    (`extern` $external^)? `` custom<Visibility>($sym_visibility) $sym_name `:`
    $layout (`fields` $fields^)? (`elements` $elements^)? attr-dict
  }];
}

def Gc_ReferenceOp : Gc_SymbolUser<"reference", [Pure]> {
  let summary = "A reference to a `gc.constant`";
  let arguments = (ins FlatSymbolRefAttr:$constant);
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = "$constant attr-dict `:` type($result)";
}

def Gc_LengthOp : Gc_SymbolUser<"length", [Gc_Reads]> {
  let summary = "The number of elements of an array";
  let arguments = (ins Gc_Reference:$object, FlatSymbolRefAttr:$layout);
  let results = (outs I64:$result);
  let assemblyFormat = "$object `as` $layout attr-dict `:` type($object)";
}

// A place is a field of an object, an element of an array, or an address plus
// an optional number of bytes. `index` is the element or the byte count.
defvar Gc_Place = (ins
  Gc_Reference:$object,
  Optional<I64>:$index,
  OptionalAttr<FlatSymbolRefAttr>:$layout,
  OptionalAttr<I32Attr>:$field);
defvar Gc_PlaceFormat = "$object `` custom<Place>($layout, $field, $index)";

def Gc_DeriveOp : Gc_SymbolUser<"derive", [Pure]> {
  let summary = "The address of a place: a derived pointer";
  let description = [{
    The result may lie outside the object. It moves with its base.
  }];
  let arguments = Gc_Place;
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = Gc_PlaceFormat #
      " attr-dict `:` type($object) `->` type($result)";
}

def Gc_LoadOp : Gc_SymbolUser<"load", [Gc_Reads]> {
  let summary = "Reads a place, through the read barrier if it holds a reference";
  let arguments = Gc_Place;
  let results = (outs AnyType:$result);
  let assemblyFormat = Gc_PlaceFormat #
      " attr-dict `:` type($object) `->` type($result)";
}

def Gc_StoreOp : Gc_SymbolUser<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes a place, through the write barrier if it holds a reference";
  let arguments = !con((ins AnyType:$value), Gc_Place);
  let assemblyFormat = !strconcat("$value `,` ", Gc_PlaceFormat,
      " attr-dict `:` type($value) `,` type($object)");
}

def Gc_GlobalOp : Gc_SymbolUser<"global", [Symbol]> {
  let summary = "A global root, null at the start";
  let description = [{ An `extern` one is defined in another module. }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       OptionalAttr<StrAttr>:$sym_visibility,
                       UnitAttr:$external, TypeAttrOf<Gc_Reference>:$type);
  let assemblyFormat = [{
    (`extern` $external^)? `` custom<Visibility>($sym_visibility) $sym_name
    attr-dict `:` $type
  }];
}

def Gc_LoadGlobalOp : Gc_SymbolUser<"load_global", [Gc_Reads]> {
  let summary = "Reads a global root";
  let arguments = (ins FlatSymbolRefAttr:$global);
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = "$global attr-dict `:` type($result)";
}

def Gc_StoreGlobalOp
    : Gc_SymbolUser<"store_global", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes a global root";
  let arguments = (ins Gc_Reference:$value, FlatSymbolRefAttr:$global);
  let assemblyFormat = "$value `,` $global attr-dict `:` type($value)";
}

def Gc_ThrowOp : Gc_Op<"throw", [Gc_OrdersMemory]> {
  let summary = "Throws an object to the nearest caller that catches";
  let description = [{
    It does not return. The object is a root until `gc.catch` takes it.
  }];
  let arguments = (ins Gc_Reference:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Gc_CatchOp : Gc_Op<"catch", [Gc_OrdersMemory]> {
  let summary = "Ends an exception, and gives the object that was thrown";
  let description = [{
    `exception` is the pointer in what a landing pad gives. The result is null
    for an exception of another language.
  }];
  let arguments = (ins Gc_Pointer:$exception);
  let results = (outs Gc_Reference:$result);
  let assemblyFormat = "$exception attr-dict `:` type($exception) `->` type($result)";
}

#endif
