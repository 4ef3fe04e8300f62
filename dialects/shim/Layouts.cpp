// What makes a layout well formed, and what it inherits.

#include "Layouts.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

/// A descriptor lists all the layouts that its own extends.
constexpr size_t longestLineage = 256;
/// An access of a member that holds references is one access of each scalar.
constexpr int64_t mostParts = 1024;

Member ownField(LayoutOp layout, size_t index) {
  ArrayAttr kinds = layout.getFieldKindsAttr();
  return {cast<TypeAttr>(layout.getFields()[index]).getValue(),
          kinds && index < kinds.size() ? cast<StringAttr>(kinds[index]).getValue() : ""};
}

SmallVector<Member> ownMembers(LayoutOp layout) {
  auto members = llvm::map_to_vector(llvm::seq(layout.getFields().size()),
                                     [&](size_t index) { return ownField(layout, index); });
  if (layout.getElement())
    members.push_back({*layout.getElement(), layout.getElementKind().value_or("")});
  return members;
}

bool isScalar(Type type) {
  return isReference(type) || isNativePointer(type) ||
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type) ||
         (type.isSignlessInteger() && type.getIntOrFloatBitWidth() <= 64);
}

/// Takes each part of `type` off `budget`. A reference must come out aligned.
bool isStorable(Type type, int64_t &budget, bool isPacked) {
  if (isScalar(type))
    return !isPacked || !isReference(type);
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type))
    isPacked |= record.isPacked();
  SmallVector<Type> parts = partsOf(type);
  budget -= parts.size();
  return !parts.empty() && budget >= 0 &&
         llvm::all_of(parts, [&](Type part) { return isStorable(part, budget, isPacked); });
}

} // namespace

FlatSymbolRefAttr mlir::gc::layoutOf(Type type) {
  auto reference = dyn_cast<RefType>(type);
  return reference ? reference.getLayout() : nullptr;
}

Type mlir::gc::typeOf(ConstantOp constant) {
  return RefType::get(constant.getContext(), constant.getLayoutAttr());
}

SmallVector<Type> mlir::gc::partsOf(Type type) {
  auto repeated = [](uint64_t count, Type part) {
    return SmallVector<Type>(std::min<uint64_t>(count, mostParts + 1), part);
  };
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type); record && !record.isOpaque())
    return SmallVector<Type>(record.getBody());
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return repeated(array.getNumElements(), array.getElementType());
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getRank() != 1 || vector.isScalable())
    return {};
  // LLVM packs the lanes of other widths bit by bit.
  auto lane = dyn_cast<IntegerType>(vector.getElementType());
  if (lane && (lane.getWidth() < 8 || !llvm::isPowerOf2_32(lane.getWidth())))
    return {};
  return repeated(vector.getNumElements(), vector.getElementType());
}

bool mlir::gc::holdsReference(Type type) {
  return isReference(type) || llvm::any_of(partsOf(type), holdsReference);
}

LogicalResult mlir::gc::verifyStorable(Operation *op, Type type) {
  int64_t budget = mostParts;
  if (isa<IndexType, FunctionType>(type) || isStorable(type, budget, false))
    return success();
  return op->emitOpError() << "cannot keep " << type << " in an object" << help
                           << "split it into references, pointers, integers or floats of up to 64 "
                              "bits, and structs, arrays and vectors of up to "
                           << mostParts << " of those, with no reference in a packed struct";
}

LogicalResult mlir::gc::verifyUntagged(Operation *op, Type type) {
  if (!isa<TaggedType>(type))
    return success();
  return op->emitOpError() << "takes a tagged value for an address" << help
                           << "convert between it and !gc.ref with gc.bitcast or gc.unpack";
}

Operation *Layouts::symbol(FlatSymbolRefAttr name) const {
  return name ? symbols.lookupNearestSymbolFrom(op, name) : nullptr;
}

LayoutOp Layouts::named(FlatSymbolRefAttr name) const {
  return lookUp<LayoutOp>(op, name, "gc.layout", symbols);
}

LayoutOp Layouts::usedFor(Type object, FlatSymbolRefAttr name) const {
  if (failed(verifyUntagged(op, object)))
    return nullptr;
  if (fits(object, RefType::get(op->getContext(), name)))
    return named(name);
  op->emitOpError() << "uses layout " << name << " for an object of type " << object << help
                    << "retype it with gc.bitcast";
  return nullptr;
}

SmallVector<LayoutOp> Layouts::lineage(LayoutOp layout) const {
  SmallVector<LayoutOp> all;
  for (; layout && all.size() <= longestLineage;
       layout = dyn_cast_or_null<LayoutOp>(symbol(layout.getExtendsAttr())))
    all.push_back(layout);
  return all;
}

SmallVector<Member> Layouts::fields(LayoutOp layout) const {
  SmallVector<Member> all;
  SmallVector<LayoutOp> owners = lineage(layout);
  for (LayoutOp owner : llvm::reverse(owners))
    for (size_t index : llvm::seq(owner.getFields().size()))
      all.push_back(ownField(owner, index));
  return all;
}

Member Layouts::field(LayoutOp layout, uint64_t index) const {
  SmallVector<LayoutOp> owners = lineage(layout);
  for (LayoutOp owner : llvm::reverse(owners)) {
    if (index < owner.getFields().size())
      return ownField(owner, index);
    index -= owner.getFields().size();
  }
  return {};
}

Member Layouts::element(LayoutOp layout) const {
  for (LayoutOp owner : lineage(layout))
    if (owner.getElement())
      return {*owner.getElement(), owner.getElementKind().value_or("")};
  return {};
}

Operation *Layouts::data(LayoutOp layout) const {
  for (LayoutOp owner : lineage(layout))
    if (owner.getDataAttr())
      return symbol(owner.getDataAttr());
  return nullptr;
}

// An untyped reference agrees with every reference, but only LLVM's spelling
// agrees with a tagged value.
bool Layouts::fits(Type from, Type to) const {
  if (from == to || !isReference(from) || !isReference(to))
    return from == to;
  if ((isa<TaggedType>(from) && isa<RefType>(to)) || (isa<RefType>(from) && isa<TaggedType>(to)))
    return false;
  auto isWanted = [&](LayoutOp owner) { return owner.getSymNameAttr() == layoutOf(to).getAttr(); };
  return !layoutOf(from) || !layoutOf(to) ||
         llvm::any_of(lineage(dyn_cast_or_null<LayoutOp>(symbol(layoutOf(from)))), isWanted);
}

LogicalResult Layouts::requireArray(LayoutOp layout) const {
  if (element(layout).type)
    return success();
  return op->emitOpError() << "needs an array, but layout @" << layout.getSymName()
                           << " has no elements" << help << "add `elements(TYPE)` to the layout";
}

LogicalResult Layouts::requireKnown(Type type) const {
  return success((!layoutOf(type) || named(layoutOf(type))) &&
                 llvm::all_of(partsOf(type), [&](Type it) { return succeeded(requireKnown(it)); }));
}

LogicalResult LayoutOp::verify() {
  if ((getFieldKinds() && getFieldKinds()->size() != getFields().size()) ||
      (getElementKind() && !getElement()))
    return emitOpError() << "has kinds that are not those of its members" << help
                         << "give one for each field, or none";
  bool hasKey = false;
  for (auto [index, member] : llvm::enumerate(ownMembers(*this))) {
    auto [type, kind] = member;
    if (failed(verifyStorable(*this, type)))
      return failure();
    if (!llvm::is_contained({"", "const", "weak", "ephemeral"}, kind))
      return emitOpError() << "has a member of the unknown kind '" << kind << "'" << help
                           << "use const, weak or ephemeral";
    if ((kind == "weak" || kind == "ephemeral") && !isReference(type))
      return emitOpError() << "has a member of type " << type << " that is " << kind << help
                           << "only a reference can be";
    if (kind == "ephemeral" && (!hasKey || index == getFields().size()))
      return emitOpError() << "has an ephemeral member without a key" << help
                           << "make it a field, behind the weak field that is its key";
    hasKey |= kind == "weak";
  }
  return success();
}

LogicalResult LayoutOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Layouts layouts(*this, symbols);
  for (Member member : ownMembers(*this))
    if (failed(layouts.requireKnown(member.type)))
      return failure();
  Operation *data = layouts.symbol(getDataAttr());
  auto variable = dyn_cast_or_null<LLVM::GlobalOp>(data);
  if (getData() && !isa_and_nonnull<ConstantOp>(data) &&
      !(variable && !variable.getThreadLocal_() && variable.getAddrSpace() == 0))
    return emitOpError() << "has " << getDataAttr() << " for its data" << help
                         << "name a gc.constant, or an llvm.mlir.global that is not thread-local";
  if (!getExtends())
    return success();

  LayoutOp parent = layouts.named(getExtendsAttr());
  if (!parent)
    return failure();
  if (layouts.lineage(*this).size() > longestLineage)
    return emitOpError() << "extends itself, or more than " << longestLineage - 1 << " layouts"
                         << help << "shorten the chain of `extends`";
  if (parent.isPrivate() && isPublic())
    return emitOpError() << "is public, but extends a private layout" << help
                         << "make both public, or both private";
  if (layouts.element(parent).type && !ownMembers(*this).empty())
    return emitOpError() << "adds members to an array, which would move its elements" << help
                         << "remove them, or extend a layout that is no array";
  if (getElement() && layouts.field(parent, 0).type)
    return emitOpError() << "adds elements, whose length would move the fields of "
                         << getExtendsAttr() << help << "extend a layout that has no fields";
  auto kindOf = [](Operation *symbol) {
    auto constant = dyn_cast<ConstantOp>(symbol);
    return constant ? typeOf(constant) : Type(LLVM::LLVMPointerType::get(symbol->getContext()));
  };
  Operation *inherited = layouts.data(parent);
  if (data && inherited && !layouts.fits(kindOf(data), kindOf(inherited)))
    return emitOpError() << "has data of type " << kindOf(data) << ", but that of "
                         << getExtendsAttr() << " is " << kindOf(inherited) << help
                         << "give it that layout, or one that extends it";
  return success();
}
