// Drives upstream's importer one function at a time, and adds to the module and
// its symbols what that importer leaves out.

#include "Brief.h"
#include "Importer.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMIRToLLVMTranslation.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace mlir;
using namespace mlir::gc;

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
  source.report(GcFinding::MeaningLost, subject, error);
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
        source.report(GcFinding::HintLost, nullptr, "an entry of !" + list.getName());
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
  source.report(GcFinding::HintLost, nullptr,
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
        source.report(GcFinding::HintLost, &symbol,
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
    source.report(GcFinding::MeaningLost, &function, "a function outside address space 0");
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
        source.report(GcFinding::HintLost, &block.front(), "this unreachable block");
      continue;
    }
    for (llvm::Instruction &instruction : block) {
      Operation *op = upstream.lookupOperation(&instruction);
      if (auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction); call && op)
        op = widenIntrinsic(*call, op);
      reportLostHints(instruction, op);
      if (op) {
        setLocation(op, instruction, hasDebugInfo);
        completeInstruction(instruction, op);
      } else if (Value phi = upstream.lookupValue(&instruction); phi && !hasDebugInfo) {
        phi.setLoc(source.locate(&instruction));
      }
    }
  }
  for (auto [narrow, general] : std::exchange(widened, {})) {
    narrow->replaceAllUsesWith(general);
    narrow->erase();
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
    source.report(GcFinding::HintLost, nullptr,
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
      error = briefly(diagnostic);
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

/// Reads text or bitcode into a module that has yet to be verified. It is null
/// if anything worse than a lost hint was found.
MlirModule gcImportLlvm(MlirContext wrapped, MlirStringRef bytes,
                                   MlirStringRef name, GcFindingCallback callback,
                                   GcCompleteLayout complete, void *data) {
  MLIRContext *context = unwrap(wrapped);
  registerLLVMDialectImport(*context);
  context->loadDialect<LLVM::LLVMDialect, DLTIDialect>();
  context->getOrLoadDialect("gc");
  LlvmSource source(StringAttr::get(context, unwrap(name)), callback, complete, data);
  if (failed(source.parse(unwrap(bytes))))
    return {nullptr};
  OwningOpRef<ModuleOp> module = ModuleOp::create(source.locate(nullptr));
  Importer(source, *module).run();
  return wrap(source.hasFailed() ? ModuleOp() : module.release());
}
