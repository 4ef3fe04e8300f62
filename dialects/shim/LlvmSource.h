// A file of LLVM IR on its way into MLIR.

#ifndef GC_MLIR_LLVM_SOURCE_H
#define GC_MLIR_LLVM_SOURCE_H

#include "Residue.h"
#include "Shim.h"

#include "mlir-c/IR.h"
#include "mlir/IR/Location.h"
#include "mlir/IR/OperationSupport.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/IR/LLVMContext.h"

namespace mlir::gc {

/// A parsed module that knows where its functions and instructions stand.
class LlvmSource {
public:
  LlvmSource(StringAttr name, GcFindingCallback callback, GcCompleteLayout complete,
             void *data)
      : name(name), callback(callback), complete(complete), data(data) {}

  /// Reads and verifies text or bitcode.
  LogicalResult parse(StringRef bytes);

  /// The place of `value`, or of what holds it. Places in bitcode are those in
  /// its disassembly.
  Location locate(const llvm::Value *value) const;
  /// The instruction of `function` that `message` prints, or else the function.
  static const llvm::Value *findMention(const llvm::Function &function,
                                        StringRef message);

  /// A null `subject` stands for the whole module.
  void report(GcFinding finding, const llvm::Value *subject, const Twine &message);
  /// Whether anything worse than a lost hint has been reported.
  bool hasFailed() const { return failed; }

  llvm::LLVMContext context;
  /// The context owns it.
  llvm::Module *module = nullptr;

private:
  void report(GcFinding finding, Location location, const Twine &message);
  void parseText(StringRef text);
  void parseBitcode(StringRef bytes);
  void verify();
  std::string completeLayout(StringRef triple, StringRef stated) const;

  StringAttr name;
  GcFindingCallback callback;
  GcCompleteLayout complete;
  void *data;
  bool failed = false;
  llvm::AsmParserContext placesInText;
  llvm::DenseMap<const llvm::Value *, unsigned> linesInListing;
};

/// Rewrites the intrinsics that move references between lanes, or load only some
/// lanes, so that the base of each lane can be found.
void spellOutLanes(llvm::Module &module);

/// Changes to a module that hide from upstream's importer what it would drop,
/// refuse or crash on, with what it takes to undo them.
struct Disguise {
  Disguise(LlvmSource &source, residue::MetadataEncoder &metadata,
           MLIRContext *context);

  /// The names that symbols get back as soon as they are imported.
  llvm::DenseMap<const llvm::Value *, StringAttr> trueNames;
  /// Calling conventions that have been replaced with C's.
  llvm::DenseMap<const llvm::Value *, unsigned> conventions;
  /// Entries for the `gc.llvm` of a symbol or an instruction.
  llvm::DenseMap<const llvm::Value *, SmallVector<NamedAttribute, 1>> properties;
};

} // namespace mlir::gc

#endif
