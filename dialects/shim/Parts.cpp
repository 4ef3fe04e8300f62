// Loads one part of a module, for a thread that compiles it alone.

#include "Shim.h"
#include "mlir/CAPI/Support.h"
#include "llvm-c/Core.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"

using llvm::GlobalValue;

/// Leaves the definitions of all variables to another part. The values of
/// constants stay known.
static void giveUpVariables(llvm::Module &module) {
  for (llvm::GlobalVariable &variable : llvm::make_early_inc_range(module.globals())) {
    if (variable.hasAppendingLinkage()) {
      variable.eraseFromParent();
    } else if (!variable.isDeclarationForLinker()) {
      bool isKnown = variable.isConstant() && variable.hasDefinitiveInitializer();
      if (!isKnown)
        variable.setInitializer(nullptr);
      variable.setLinkage(isKnown ? GlobalValue::AvailableExternallyLinkage
                                  : GlobalValue::ExternalLinkage);
      variable.setComdat(nullptr);
    }
  }
}

/// `bitcode` comes from LLVM's own writer, and `shares` has an entry for each
/// function in it. Only the bodies that the part needs are read.
LLVMModuleRef gcLoadPart(MlirStringRef bitcode, LLVMContextRef context,
                                    const GcShare *shares, bool ownsVariables) {
  std::unique_ptr<llvm::Module> module = llvm::cantFail(llvm::getLazyBitcodeModule(
      llvm::MemoryBufferRef(unwrap(bitcode), "part"), *llvm::unwrap(context)));
  for (llvm::Function &function : *module) {
    GcShare share = *shares++;
    if (share == GcShare::Definition || function.isDeclaration())
      continue;
    if (share == GcShare::Copy)
      function.setLinkage(GlobalValue::AvailableExternallyLinkage);
    else
      function.deleteBody();
    function.setComdat(nullptr);
  }
  llvm::cantFail(module->materializeAll());
  if (!ownsVariables)
    giveUpVariables(*module);
  return llvm::wrap(module.release());
}
