// What makes a constant object well formed, and the bits of its numbers.

#include "Layouts.h"
#include "Shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

bool fitsIn(Attribute value, unsigned width) {
  auto number = dyn_cast<IntegerAttr>(value);
  return number && (number.getValue().isIntN(width) || number.getValue().isSignedIntN(width));
}

/// What `value` should have been to go into a `type`; nothing if it is right.
StringRef expectation(const Layouts &layouts, Attribute value, Type type) {
  Operation *symbol = layouts.symbol(dyn_cast<FlatSymbolRefAttr>(value));
  auto list = dyn_cast<ArrayAttr>(value);
  bool isZero = fitsIn(value, 64) && cast<IntegerAttr>(value).getValue().isZero();
  if (SmallVector<Type> parts = partsOf(type); !parts.empty()) {
    if (!list || list.size() != parts.size())
      return "a list with a value for each of its parts";
    for (auto [part, partType] : llvm::zip(list, parts))
      if (StringRef wanted = expectation(layouts, part, partType); !wanted.empty())
        return wanted;
    return "";
  }
  if (isa<RefType>(type)) {
    auto constant = dyn_cast_or_null<ConstantOp>(symbol);
    return isZero || (constant && layouts.fits(typeOf(constant), type))
               ? ""
               : "a gc.constant of that layout, or 0 for null";
  }
  if (isReference(type)) {
    if (list && list.size() == 2 && fitsIn(list[0], 64))
      symbol = layouts.symbol(dyn_cast<FlatSymbolRefAttr>(list[1]));
    return fitsIn(value, 64) || isa_and_nonnull<ConstantOp>(symbol)
               ? ""
               : "a gc.constant, the bits of a number, or [TAG, @constant]";
  }
  if (isa<FloatType>(type))
    return isa<FloatAttr>(value) ? "" : "a float, such as 1.0";
  if (type.isIntOrIndex())
    return fitsIn(value, type.isIndex() ? 64 : type.getIntOrFloatBitWidth())
               ? ""
               : "an integer that fits";
  auto function = dyn_cast_or_null<FunctionOpInterface>(symbol);
  if (isa<FunctionType>(type))
    return isZero || (function && function.getFunctionType() == type)
               ? ""
               : "a function of that type, or 0 for null";
  auto variable = dyn_cast_or_null<LLVM::GlobalOp>(symbol);
  return isZero || function ||
                 (variable && !variable.getThreadLocal_() && variable.getAddrSpace() == 0)
             ? ""
             : "a function, an llvm.mlir.global that is not thread-local, or 0 for null";
}

} // namespace

LogicalResult ConstantOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Layouts layouts(*this, symbols);
  LayoutOp layout = layouts.named(getLayoutAttr());
  if (!layout)
    return failure();
  if (getExternal() && (getFields() || getElements()))
    return emitOpError() << "is extern, but has values" << help << "remove them, or `extern`";
  if (getExternal())
    return success();

  auto check = [&](Attribute value, Member member) -> LogicalResult {
    if (member.kind == "weak" || member.kind == "ephemeral")
      return emitOpError() << "has a member that is " << member.kind << help
                           << "make such an object with gc.new";
    StringRef wanted = value ? expectation(layouts, value, member.type) : "";
    if (wanted.empty())
      return success();
    return emitOpError() << "has " << value << " for a member of type " << member.type << help
                         << "write " << wanted;
  };
  SmallVector<Member> fields = layouts.fields(layout);
  ArrayRef<Attribute> values = getFields() ? getFields()->getValue() : ArrayRef<Attribute>();
  if (values.size() != fields.size())
    return emitOpError() << "has " << values.size() << " values for the " << fields.size()
                         << " fields of " << getLayoutAttr() << help
                         << "write `fields [...]`, with one for each";
  for (auto [value, field] : llvm::zip(values, fields))
    if (failed(check(value, field)))
      return failure();
  if (!getElements())
    return success();

  Member element = layouts.element(layout);
  if (failed(layouts.requireArray(layout)) || failed(check(nullptr, element)))
    return failure();
  if (auto list = dyn_cast<ArrayAttr>(*getElements()))
    return success(llvm::all_of(list, [&](Attribute it) { return succeeded(check(it, element)); }));
  auto dense = dyn_cast<DenseArrayAttr>(*getElements());
  if (dense ? dense.getElementType() == element.type
            : isa<StringAttr>(*getElements()) && element.type.isInteger(8))
    return success();
  return emitOpError() << "has elements that are not of type " << element.type << help
                       << "write a list, an array<TYPE: ...> of that type, or a string for i8";
}

LogicalResult ReferenceOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto constant = lookUp<ConstantOp>(*this, getConstantAttr(), "gc.constant", symbols);
  if (!constant)
    return failure();
  if (isa<TaggedType>(getType()) || Layouts(*this, symbols).fits(typeOf(constant), getType()))
    return success();
  return emitOpError() << "gives a constant of type " << typeOf(constant) << " the type "
                       << getType() << help << "use its own, or !gc.ref";
}

/// The bits that a member of this type has for an integer or a float.
uint64_t gcNumberBits(MlirAttribute number, MlirType type) {
  auto real = dyn_cast<FloatAttr>(unwrap(number));
  if (!real) {
    APInt integer = cast<IntegerAttr>(unwrap(number)).getValue();
    unsigned width = unwrap(type).isInteger() ? unwrap(type).getIntOrFloatBitWidth() : 64;
    return (integer.getBitWidth() == 1 ? integer.zextOrTrunc(width) : integer.sextOrTrunc(width))
        .getZExtValue();
  }
  APFloat value = real.getValue();
  bool isInexact;
  value.convert(cast<FloatType>(unwrap(type)).getFloatSemantics(), APFloat::rmNearestTiesToEven,
                &isInexact);
  return value.bitcastToAPInt().getZExtValue();
}

/// The elements of a dense array as they lie in memory; none for anything else.
MlirStringRef gcDenseArrayBytes(MlirAttribute array) {
  auto dense = dyn_cast<DenseArrayAttr>(unwrap(array));
  ArrayRef<char> bytes = dense ? dense.getRawData() : ArrayRef<char>();
  return {bytes.data(), bytes.size()};
}
