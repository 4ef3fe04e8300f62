// What makes the ops on objects and globals well formed.

#include "Layouts.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

enum class Access { None, Read, Write };

LogicalResult verifyHolds(Operation *op, const Layouts &layouts, Type declared, Type used,
                          Access access) {
  if (access == Access::Read ? layouts.fits(declared, used) : layouts.fits(used, declared))
    return success();
  return op->emitOpError() << "accesses " << used << " in a place that holds " << declared << help
                           << "use the declared type";
}

/// Checks the place that `op` names, and that it holds `content` if it is accessed.
template <typename Op>
LogicalResult verifyPlace(Op op, Type content, Access access, SymbolTableCollection &symbols) {
  Layouts layouts(op, symbols);
  FlatSymbolRefAttr name = op.getLayoutAttr();
  IntegerAttr field = op.getFieldAttr();
  if (name ? bool(field) == bool(op.getIndex()) : bool(field))
    return op.emitOpError() << "names no single place" << help
                            << "give a layout with either a field or an index";
  if (failed(verifyUntagged(op, op.getObject().getType())))
    return failure();
  if (!name) {
    if (access != Access::None && failed(verifyStorable(op, content)))
      return failure();
    if (access == Access::None || isReference(content) || !holdsReference(content))
      return success();
    return op.emitOpError() << "accesses the references in " << content << " without a layout"
                            << help << "name the field or the element";
  }

  LayoutOp layout = layouts.usedFor(op.getObject().getType(), name);
  if (!layout || (!field && failed(layouts.requireArray(layout))))
    return failure();
  Member member = field ? layouts.field(layout, field.getInt()) : layouts.element(layout);
  if (!member.type)
    return op.emitOpError() << "names field " << field.getInt() << ", but layout " << name
                            << " has " << layouts.fields(layout).size() << help
                            << "fields count from 0";
  if (access == Access::Write && member.kind == "const")
    return op.emitOpError() << "writes a member that is const" << help
                            << "give it its value in gc.new, or remove `const` from the layout";
  return access == Access::None ? success() : verifyHolds(op, layouts, member.type, content, access);
}

LogicalResult verifyGlobalAccess(Operation *op, FlatSymbolRefAttr name, Type used, Access access,
                                 SymbolTableCollection &symbols) {
  auto global = lookUp<GlobalOp>(op, name, "gc.global", symbols);
  return global ? verifyHolds(op, Layouts(op, symbols), global.getType(), used, access) : failure();
}

/// The layout of a new object of type `result`, or null after an error.
LayoutOp layoutOfNew(Operation *op, const Layouts &layouts, FlatSymbolRefAttr name, Type result) {
  if (layouts.fits(RefType::get(op->getContext(), name), result))
    return layouts.named(name);
  if (succeeded(verifyUntagged(op, result)))
    op->emitOpError() << "uses layout " << name << " for an object of type " << result << help
                      << "retype it with gc.bitcast";
  return nullptr;
}

} // namespace

LogicalResult LayoutAddressOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return success(bool(Layouts(*this, symbols).named(getLayoutAttr())));
}

LogicalResult IsInstanceOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return success(succeeded(verifyUntagged(*this, getObject().getType())) &&
                 Layouts(*this, symbols).named(getLayoutAttr()));
}

LogicalResult LayoutDataOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Layouts layouts(*this, symbols);
  LayoutOp layout = layouts.usedFor(getObject().getType(), getLayoutAttr());
  if (!layout)
    return failure();
  Operation *data = layouts.data(layout);
  if (!data)
    return emitOpError() << "needs data, but layout " << getLayoutAttr() << " has none" << help
                         << "add `data(@constant)` to the layout";
  auto constant = dyn_cast<ConstantOp>(data);
  Type declared = constant ? typeOf(constant) : Type(LLVM::LLVMPointerType::get(getContext()));
  return verifyHolds(*this, layouts, declared, getType(), Access::Read);
}

LogicalResult AllocOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Layouts layouts(*this, symbols);
  LayoutOp layout = layoutOfNew(*this, layouts, getLayoutAttr(), getType());
  if (!layout)
    return failure();
  if (getLength())
    return layouts.requireArray(layout);
  if (layouts.element(layout).type)
    return emitOpError() << "allocates an array without a length" << help << "write "
                         << getLayoutAttr() << "[%length]";
  return success();
}

LogicalResult NewOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Layouts layouts(*this, symbols);
  LayoutOp layout = layoutOfNew(*this, layouts, getLayoutAttr(), getType());
  if (!layout || (getLength() && failed(layouts.requireArray(layout))))
    return failure();
  SmallVector<Member> fields = layouts.fields(layout);
  Member element = getLength() ? Member() : layouts.element(layout);
  if (getValues().size() < fields.size() || (getValues().size() > fields.size() && !element.type))
    return emitOpError() << "has " << getValues().size() << " values for the " << fields.size()
                         << " fields of " << getLayoutAttr() << help
                         << "give one for each, the inherited ones first";
  for (auto [index, type] : llvm::enumerate(getValues().getTypes())) {
    Type declared = (index < fields.size() ? fields[index] : element).type;
    if (failed(verifyHolds(*this, layouts, declared, type, Access::Write)))
      return failure();
  }
  return success();
}

LogicalResult LengthOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Layouts layouts(*this, symbols);
  LayoutOp layout = layouts.usedFor(getObject().getType(), getLayoutAttr());
  return layout ? layouts.requireArray(layout) : failure();
}

LogicalResult DeriveOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (layoutOf(getType()))
    return emitOpError() << "gives a derived pointer the type " << getType()
                         << help << "only an object has a layout: use !gc.ref";
  if (failed(verifyUntagged(*this, getType())))
    return failure();
  return verifyPlace(*this, nullptr, Access::None, symbols);
}

LogicalResult LoadOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyPlace(*this, getType(), Access::Read, symbols);
}

LogicalResult StoreOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyPlace(*this, getValue().getType(), Access::Write, symbols);
}

LogicalResult GlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return Layouts(*this, symbols).requireKnown(getType());
}

LogicalResult LoadGlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyGlobalAccess(*this, getGlobalAttr(), getType(), Access::Read, symbols);
}

LogicalResult StoreGlobalOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyGlobalAccess(*this, getGlobalAttr(), getValue().getType(), Access::Write, symbols);
}
