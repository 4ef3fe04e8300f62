// Drives upstream's importer one function at a time, and adds to each op what
// that importer leaves out.

#include "LlvmSource.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "mlir/Target/LLVMIR/ModuleImport.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

using Attachments = SmallVector<std::pair<unsigned, llvm::MDNode *>>;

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

class Importer {
public:
  Importer(LlvmSource &source, ModuleOp module)
      : source(source), module(module), builder(module.getContext()),
        metadata(module.getContext()), disguise(source, metadata, module.getContext()),
        // Its destructor needs types that upstream does not publish, so it is never
        // destroyed. The LLVM context frees the module, which is most of what it holds.
        upstream(*new LLVM::ModuleImport(
            module, std::unique_ptr<llvm::Module>(source.module), false, false, false, false)) {
    source.context.getMDKindNames(kindNames);
  }

  void run();

private:
  LogicalResult attempt(const llvm::Function *function, function_ref<LogicalResult()> step);
  void takeNamedMetadata();
  LogicalResult importAliasMetadata();
  LogicalResult importFunction(llvm::Function &function);
  void completeModule();
  void completeSymbol(llvm::GlobalValue &symbol, Operation *op);
  void completeDeclaration(llvm::Function &function, LLVM::LLVMFuncOp op);
  void completeInstruction(llvm::Instruction &instruction, Operation *op);
  void completeCall(llvm::CallBase &call, Operation *op, NamedAttrList &properties);
  void addBundles(llvm::CallBase &call, Operation *op);
  void addMetadata(const llvm::Value &owner, const Attachments &attachments, Operation *op);
  void addNoted(const llvm::Value &owner, NamedAttrList &properties, Operation *op);
  void addParameterAttributes(const llvm::Value &owner, llvm::AttributeList attributes,
                              unsigned count, Operation *op);
  ArrayAttr encodeUnless(const llvm::Value &owner, llvm::AttributeSet attributes,
                         function_ref<bool(llvm::Attribute)> isKept);
  void reportLostHints(llvm::Instruction &instruction, Operation *op);
  void setLocation(Operation *op, const llvm::Value &origin, bool hasDebugInfo);

  LlvmSource &source;
  ModuleOp module;
  Builder builder;
  residue::MetadataEncoder metadata;
  Disguise disguise;
  LLVM::ModuleImport &upstream;
  SmallVector<StringRef> kindNames;
  /// What upstream has reported since the last step.
  std::string error;
  bool warned = false;
};

LogicalResult Importer::attempt(const llvm::Function *function,
                                function_ref<LogicalResult()> step) {
  error.clear();
  warned = false;
  if (succeeded(step()))
    return success();
  const llvm::Value *subject = function ? LlvmSource::findMention(*function, error) : nullptr;
  if (auto *instruction = dyn_cast_or_null<llvm::Instruction>(subject))
    error = std::string("this ") + instruction->getOpcodeName() + " instruction";
  else
    error = "this, which MLIR refuses: " + error;
  source.report(Finding::MeaningLost, subject, error);
  return failure();
}

/// Upstream knows a few names and some of their entries, so it is shown none.
void Importer::takeNamedMetadata() {
  NamedAttrList named;
  for (auto &list : llvm::make_early_inc_range(source.module->named_metadata())) {
    if (list.getName() == "llvm.dbg.cu")
      continue;
    SmallVector<Attribute> nodes;
    for (llvm::MDNode *node : list.operands()) {
      if (Attribute encoded = metadata.encode(node))
        nodes.push_back(encoded);
      else
        source.report(Finding::HintLost, nullptr, "an entry of !" + list.getName());
    }
    named.append(list.getName(), builder.getArrayAttr(nodes));
    list.eraseFromParent();
  }
  if (!named.empty())
    module->setAttr(residue::metadata, named.getDictionary(module.getContext()));
}

/// Upstream refuses a whole module for one unusual node, such as a sized TBAA tag.
LogicalResult Importer::importAliasMetadata() {
  if (succeeded(upstream.convertMetadata()))
    return success();
  source.report(Finding::HintLost, nullptr,
                "the metadata on aliasing, which has a form that MLIR lacks");
  using Kinds = llvm::LLVMContext;
  for (llvm::Function &function : *source.module) {
    for (auto &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      for (auto kind : {Kinds::MD_tbaa, Kinds::MD_alias_scope, Kinds::MD_noalias,
                        Kinds::MD_access_group})
        instruction.setMetadata(kind, nullptr);
      auto *call = dyn_cast<llvm::CallInst>(&instruction);
      if (call && call->getIntrinsicID() == llvm::Intrinsic::experimental_noalias_scope_decl)
        call->eraseFromParent();
    }
  }
  return upstream.convertMetadata();
}

/// Under debug information the place in the file is only the metadata of a fused
/// location, since the export would otherwise take it for a line of the source.
void Importer::setLocation(Operation *op, const llvm::Value &origin, bool hasDebugInfo) {
  Location place = source.locate(&origin);
  op->setLoc(hasDebugInfo ? builder.getFusedLoc(op->getLoc(), LocationAttr(place)) : place);
}

ArrayAttr Importer::encodeUnless(const llvm::Value &owner, llvm::AttributeSet attributes,
                                 function_ref<bool(llvm::Attribute)> isKept) {
  SmallVector<Attribute> entries;
  for (llvm::Attribute attribute : attributes) {
    if (isKept(attribute))
      continue;
    if (Attribute entry = residue::encodeAttribute(builder.getContext(), attribute))
      entries.push_back(entry);
    else
      source.report(Finding::MeaningLost, &owner, "the attribute " + attribute.getAsString());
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
      source.report(Finding::HintLost, &owner, "the metadata !" + kindNames[kind]);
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
        return source.report(Finding::MeaningLost, &call,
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
    source.report(Finding::MeaningLost, &call, "the operand bundle \"" + tags.back() + "\"");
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

void Importer::completeInstruction(llvm::Instruction &instruction, Operation *op) {
  NamedAttrList properties;
  if (auto *call = dyn_cast<llvm::CallBase>(&instruction))
    completeCall(*call, op, properties);
  else if (auto *compare = dyn_cast<llvm::ICmpInst>(&instruction); compare && compare->hasSameSign())
    properties.append("samesign", builder.getUnitAttr());
  else if (auto *slot = dyn_cast<llvm::AllocaInst>(&instruction); slot && slot->isSwiftError())
    properties.append("swifterror", builder.getUnitAttr());
  else if (auto *slot = dyn_cast<llvm::AllocaInst>(&instruction); slot && slot->isUsedWithInAlloca())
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
  auto lose = [&](StringRef what) { source.report(Finding::HintLost, &instruction, what); };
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

void Importer::completeSymbol(llvm::GlobalValue &symbol, Operation *op) {
  NamedAttrList properties;
  auto number = [&](StringRef key, unsigned value) {
    properties.append(key, builder.getI32IntegerAttr(value));
  };
  if (symbol.getDLLStorageClass())
    number("dll_storage", symbol.getDLLStorageClass());
  if (symbol.getThreadLocalMode() > llvm::GlobalValue::GeneralDynamicTLSModel)
    number("tls_model", symbol.getThreadLocalMode());
  if (symbol.hasPartition())
    properties.append("partition", builder.getStringAttr(symbol.getPartition()));
  if (symbol.hasSanitizerMetadata()) {
    auto flags = symbol.getSanitizerMetadata();
    number("sanitizer", flags.NoAddress | flags.NoHWAddress << 1 | flags.Memtag << 2 |
                            flags.IsDynInit << 3);
  }
  auto *variable = dyn_cast<llvm::GlobalVariable>(&symbol);
  if (variable && variable->getCodeModel())
    number("code_model", *variable->getCodeModel());
  if (variable && variable->isExternallyInitialized())
    cast<LLVM::GlobalOp>(op).setExternallyInitialized(true);
  if (isa<llvm::Function>(symbol) && symbol.isDeclaration() && symbol.hasSection())
    properties.append("section", builder.getStringAttr(symbol.getSection()));
  addNoted(symbol, properties, op);

  if (auto *object = dyn_cast<llvm::GlobalObject>(&symbol); object && object->hasMetadata()) {
    // A symbol may have several attachments of one kind, so they are a list.
    Attachments attachments;
    object->getAllMetadata(attachments);
    llvm::MapVector<unsigned, SmallVector<Attribute>> byKind;
    for (auto [kind, node] : attachments) {
      if (Attribute encoded = metadata.encode(node))
        byKind[kind].push_back(encoded);
      else if (kind != llvm::LLVMContext::MD_dbg)
        source.report(Finding::HintLost, &symbol,
                      "the metadata !" + kindNames[kind] + " of @" + symbol.getName());
    }
    NamedAttrList lists;
    for (auto &[kind, nodes] : byKind)
      lists.append(kindNames[kind], builder.getArrayAttr(nodes));
    if (!lists.empty())
      op->setAttr(residue::metadata, lists.getDictionary(builder.getContext()));
  }
  if (StringAttr name = disguise.trueNames.lookup(&symbol))
    SymbolTable::setSymbolName(op, name);
}

/// Upstream exports most string attributes that it has names for only on definitions.
void Importer::completeDeclaration(llvm::Function &function, LLVM::LLVMFuncOp op) {
  auto isKept = [&](llvm::Attribute entry) {
    if (!entry.isStringAttribute())
      return !entry.hasAttribute(llvm::Attribute::VScaleRange);
    Attribute encoded = residue::encodeAttribute(op.getContext(), entry);
    return llvm::is_contained({"frame-pointer", "target-cpu", "target-features"},
                              entry.getKindAsString()) ||
           (op.getPassthrough() && llvm::is_contained(*op.getPassthrough(), encoded));
  };
  if (ArrayAttr rest = encodeUnless(function, function.getAttributes().getFnAttrs(), isKept))
    op->setAttr(residue::passthrough, rest);
}

LogicalResult Importer::importFunction(llvm::Function &function) {
  if (function.getAddressSpace() != 0) {
    source.report(Finding::MeaningLost, &function, "a function outside address space 0");
    return failure();
  }
  Block *symbols = module.getBody();
  Operation *previous = symbols->empty() ? nullptr : &symbols->back();
  if (failed(attempt(&function, [&] { return upstream.processFunction(&function); })))
    return failure();
  // An intrinsic that has an op is not declared.
  if (symbols->empty() || &symbols->back() == previous)
    return success();

  Operation *functionOp = &symbols->back();
  bool hasDebugInfo = function.getSubprogram();
  setLocation(functionOp, function, hasDebugInfo);
  addParameterAttributes(function, function.getAttributes(), function.arg_size(), functionOp);
  completeSymbol(function, functionOp);
  if (function.isDeclaration())
    completeDeclaration(function, cast<LLVM::LLVMFuncOp>(functionOp));
  for (llvm::BasicBlock &block : function) {
    if (!upstream.lookupBlock(&block)) {
      if (block.size() > 1)
        source.report(Finding::HintLost, &block.front(), "this unreachable block");
      continue;
    }
    for (llvm::Instruction &instruction : block) {
      Operation *op = upstream.lookupOperation(&instruction);
      reportLostHints(instruction, op);
      if (op) {
        setLocation(op, instruction, hasDebugInfo);
        completeInstruction(instruction, op);
      } else if (Value phi = upstream.lookupValue(&instruction); phi && !hasDebugInfo) {
        phi.setLoc(source.locate(&instruction));
      }
    }
  }
  if (!function.isDeclaration() && !hasDebugInfo)
    for (BlockArgument argument : functionOp->getRegion(0).getArguments())
      argument.setLoc(functionOp->getLoc());
  return success();
}

void Importer::completeModule() {
  llvm::Module &original = *source.module;
  for (Operation &op : *module.getBody())
    if (isa<LLVM::GlobalOp, LLVM::AliasOp, LLVM::IFuncOp>(op))
      completeSymbol(*original.getNamedValue(SymbolTable::getSymbolName(&op)), &op);

  if (!original.getTargetTriple().empty())
    upstream.convertTargetTriple();
  upstream.convertModuleLevelAsm();
  if (StringRef layout = original.getDataLayoutStr(); !layout.empty()) {
    // The export prefers the string. The other form is for MLIR's own passes.
    module->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(), builder.getStringAttr(layout));
    if (auto entries = translateDataLayout(original.getDataLayout(), module.getContext()))
      module->setAttr(DLTIDialect::kDataLayoutAttrName, entries);
  }
  if (!original.debug_compile_units().empty())
    source.report(Finding::HintLost, nullptr,
                  "the debug information that MLIR lacks, such as checksums, unused types, "
                  "template parameters and static members");

  NamedAttrList properties;
  properties.append("source_filename", builder.getStringAttr(original.getSourceFileName()));
  if (!metadata.getTable().empty())
    properties.append("nodes", builder.getArrayAttr(metadata.getTable()));
  module->setAttr(residue::properties, properties.getDictionary(module.getContext()));
}

void Importer::run() {
  // Upstream's warnings have no place, and most are about things that are kept here.
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      warned = true;
    else if (error.empty())
      error = diagnostic.str();
  });
  takeNamedMetadata();
  auto beforeFunctions = [&] {
    return success(succeeded(upstream.initializeImportInterface()) &&
                   succeeded(upstream.convertComdats()) && succeeded(importAliasMetadata()) &&
                   (error.clear(), succeeded(upstream.convertGlobals())));
  };
  if (source.hasFailed() || failed(attempt(nullptr, beforeFunctions)))
    return;
  for (llvm::Function &function : *source.module)
    if (failed(importFunction(function)))
      return;
  if (succeeded(attempt(nullptr, [&] { return upstream.convertAliases(); })) &&
      succeeded(attempt(nullptr, [&] { return upstream.convertIFuncs(); })))
    completeModule();
}

} // namespace

/// Reads text or bitcode into a module that has yet to be verified. It is null
/// if anything worse than a lost hint was found.
extern "C" MlirModule gcImportLlvm(MlirContext wrapped, MlirStringRef bytes,
                                   MlirStringRef name, FindingCallback callback,
                                   void *data) {
  MLIRContext *context = unwrap(wrapped);
  registerLLVMDialectImport(*context);
  context->loadDialect<LLVM::LLVMDialect, DLTIDialect>();
  context->getOrLoadDialect("gc");
  LlvmSource source(StringAttr::get(context, unwrap(name)), callback, data);
  if (failed(source.parse(unwrap(bytes))))
    return {nullptr};
  OwningOpRef<ModuleOp> module = ModuleOp::create(source.locate(nullptr));
  Importer(source, *module).run();
  return wrap(source.hasFailed() ? ModuleOp() : module.release());
}
