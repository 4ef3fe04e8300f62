// Writes LLVM's attributes and metadata as MLIR attributes, and reads them back.

#include "Residue.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/ConstantRangeList.h"
#include "llvm/IR/Constants.h"

namespace mlir::gc::residue {

Attribute encodeAttribute(MLIRContext *context, llvm::Attribute attribute) {
  Builder builder(context);
  bool isString = attribute.isStringAttribute();
  StringRef key = isString
                      ? attribute.getKindAsString()
                      : llvm::Attribute::getNameFromAttrKind(attribute.getKindAsEnum());
  std::string value;
  if (isString) {
    value = attribute.getValueAsString();
  } else if (attribute.isIntAttribute()) {
    value = llvm::utostr(attribute.getValueAsInt());
  } else if (attribute.isConstantRangeAttribute()) {
    const llvm::ConstantRange &range = attribute.getValueAsConstantRange();
    llvm::raw_string_ostream(value) << "i" << range.getBitWidth() << " "
                                    << toString(range.getLower(), 10, false) << ", "
                                    << toString(range.getUpper(), 10, false);
  } else if (attribute.isConstantRangeListAttribute()) {
    llvm::raw_string_ostream bounds(value);
    llvm::interleaveComma(attribute.getValueAsConstantRangeList(), bounds,
                          [&](const llvm::ConstantRange &range) {
                            bounds << range.getLower() << ", " << range.getUpper();
                          });
  } else if (!attribute.isEnumAttribute()) {
    return {};
  }
  if (value.empty())
    return builder.getStringAttr(key);
  return builder.getStrArrayAttr({key, value});
}

static LogicalResult addRange(StringRef text, llvm::AttrBuilder &attributes) {
  unsigned width;
  APInt lower, upper;
  if (!text.consume_front("i") || text.consumeInteger(10, width) ||
      !text.consume_front(" ") || text.consumeInteger(10, lower) ||
      !text.consume_front(", ") || text.getAsInteger(10, upper) ||
      width > llvm::IntegerType::MAX_INT_BITS || !lower.isIntN(width) || !upper.isIntN(width))
    return failure();
  attributes.addRangeAttr({lower.zextOrTrunc(width), upper.zextOrTrunc(width)});
  return success();
}

static LogicalResult addRanges(StringRef text, llvm::AttrBuilder &attributes) {
  SmallVector<StringRef> bounds;
  SmallVector<llvm::ConstantRange> ranges;
  text.split(bounds, ", ");
  for (size_t next = 0; next < bounds.size(); next += 2) {
    int64_t lower, upper;
    if (next + 1 == bounds.size() || bounds[next].getAsInteger(10, lower) ||
        bounds[next + 1].getAsInteger(10, upper) || lower >= upper)
      return failure();
    ranges.emplace_back(APInt(64, lower, true), APInt(64, upper, true));
  }
  attributes.addConstantRangeListAttr(llvm::Attribute::Initializes, ranges);
  return success();
}

LogicalResult decodeAttributes(Attribute list, llvm::AttrBuilder &attributes) {
  auto entries = dyn_cast<ArrayAttr>(list);
  if (!entries)
    return failure();
  for (Attribute entry : entries) {
    StringAttr key = dyn_cast<StringAttr>(entry);
    StringRef value;
    if (auto pair = dyn_cast<ArrayAttr>(entry);
        pair && pair.size() == 2 && isa<StringAttr>(pair[1])) {
      key = dyn_cast<StringAttr>(pair[0]);
      value = cast<StringAttr>(pair[1]);
    }
    if (!key)
      return failure();

    auto kind = llvm::Attribute::getAttrKindFromName(key);
    uint64_t number;
    if (kind == llvm::Attribute::None)
      attributes.addAttribute(key, value);
    else if (llvm::Attribute::isEnumAttrKind(kind) && value.empty())
      attributes.addAttribute(kind);
    else if (llvm::Attribute::isIntAttrKind(kind) && !value.getAsInteger(10, number))
      attributes.addRawIntAttr(kind, number);
    else if (!(kind == llvm::Attribute::Range && succeeded(addRange(value, attributes))) &&
             !(kind == llvm::Attribute::Initializes && succeeded(addRanges(value, attributes))))
      return failure();
  }
  return success();
}

Attribute MetadataEncoder::encodeLeaf(const llvm::Metadata *leaf) {
  Builder builder(context);
  if (!leaf)
    return builder.getUnitAttr();
  if (auto *string = dyn_cast<llvm::MDString>(leaf))
    return builder.getStringAttr(string->getString());
  auto *wrapper = dyn_cast<llvm::ConstantAsMetadata>(leaf);
  llvm::Constant *constant = wrapper ? wrapper->getValue() : nullptr;
  if (!constant || constant->getType()->isVectorTy())
    return {};
  if (auto *integer = dyn_cast<llvm::ConstantInt>(constant))
    return builder.getIntegerAttr(builder.getIntegerType(integer->getBitWidth()),
                                  integer->getValue());
  if (auto *global = dyn_cast<llvm::GlobalValue>(constant))
    return FlatSymbolRefAttr::get(context, global->getName());
  auto *real = dyn_cast<llvm::ConstantFP>(constant);
  if (real && real->getType()->isFloatTy())
    return builder.getFloatAttr(builder.getF32Type(), real->getValue());
  if (real && real->getType()->isDoubleTy())
    return builder.getFloatAttr(builder.getF64Type(), real->getValue());
  return {};
}

Attribute MetadataEncoder::reference(const llvm::MDNode *node) {
  Builder builder(context);
  return builder.getDictionaryAttr(
      builder.getNamedAttr("node", builder.getI64IntegerAttr(indices.at(node))));
}

ArrayAttr MetadataEncoder::operands(const llvm::MDNode *node) {
  auto encodeOperand = [&](const llvm::MDOperand &operand) {
    auto *nested = dyn_cast_or_null<llvm::MDNode>(operand.get());
    return nested ? reference(nested) : encodeLeaf(operand);
  };
  return ArrayAttr::get(context, llvm::map_to_vector(node->operands(), encodeOperand));
}

Attribute MetadataEncoder::encode(const llvm::MDNode *root) {
  if (indices.contains(root))
    return reference(root);
  llvm::SmallSetVector<const llvm::MDNode *, 8> found;
  found.insert(root);
  bool inTable = root->isDistinct();
  for (size_t next = 0; next < found.size(); ++next) {
    if (!isa<llvm::MDTuple>(found[next]))
      return {};
    for (const llvm::Metadata *operand : found[next]->operands()) {
      auto *nested = dyn_cast_or_null<llvm::MDNode>(operand);
      if (!nested && !encodeLeaf(operand))
        return {};
      if (nested && !indices.contains(nested))
        found.insert(nested);
      inTable |= nested == root;
    }
  }

  auto added = found.getArrayRef().drop_front(inTable ? 0 : 1);
  for (auto [offset, node] : llvm::enumerate(added))
    indices[node] = table.size() + offset;
  Builder builder(context);
  for (const llvm::MDNode *node : added) {
    Attribute entry = operands(node);
    if (node->isDistinct())
      entry = builder.getDictionaryAttr(builder.getNamedAttr("distinct", entry));
    table.push_back(entry);
  }
  return inTable ? reference(root) : operands(root);
}

MetadataDecoder::MetadataDecoder(llvm::Module &module, ArrayRef<Attribute> table)
    : module(module), nodes(table.size()) {
  llvm::LLVMContext &context = module.getContext();
  std::vector<llvm::TempMDTuple> placeholders;
  for (llvm::TrackingMDNodeRef &node : nodes)
    node.reset(placeholders.emplace_back(llvm::MDTuple::getTemporary(context, {})).get());
  for (size_t index = table.size(); index-- > 0;) {
    auto marked = dyn_cast<DictionaryAttr>(table[index]);
    llvm::MDNode *node =
        marked ? llvm::MDTuple::getDistinct(context,
                                            operands(marked.getAs<ArrayAttr>("distinct")))
               : llvm::MDTuple::get(context, operands(dyn_cast<ArrayAttr>(table[index])));
    placeholders[index]->replaceAllUsesWith(node);
  }
  for (llvm::TrackingMDNodeRef &node : nodes)
    node->resolveCycles();
}

SmallVector<llvm::Metadata *> MetadataDecoder::operands(ArrayAttr encoded) {
  return llvm::map_to_vector(encoded ? encoded.getValue() : ArrayRef<Attribute>(),
                             [&](Attribute operand) { return decodeOperand(operand); });
}

llvm::Metadata *MetadataDecoder::decodeOperand(Attribute encoded) {
  llvm::LLVMContext &context = module.getContext();
  if (auto string = dyn_cast<StringAttr>(encoded))
    return llvm::MDString::get(context, string);
  if (auto reference = dyn_cast<DictionaryAttr>(encoded)) {
    auto index = reference.getAs<IntegerAttr>("node");
    bool exists = index && index.getValue().ult(nodes.size());
    return exists ? nodes[index.getValue().getZExtValue()].get() : nullptr;
  }
  llvm::Constant *constant = nullptr;
  if (auto integer = dyn_cast<IntegerAttr>(encoded))
    constant = llvm::ConstantInt::get(context, integer.getValue());
  else if (auto real = dyn_cast<FloatAttr>(encoded))
    constant = llvm::ConstantFP::get(context, real.getValue());
  else if (auto symbol = dyn_cast<FlatSymbolRefAttr>(encoded))
    constant = module.getNamedValue(symbol.getValue());
  return constant ? llvm::ConstantAsMetadata::get(constant) : nullptr;
}

llvm::Metadata *MetadataDecoder::decode(Attribute encoded) {
  if (auto tuple = dyn_cast<ArrayAttr>(encoded))
    return llvm::MDTuple::get(module.getContext(), operands(tuple));
  return decodeOperand(encoded);
}

} // namespace mlir::gc::residue
