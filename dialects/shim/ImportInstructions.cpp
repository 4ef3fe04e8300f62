// Adds to an imported op what upstream leaves out of its instruction: bundles,
// attributes, metadata and flags.

#include "Importer.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

/// The attribute in which upstream keeps a kind of metadata, on the ops that have it.
StringRef upstreamNameOfMetadata(StringRef kind) {
  return llvm::StringSwitch<StringRef>(kind)
      .Case("alias.scope", "alias_scopes")
      .Case("invariant.group", "invariantGroup")
      .Case("invariant.load", "invariant")
      .Case("llvm.access.group", "access_groups")
      .Case("llvm.loop", "loop_annotation")
      .Case("mmra", "llvm.mmra")
      .Case("noalias", "noalias_scopes")
      .Case("prof", "branch_weights")
      .Cases({"dereferenceable", "nontemporal", "tbaa"}, kind)
      .Default("");
}

/// The same for an attribute of a call.
StringRef upstreamNameOfAttribute(llvm::Attribute attribute) {
  if (attribute.isStringAttribute())
    return "";
  return llvm::StringSwitch<StringRef>(
             llvm::Attribute::getNameFromAttrKind(attribute.getKindAsEnum()))
      .Case("alwaysinline", "always_inline")
      .Case("convergent", "convergent")
      .Case("inlinehint", "inline_hint")
      .Case("memory", "memory_effects")
      .Case("noinline", "no_inline")
      .Case("nounwind", "no_unwind")
      .Case("willreturn", "will_return")
      .Default("");
}

LLVM::MemoryEffectsAttr effectsOf(MLIRContext *context, llvm::MemoryEffects effects) {
  if (effects == llvm::MemoryEffects::unknown())
    return {};
  using Where = llvm::IRMemLocation;
  auto on = [&](Where where) { return LLVM::ModRefInfo(effects.getModRef(where)); };
  return LLVM::MemoryEffectsAttr::get(context, on(Where::Other), on(Where::ArgMem),
                                      on(Where::InaccessibleMem), on(Where::ErrnoMem),
                                      on(Where::TargetMem0), on(Where::TargetMem1));
}

bool has(Operation *op, StringRef name) { return !name.empty() && op->getAttr(name); }

bool isInDictionary(llvm::Attribute attribute, DictionaryAttr known) {
  if (!known || attribute.isStringAttribute())
    return false;
  StringRef name = llvm::Attribute::getNameFromAttrKind(attribute.getKindAsEnum());
  return known.contains(name == "captures" ? "llvm.nocapture" : ("llvm." + name).str());
}

} // namespace

ArrayAttr Importer::encodeUnless(const llvm::Value &owner, llvm::AttributeSet attributes,
                                 function_ref<bool(llvm::Attribute)> isKept) {
  SmallVector<Attribute> entries;
  for (llvm::Attribute attribute : attributes) {
    if (isKept(attribute))
      continue;
    if (Attribute entry = residue::encodeAttribute(builder.getContext(), attribute))
      entries.push_back(entry);
    else
      source.report(GcFinding::MeaningLost, &owner, "the attribute " + attribute.getAsString());
  }
  return entries.empty() ? nullptr : builder.getArrayAttr(entries);
}

/// The additions go inside the dictionaries, so that they stay with their values.
void Importer::addParameterAttributes(const llvm::Value &owner,
                                      llvm::AttributeList attributes, unsigned count,
                                      Operation *op) {
  auto complete = [&](StringRef name, unsigned first, unsigned count) {
    SmallVector<Attribute> dictionaries(count, builder.getDictionaryAttr({}));
    if (auto known = op->getAttrOfType<ArrayAttr>(name))
      dictionaries.assign(known.begin(), known.end());
    bool changed = false;
    for (auto [index, slot] : llvm::enumerate(dictionaries)) {
      auto known = cast<DictionaryAttr>(slot);
      auto isKept = [&](llvm::Attribute entry) { return isInDictionary(entry, known); };
      if (ArrayAttr rest = encodeUnless(owner, attributes.getAttributes(first + index), isKept)) {
        NamedAttrList all(known);
        all.set(residue::passthrough, rest);
        slot = all.getDictionary(builder.getContext());
        changed = true;
      }
    }
    if (changed)
      op->setAttr(name, builder.getArrayAttr(dictionaries));
  };
  if (attributes.getNumAttrSets() > 2)
    complete("arg_attrs", llvm::AttributeList::FirstArgIndex, count);
  if (attributes.hasRetAttrs())
    complete("res_attrs", llvm::AttributeList::ReturnIndex, 1);
}

void Importer::addMetadata(const llvm::Value &owner, const Attachments &attachments,
                           Operation *op) {
  NamedAttrList rest;
  auto bytes = op->getAttrOfType<LLVM::DereferenceableAttr>("dereferenceable");
  for (auto [kind, node] : attachments) {
    bool isKept = has(op, upstreamNameOfMetadata(kindNames[kind]));
    if (kind == llvm::LLVMContext::MD_dereferenceable)
      isKept = bytes && !bytes.getMayBeNull();
    else if (kind == llvm::LLVMContext::MD_dereferenceable_or_null)
      isKept = bytes && bytes.getMayBeNull();
    else if (kind == llvm::LLVMContext::MD_prof && isKept)
      isKept = !isa<llvm::MDString>(node->getOperand(1));
    else if (kind == llvm::LLVMContext::MD_loop)
      isKept &= !warned; // Upstream skips the hints that it does not know.
    if (isKept || kind == llvm::LLVMContext::MD_dbg)
      continue;
    if (Attribute encoded = metadata.encode(node))
      rest.append(kindNames[kind], encoded);
    else
      source.report(GcFinding::HintLost, &owner, "the metadata !" + kindNames[kind]);
  }
  if (!rest.empty())
    op->setAttr(residue::metadata, rest.getDictionary(builder.getContext()));
}

void Importer::addNoted(const llvm::Value &owner, NamedAttrList &properties, Operation *op) {
  if (unsigned convention = disguise.conventions.lookup(&owner))
    op->setAttr(residue::convention, builder.getI32IntegerAttr(convention));
  properties.append(disguise.properties.lookup(&owner));
  if (!properties.empty())
    op->setAttr(residue::properties, properties.getDictionary(builder.getContext()));
}

void Importer::addBundles(llvm::CallBase &call, Operation *op) {
  SmallVector<Value> operands;
  SmallVector<int32_t> sizes;
  SmallVector<StringRef> tags;
  for (unsigned index = 0; index < call.getNumOperandBundles(); ++index) {
    llvm::OperandBundleUse bundle = call.getOperandBundleAt(index);
    tags.push_back(bundle.getTagName());
    sizes.push_back(bundle.Inputs.size());
    for (llvm::Value *input : bundle.Inputs) {
      FailureOr<Value> operand = failure();
      if (isa<LLVM::CallOp, LLVM::InvokeOp>(op) &&
          isa<llvm::Constant, llvm::Instruction, llvm::Argument>(input))
        operand = upstream.convertValue(input);
      if (failed(operand))
        return source.report(GcFinding::MeaningLost, &call,
                             "the operand bundle \"" + tags.back() + "\"");
      operands.push_back(*operand);
    }
  }
  auto attach = [&](auto owner) {
    op->insertOperands(op->getNumOperands(), operands);
    owner.getProperties().operandSegmentSizes.back() = operands.size();
    owner.setOpBundleSizes(sizes);
    owner.setOpBundleTagsAttr(builder.getStrArrayAttr(tags));
  };
  if (auto plain = dyn_cast<LLVM::CallOp>(op))
    attach(plain);
  else if (auto invoke = dyn_cast<LLVM::InvokeOp>(op))
    attach(invoke);
  else
    source.report(GcFinding::MeaningLost, &call, "the operand bundle \"" + tags.back() + "\"");
}

void Importer::completeCall(llvm::CallBase &call, Operation *op, NamedAttrList &properties) {
  llvm::AttributeList attributes = call.getAttributes();
  // Upstream mixes in the callee's effects, which would outlive their removal there.
  if (auto plain = dyn_cast<LLVM::CallOp>(op))
    plain.setMemoryEffectsAttr(effectsOf(op->getContext(), attributes.getMemoryEffects()));
  auto isKept = [&](llvm::Attribute entry) { return has(op, upstreamNameOfAttribute(entry)); };
  if (ArrayAttr rest = encodeUnless(call, attributes.getFnAttrs(), isKept))
    op->setAttr(residue::passthrough, rest);

  if (isa<LLVM::CallOp, LLVM::InvokeOp, LLVM::CallIntrinsicOp>(op)) {
    addParameterAttributes(call, attributes, call.arg_size(), op);
  } else {
    // The operands of such an op need not be the arguments of the call.
    bool hasOwn = isa<ArgAndResultAttrsOpInterface>(op);
    auto isOwn = [&](llvm::Attribute entry) {
      return entry.isTypeAttribute() ||
             (hasOwn && (entry.isConstantRangeAttribute() ||
                         entry.hasAttribute(llvm::Attribute::Dereferenceable) ||
                         entry.hasAttribute(llvm::Attribute::Alignment) ||
                         entry.hasAttribute(llvm::Attribute::NonNull) ||
                         entry.hasAttribute(llvm::Attribute::NoUndef)));
    };
    SmallVector<Attribute> lists;
    for (unsigned index = 0; index <= call.arg_size(); ++index)
      if (ArrayAttr rest = encodeUnless(call, attributes.getAttributes(index), isOwn))
        lists.push_back(builder.getArrayAttr({builder.getI32IntegerAttr(index), rest}));
    if (!lists.empty())
      properties.append("attributes", builder.getArrayAttr(lists));
  }

  if (call.hasOperandBundles() && !isa<LLVM::AssumeOp>(op))
    addBundles(call, op);
  if (StringAttr name = disguise.trueNames.lookup(call.getCalledOperand()))
    op->setAttr("callee", FlatSymbolRefAttr::get(name));
  if (call.getCallingConv() != llvm::CallingConv::C && !has(op, "CConv"))
    op->setAttr(residue::convention, builder.getI32IntegerAttr(call.getCallingConv()));
  if (auto *plain = dyn_cast<llvm::CallInst>(&call);
      plain && plain->getTailCallKind() && !isa<LLVM::CallOp, LLVM::InlineAsmOp>(op))
    properties.append("tail", builder.getI32IntegerAttr(plain->getTailCallKind()));
  if (auto *assembly = dyn_cast<llvm::InlineAsm>(call.getCalledOperand());
      assembly && assembly->canThrow())
    properties.append("unwind", builder.getUnitAttr());
}

/// Many of upstream's ops take fewer types than their intrinsics do. Where `op`
/// refuses those of `call`, the op that calls any intrinsic takes its place.
Operation *Importer::widenIntrinsic(llvm::IntrinsicInst &call, Operation *op) {
  if (succeeded(op->getName().verifyInvariants(op)))
    return op;
  SmallVector<Value> arguments;
  for (llvm::Value *argument : call.args()) {
    FailureOr<Value> converted = failure();
    if (!argument->getType()->isMetadataTy())
      converted = upstream.convertValue(argument);
    if (failed(converted))
      return op;
    arguments.push_back(*converted);
  }
  OpBuilder before(op);
  auto general = LLVM::CallIntrinsicOp::create(
      before, op->getLoc(), op->getResultTypes(),
      before.getStringAttr(call.getCalledFunction()->getName()), arguments,
      LLVM::FastmathFlagsAttr::get(op->getContext(), {}));
  upstream.setFastmathFlagsAttr(&call, general);
  widened.emplace_back(op, general);
  return general;
}

void Importer::completeInstruction(llvm::Instruction &instruction, Operation *op) {
  NamedAttrList properties;
  if (auto *call = dyn_cast<llvm::CallBase>(&instruction))
    completeCall(*call, op, properties);
  auto *compare = dyn_cast<llvm::ICmpInst>(&instruction);
  if (compare && compare->hasSameSign())
    properties.append("samesign", builder.getUnitAttr());
  auto *slot = dyn_cast<llvm::AllocaInst>(&instruction);
  if (slot && slot->isSwiftError())
    properties.append("swifterror", builder.getUnitAttr());
  if (slot && slot->isUsedWithInAlloca())
    properties.append("inalloca", builder.getUnitAttr());
  addNoted(instruction, properties, op);

  if (instruction.hasMetadataOtherThanDebugLoc()) {
    Attachments attachments;
    instruction.getAllMetadataOtherThanDebugLoc(attachments);
    addMetadata(instruction, attachments, op);
  }
}

/// `op` is null for a phi.
void Importer::reportLostHints(llvm::Instruction &instruction, Operation *op) {
  auto lose = [&](StringRef what) { source.report(GcFinding::HintLost, &instruction, what); };
  if (isa<llvm::FPMathOperator>(instruction) && instruction.getFastMathFlags().any() &&
      !(op && has(op, "fastmathFlags")))
    lose("these fast-math flags");
  if (!op && instruction.hasMetadataOtherThanDebugLoc())
    lose("the metadata of a phi");
  for (llvm::Value *operand : instruction.operands())
    if (auto *address = dyn_cast<llvm::ConstantExpr>(operand))
      if (auto *offset = dyn_cast<llvm::GEPOperator>(address); offset && offset->getInRange())
        lose("the inrange of a constant address");
}
