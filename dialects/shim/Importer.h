// The import of LLVM IR: upstream's importer, and what it leaves out.

#ifndef GC_MLIR_IMPORTER_H
#define GC_MLIR_IMPORTER_H

#include "LlvmSource.h"

#include "mlir/Target/LLVMIR/ModuleImport.h"
#include "llvm/IR/IntrinsicInst.h"

namespace mlir::gc {

/// Fills `module` from `source`, and reports there what it cannot keep.
class Importer {
public:
  Importer(LlvmSource &source, ModuleOp module)
      : source(source), module(module), builder(module.getContext()),
        metadata(module.getContext()), disguise(source, metadata, module.getContext()),
        // Its destructor needs types that upstream does not publish, so it is never
        // destroyed. The LLVM context frees the module, which is most of what it holds.
        upstream(*new LLVM::ModuleImport(
            module, std::unique_ptr<llvm::Module>(source.module),
            /*emitExpensiveWarnings=*/false, /*importEmptyDICompositeTypes=*/false,
            /*preferUnregisteredIntrinsics=*/false, /*importStructsAsLiterals=*/false)) {
    source.context.getMDKindNames(kindNames);
  }

  void run();

private:
  using Attachments = SmallVector<std::pair<unsigned, llvm::MDNode *>>;

  LogicalResult attempt(const llvm::Function *function, function_ref<LogicalResult()> step);
  void takeNamedMetadata();
  LogicalResult importAliasMetadata();
  LogicalResult importFunction(llvm::Function &function);
  void setLocation(Operation *op, const llvm::Value &origin, bool hasDebugInfo);
  void completeModule();
  void completeSymbol(llvm::GlobalValue &symbol, Operation *op);
  void completeDeclaration(llvm::Function &function, LLVM::LLVMFuncOp op);

  // ImportInstructions.cpp
  Operation *widenIntrinsic(llvm::IntrinsicInst &call, Operation *op);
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

  LlvmSource &source;
  ModuleOp module;
  Builder builder;
  residue::MetadataEncoder metadata;
  Disguise disguise;
  LLVM::ModuleImport &upstream;
  SmallVector<StringRef> kindNames;
  /// Ops of this function with their replacements. Upstream knows the former until its end.
  SmallVector<std::pair<Operation *, Operation *>> widened;
  /// What upstream has reported since the last step.
  std::string error;
  bool warned = false;
};

} // namespace mlir::gc

#endif
