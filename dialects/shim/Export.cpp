// Runs upstream's translation to LLVM IR, and puts the residue back.

#include "Shim.h"
#include "Residue.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "llvm-c/Core.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/ValueHandle.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

using Translated = std::vector<std::pair<Operation *, llvm::WeakVH>>;

/// Notes the instruction that each op with a gc attribute becomes.
struct Recorder : LLVMTranslationDialectInterface {
  using LLVMTranslationDialectInterface::LLVMTranslationDialectInterface;

  LogicalResult amendOperation(Operation *op, ArrayRef<llvm::Instruction *> instructions,
                               NamedAttribute, LLVM::ModuleTranslation &) const override {
    // An op that folds to a constant has none.
    if (record && !instructions.empty() && !op->getNumRegions() &&
        (record->empty() || record->back().first != op))
      record->emplace_back(op, instructions.back());
    return success();
  }

  /// Upstream passes no state to an interface.
  static inline thread_local Translated *record = nullptr;
};

template <typename Kind> Kind propertyOf(Operation *op, StringRef key) {
  auto properties = op->getAttrOfType<DictionaryAttr>(residue::properties);
  return properties ? properties.getAs<Kind>(key) : Kind();
}

std::optional<unsigned> numberIn(Attribute attribute, unsigned largest) {
  auto number = dyn_cast_or_null<IntegerAttr>(attribute);
  if (!number || number.getValue().ugt(largest))
    return std::nullopt;
  return number.getValue().getZExtValue();
}

/// The entries of an array, or none.
ArrayRef<Attribute> elementsOf(Attribute attribute) {
  auto array = dyn_cast_or_null<ArrayAttr>(attribute);
  return array ? array.getValue() : ArrayRef<Attribute>();
}

ArrayRef<NamedAttribute> metadataOf(Operation *op) {
  auto dictionary = op->getAttrOfType<DictionaryAttr>(residue::metadata);
  return dictionary ? dictionary.getValue() : ArrayRef<NamedAttribute>();
}

/// Calls `visit` with each passthrough list inside `arg_attrs` and `res_attrs`,
/// and with LLVM's index for it.
void forEachParameterList(Operation *op, function_ref<void(unsigned, Attribute)> visit) {
  for (auto [name, first] : {std::pair("res_attrs", 0), std::pair("arg_attrs", 1)})
    for (auto [index, entry] : llvm::enumerate(elementsOf(op->getAttr(name))))
      if (auto dictionary = dyn_cast<DictionaryAttr>(entry))
        if (Attribute list = dictionary.get(residue::passthrough))
          visit(first + index, list);
}

/// Turns an initialiser of the type `{ [n x [m x T]], [r x T] }` into one array.
LogicalResult joinChunks(llvm::GlobalVariable &variable) {
  SmallVector<llvm::Constant *> elements;
  auto partsOf = [](llvm::Constant *whole) {
    SmallVector<llvm::Constant *> parts;
    while (llvm::Constant *part = whole->getAggregateElement(parts.size()))
      parts.push_back(part);
    return parts;
  };
  if (!variable.hasInitializer() || !variable.getValueType()->isStructTy())
    return failure();
  SmallVector<llvm::Constant *> halves = partsOf(variable.getInitializer());
  if (halves.size() != 2)
    return failure();
  for (llvm::Constant *chunk : partsOf(halves[0]))
    elements.append(partsOf(chunk));
  elements.append(partsOf(halves[1]));
  auto types = llvm::map_range(elements, [](llvm::Constant *part) { return part->getType(); });
  if (elements.empty() || !llvm::all_equal(types))
    return failure();
  auto *type = llvm::ArrayType::get(elements.front()->getType(), elements.size());
  variable.replaceInitializer(llvm::ConstantArray::get(type, elements));
  return success();
}

class Restorer {
public:
  Restorer(Operation *root, llvm::Module &module)
      : root(root), module(module), context(module.getContext()),
        metadata(module, elementsOf(propertyOf<ArrayAttr>(root, "nodes"))) {}

  LogicalResult run(const Translated &translated);

private:
  template <typename Owner> void restoreAttributes(Operation *op, Owner &owner, unsigned count);
  void restoreInstruction(Operation *op, llvm::Instruction &instruction);
  void restoreMetadataArguments(Operation *op, ArrayAttr arguments, llvm::CallInst &call);
  void restoreSymbol(Operation *op, llvm::GlobalValue &symbol);
  void restoreFunction(Operation *op, llvm::Function &function);
  void restoreModule();
  llvm::MDNode *decodeNode(Operation *op, Attribute encoded);
  void refuse(Operation *op, StringRef attribute);

  Operation *root;
  llvm::Module &module;
  llvm::LLVMContext &context;
  residue::MetadataDecoder metadata;
  bool failed = false;
};

void Restorer::refuse(Operation *op, StringRef attribute) {
  failed = true;
  op->emitError() << "the attribute " << attribute << " is malformed"
                  << "\nhelp: write it as the import of LLVM IR does, or remove it";
}

llvm::MDNode *Restorer::decodeNode(Operation *op, Attribute encoded) {
  auto *node = dyn_cast_or_null<llvm::MDNode>(metadata.decode(encoded));
  if (!node)
    refuse(op, residue::metadata);
  return node;
}

/// `owner` is a function with `count` parameters, or a call with that many arguments.
template <typename Owner>
void Restorer::restoreAttributes(Operation *op, Owner &owner, unsigned count) {
  auto add = [&](unsigned index, Attribute list) {
    llvm::AttrBuilder added(context);
    bool exists = index == llvm::AttributeList::FunctionIndex || index <= count;
    if (!exists || mlir::failed(residue::decodeAttributes(list, added)))
      return refuse(op, residue::passthrough);
    owner.setAttributes(owner.getAttributes().addAttributesAtIndex(context, index, added));
  };
  if (Attribute list = op->getAttr(residue::passthrough))
    add(llvm::AttributeList::FunctionIndex, list);
  forEachParameterList(op, add);
  for (Attribute entry : elementsOf(propertyOf<ArrayAttr>(op, "attributes"))) {
    ArrayRef<Attribute> pair = elementsOf(entry);
    auto index = pair.size() == 2 ? numberIn(pair[0], count) : std::nullopt;
    index ? add(*index, pair[1]) : refuse(op, residue::properties);
  }
  if (Attribute convention = op->getAttr(residue::convention)) {
    auto number = numberIn(convention, llvm::CallingConv::MaxID);
    number ? owner.setCallingConv(*number) : refuse(op, residue::convention);
  }
}

void Restorer::restoreMetadataArguments(Operation *op, ArrayAttr arguments,
                                        llvm::CallInst &call) {
  StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_back(".erased"))
    return refuse(op, residue::properties);
  for (Attribute entry : arguments) {
    ArrayRef<Attribute> pair = elementsOf(entry);
    auto position = pair.size() == 2 ? numberIn(pair[0], call.arg_size()) : std::nullopt;
    llvm::Metadata *value = position ? metadata.decode(pair[1]) : nullptr;
    if (!value || *position == call.arg_size())
      return refuse(op, residue::properties);
    call.setArgOperand(*position, llvm::MetadataAsValue::get(context, value));
  }
  auto types = llvm::map_to_vector(call.args(), [](llvm::Value *v) { return v->getType(); });
  auto *type = llvm::FunctionType::get(call.getType(), types, false);
  call.setCalledFunction(module.getOrInsertFunction(name, type));
}

void Restorer::restoreInstruction(Operation *op, llvm::Instruction &instruction) {
  for (NamedAttribute attachment : metadataOf(op))
    instruction.setMetadata(attachment.getName(), decodeNode(op, attachment.getValue()));
  auto has = [&](StringRef key) { return bool(propertyOf<UnitAttr>(op, key)); };
  if (auto *compare = dyn_cast<llvm::ICmpInst>(&instruction))
    compare->setSameSign(has("samesign"));
  if (auto *slot = dyn_cast<llvm::AllocaInst>(&instruction)) {
    slot->setSwiftError(has("swifterror"));
    slot->setUsedWithInAlloca(slot->isUsedWithInAlloca() || has("inalloca"));
  }
  if (auto *call = dyn_cast<llvm::CallBase>(&instruction))
    restoreAttributes(op, *call, call->arg_size());

  if (isa<llvm::PtrToIntInst>(instruction) && has("ptrtoaddr")) {
    auto *twin = new llvm::PtrToAddrInst(instruction.getOperand(0), instruction.getType(), "",
                                         instruction.getIterator());
    twin->copyMetadata(instruction);
    instruction.replaceAllUsesWith(twin);
    instruction.eraseFromParent();
    return;
  }

  auto *call = dyn_cast<llvm::CallInst>(&instruction);
  if (!call)
    return;
  if (auto kind = numberIn(propertyOf<IntegerAttr>(op, "tail"), llvm::CallInst::TCK_LAST))
    call->setTailCallKind(llvm::CallInst::TailCallKind(*kind));
  if (auto *old = dyn_cast<llvm::InlineAsm>(call->getCalledOperand()); old && has("unwind"))
    call->setCalledOperand(llvm::InlineAsm::get(
        old->getFunctionType(), old->getAsmString(), old->getConstraintString(),
        old->hasSideEffects(), old->isAlignStack(), old->getDialect(), /*canThrow=*/true));
  if (auto arguments = propertyOf<ArrayAttr>(op, "metadata_arguments"))
    restoreMetadataArguments(op, arguments, *call);
}

void Restorer::restoreFunction(Operation *op, llvm::Function &function) {
  restoreAttributes(op, function, function.arg_size());
  if (auto section = propertyOf<StringAttr>(op, "section"))
    function.setSection(section);
  auto restore = [&](StringRef key, void (llvm::Function::*set)(llvm::Constant *)) {
    auto name = propertyOf<FlatSymbolRefAttr>(op, key);
    auto *holder = name ? module.getNamedGlobal(name.getValue()) : nullptr;
    if (holder && holder->hasInitializer())
      (function.*set)(holder->getInitializer());
    else if (name)
      refuse(op, residue::properties);
  };
  restore("personality", &llvm::Function::setPersonalityFn);
  restore("prefix", &llvm::Function::setPrefixData);
  restore("prologue", &llvm::Function::setPrologueData);
}

void Restorer::restoreSymbol(Operation *op, llvm::GlobalValue &symbol) {
  using Symbol = llvm::GlobalValue;
  auto number = [&](StringRef key, unsigned largest) {
    return numberIn(propertyOf<IntegerAttr>(op, key), largest);
  };
  if (auto storage = number("dll_storage", Symbol::DLLExportStorageClass))
    symbol.setDLLStorageClass(Symbol::DLLStorageClassTypes(*storage));
  if (auto model = number("tls_model", Symbol::LocalExecTLSModel))
    symbol.setThreadLocalMode(Symbol::ThreadLocalMode(*model));
  // Upstream's export overlooks it on an alias.
  if (op->hasAttr("dso_local"))
    symbol.setDSOLocal(true);
  if (auto partition = propertyOf<StringAttr>(op, "partition"))
    symbol.setPartition(partition);
  if (auto bits = number("sanitizer", 15)) {
    Symbol::SanitizerMetadata flags;
    flags.NoAddress = *bits & 1;
    flags.NoHWAddress = *bits >> 1 & 1;
    flags.Memtag = *bits >> 2 & 1;
    flags.IsDynInit = *bits >> 3;
    symbol.setSanitizerMetadata(flags);
  }
  auto *variable = dyn_cast<llvm::GlobalVariable>(&symbol);
  if (auto model = number("code_model", llvm::CodeModel::Large); model && variable)
    variable->setCodeModel(llvm::CodeModel::Model(*model));
  if (variable && propertyOf<UnitAttr>(op, "chunks") && mlir::failed(joinChunks(*variable)))
    refuse(op, residue::properties);
  if (auto *function = dyn_cast<llvm::Function>(&symbol))
    restoreFunction(op, *function);

  auto *object = dyn_cast<llvm::GlobalObject>(&symbol);
  for (NamedAttribute list : object ? metadataOf(op) : ArrayRef<NamedAttribute>()) {
    object->eraseMetadata(context.getMDKindID(list.getName()));
    for (Attribute encoded : elementsOf(list.getValue()))
      if (llvm::MDNode *node = decodeNode(op, encoded))
        object->addMetadata(list.getName(), *node);
  }
}

void Restorer::restoreModule() {
  if (auto file = propertyOf<StringAttr>(root, "source_filename")) {
    module.setSourceFileName(file);
    // Upstream adds a version flag to every module. This one has its own flags.
    if (auto *flags = module.getModuleFlagsMetadata(); flags && flags->getNumOperands() == 1)
      flags->eraseFromParent();
  }
  for (NamedAttribute list : metadataOf(root)) {
    llvm::NamedMDNode *named = module.getOrInsertNamedMetadata(list.getName());
    for (Attribute encoded : elementsOf(list.getValue()))
      if (llvm::MDNode *node = decodeNode(root, encoded))
        named->addOperand(node);
  }
}

LogicalResult Restorer::run(const Translated &translated) {
  for (auto &[op, handle] : translated)
    if (auto *instruction = dyn_cast_or_null<llvm::Instruction>(handle))
      restoreInstruction(op, *instruction);

  SmallVector<llvm::GlobalValue *> unnamed, temporary;
  for (Operation &op : root->getRegion(0).getOps()) {
    auto name = op.getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
    llvm::GlobalValue *symbol = name ? module.getNamedValue(name) : nullptr;
    if (!symbol)
      continue;
    restoreSymbol(&op, *symbol);
    if (propertyOf<UnitAttr>(&op, "temporary"))
      temporary.push_back(symbol);
    else if (propertyOf<UnitAttr>(&op, "unnamed"))
      unnamed.push_back(symbol);
  }
  restoreModule();
  // Until now these were found by name.
  for (llvm::GlobalValue *symbol : unnamed)
    symbol->setName("");
  for (llvm::GlobalValue *symbol : temporary)
    if (symbol->use_empty())
      symbol->eraseFromParent();
  // The name of an intrinsic spells its address spaces, and those may have been merged.
  for (llvm::Function &function : llvm::make_early_inc_range(module)) {
    if (!function.getIntrinsicID())
      continue;
    if (auto renamed = llvm::Intrinsic::remangleIntrinsicFunction(&function)) {
      function.replaceAllUsesWith(*renamed);
      function.eraseFromParent();
    }
  }
  return failure(failed);
}

} // namespace

/// Translates a module, and leaves it to the caller to verify the result.
LLVMModuleRef gcExportLlvm(MlirOperation wrapped, LLVMContextRef context) {
  Operation *root = unwrap(wrapped);
  Dialect *dialect = root->getContext()->getOrLoadDialect("gc");
  if (dialect && !dialect->getRegisteredInterface<LLVMTranslationDialectInterface>())
    dialect->addInterface<Recorder>();
  // Only an attribute of the op itself makes upstream call the recorder.
  root->walk([](Operation *op) {
    if (isa<LLVM::CallOp, LLVM::InvokeOp, LLVM::CallIntrinsicOp>(op))
      forEachParameterList(op, [&](unsigned, Attribute) {
        if (!op->hasAttr(residue::properties))
          op->setAttr(residue::properties, DictionaryAttr::get(op->getContext()));
      });
  });

  Translated translated;
  Recorder::record = &translated;
  std::unique_ptr<llvm::Module> module = translateModuleToLLVMIR(
      root, *llvm::unwrap(context), "LLVMDialectModule", /*disableVerification=*/true);
  Recorder::record = nullptr;
  if (!module || failed(Restorer(root, *module).run(translated)))
    return nullptr;
  return llvm::wrap(module.release());
}
