// What makes the ops on layouts, objects and globals well formed.

#include "Verify.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

FlatSymbolRefAttr layoutOf(Type type) {
  auto reference = dyn_cast<RefType>(type);
  return reference ? reference.getLayout() : nullptr;
}

/// An untyped reference agrees with every reference, but only LLVM's spelling
/// agrees with a tagged value.
bool agree(Type left, Type right) {
  if ((isa<TaggedType>(left) && isa<RefType>(right)) ||
      (isa<RefType>(left) && isa<TaggedType>(right)))
    return false;
  return left == right || (isReference(left) && isReference(right) &&
                           (!layoutOf(left) || !layoutOf(right)));
}

LogicalResult verifyLayoutOf(Operation *op, Type type,
                             SymbolTableCollection &symbols) {
  FlatSymbolRefAttr name = layoutOf(type);
  return success(!name || lookUp<LayoutOp>(op, name, "gc.layout", symbols));
}

LogicalResult verifyUntagged(Operation *op, Type type) {
  if (!isa<TaggedType>(type))
    return success();
  return op->emitOpError() << "takes a tagged value for an address" << help
                           << "convert between it and !gc.ref with gc.bitcast";
}

/// The layout `name`, checked against the type of the object that has it.
LayoutOp layoutFor(Operation *op, Type object, FlatSymbolRefAttr name,
                   SymbolTableCollection &symbols) {
  if (failed(verifyUntagged(op, object)))
    return nullptr;
  if (layoutOf(object) && layoutOf(object) != name) {
    op->emitOpError() << "uses layout " << name << " for an object of type "
                      << object << help << "retype it with gc.bitcast";
    return nullptr;
  }
  return lookUp<LayoutOp>(op, name, "gc.layout", symbols);
}

LogicalResult requireArray(Operation *op, LayoutOp layout) {
  if (layout.getElement())
    return success();
  return op->emitOpError() << "needs an array, but layout @"
                           << layout.getSymName() << " has no elements" << help
                           << "add `elements(TYPE)` to the layout";
}

LogicalResult verifyStorable(Operation *op, Type type) {
  if (isReference(type) || isNativePointer(type) ||
      isa<IndexType, FunctionType>(type) ||
      isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
      (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64))
    return success();
  return op->emitOpError()
         << "cannot keep " << type << " in an object" << help
         << "split it into references, pointers, and integers or floats of up "
            "to 64 bits";
}

LogicalResult verifyHolds(Operation *op, Type declared, Type used) {
  if (agree(declared, used))
    return success();
  return op->emitOpError() << "accesses " << used << " in a place that holds "
                           << declared << help << "use the declared type";
}

/// Checks the place that `op` names, and that it holds `content` if given.
template <typename Op>
LogicalResult verifyPlace(Op op, Type content, SymbolTableCollection &symbols) {
  FlatSymbolRefAttr name = op.getLayoutAttr();
  IntegerAttr field = op.getFieldAttr();
  if (name ? bool(field) == bool(op.getIndex()) : bool(field))
    return op.emitOpError() << "names no single place" << help
                            << "give a layout with either a field or an index";
  if (failed(verifyUntagged(op, op.getObject().getType())))
    return failure();
  if (!name)
    return content ? verifyStorable(op, content) : success();

  LayoutOp layout = layoutFor(op, op.getObject().getType(), name, symbols);
  if (!layout || (!field && failed(requireArray(op, layout))))
    return failure();
  ArrayAttr fields = layout.getFields();
  if (field && uint64_t(field.getInt()) >= fields.size())
    return op.emitOpError()
           << "names field " << field.getInt() << ", but layout " << name
           << " has " << fields.size() << help << "fields count from 0";
  Type declared = field ? cast<TypeAttr>(fields[field.getInt()]).getValue()
                        : *layout.getElement();
  return content ? verifyHolds(op, declared, content) : success();
}

LogicalResult verifyGlobalAccess(Operation *op, FlatSymbolRefAttr name,
                                 Type used, SymbolTableCollection &symbols) {
  auto global = lookUp<GlobalOp>(op, name, "gc.global", symbols);
  return global ? verifyHolds(op, global.getType(), used) : failure();
}

SmallVector<Type> membersOf(LayoutOp layout) {
  SmallVector<Type> members = typesOf(layout.getFields());
  if (layout.getElement())
    members.push_back(*layout.getElement());
  return members;
}

} // namespace

LogicalResult LayoutOp::verify() {
  return success(llvm::all_of(membersOf(*this), [&](Type type) {
    return succeeded(verifyStorable(*this, type));
  }));
}

LogicalResult LayoutOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return success(llvm::all_of(membersOf(*this), [&](Type type) {
    return succeeded(verifyLayoutOf(*this, type, symbols));
  }));
}

LogicalResult LayoutAddressOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return success(bool(lookUp<LayoutOp>(*this, getLayoutAttr(), "gc.layout", symbols)));
}

LogicalResult AllocOp::verifySymbolUses(SymbolTableCollection &symbols) {
  LayoutOp layout = layoutFor(*this, getType(), getLayoutAttr(), symbols);
  if (!layout)
    return failure();
  if (getLength())
    return requireArray(*this, layout);
  if (layout.getElement())
    return emitOpError() << "allocates an array without a length" << help
                         << "write " << getLayoutAttr() << "[%length]";
  return success();
}

LogicalResult LengthOp::verifySymbolUses(SymbolTableCollection &symbols) {
  LayoutOp layout =
      layoutFor(*this, getObject().getType(), getLayoutAttr(), symbols);
  return layout ? requireArray(*this, layout) : failure();
}

LogicalResult DeriveOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (layoutOf(getType()))
    return emitOpError() << "gives a derived pointer the type " << getType()
                         << help << "only an object has a layout: use !gc.ref";
  if (failed(verifyUntagged(*this, getType())))
    return failure();
  return verifyPlace(*this, nullptr, symbols);
}

LogicalResult LoadOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyPlace(*this, getType(), symbols);
}

LogicalResult StoreOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyPlace(*this, getValue().getType(), symbols);
}

LogicalResult GlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyLayoutOf(*this, getType(), symbols);
}

LogicalResult LoadGlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyGlobalAccess(*this, getGlobalAttr(), getType(), symbols);
}

LogicalResult StoreGlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyGlobalAccess(*this, getGlobalAttr(), getValue().getType(),
                            symbols);
}
