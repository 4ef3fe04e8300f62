// Wraps a pass written in Rust, with its options, as an MLIR pass.

#include "gc-mlir/Gc.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace {
class RustPass;
}

extern "C" {

enum GcOptionKind : uint32_t { GcFlag, GcNumber, GcText };

struct GcOptionDefinition {
  MlirStringRef name, description;
  GcOptionKind kind;
};

/// Lives as long as the process.
struct GcPassDefinition {
  MlirStringRef name, description;
  /// Passes that this one may run on its module, as a textual pipeline.
  MlirStringRef nestedPipeline;
  const GcOptionDefinition *options;
  size_t optionCount;
  bool (*run)(const void *data, RustPass *pass, MlirOperation module);
  const void *data;
};

} // extern "C"

namespace {

class RustPass : public OperationPass<ModuleOp> {
public:
  RustPass(const GcPassDefinition &definition, TypeID id)
      : OperationPass(id), definition(definition) {
    for (const auto &option : ArrayRef(definition.options, definition.optionCount)) {
      StringRef name = unwrap(option.name);
      llvm::cl::desc description(unwrap(option.description));
      if (option.kind == GcFlag)
        flags[name] = std::make_unique<Option<bool>>(*this, name, description);
      else if (option.kind == GcNumber)
        numbers[name] = std::make_unique<Option<unsigned>>(*this, name, description);
      else
        texts[name] = std::make_unique<Option<std::string>>(*this, name, description);
    }
  }

  StringRef getName() const override { return unwrap(definition.name); }
  StringRef getArgument() const override { return unwrap(definition.name); }
  StringRef getDescription() const override {
    return unwrap(definition.description);
  }

  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<RustPass>(definition, getTypeID());
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<gc::GcDialect, LLVM::LLVMDialect, arith::ArithDialect,
                    cf::ControlFlowDialect, memref::MemRefDialect,
                    scf::SCFDialect>();
    if (FailureOr<OpPassManager> nested = nestedPipeline(); succeeded(nested))
      nested->getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (!definition.run(definition.data, this, wrap(getOperation().getOperation())))
      signalPassFailure();
  }

  bool runNested(Operation *module) {
    FailureOr<OpPassManager> nested = nestedPipeline();
    return succeeded(nested) && succeeded(runPipeline(*nested, module));
  }

  llvm::StringMap<std::unique_ptr<Option<bool>>> flags;
  llvm::StringMap<std::unique_ptr<Option<unsigned>>> numbers;
  llvm::StringMap<std::unique_ptr<Option<std::string>>> texts;

private:
  FailureOr<OpPassManager> nestedPipeline() const {
    OpPassManager manager(ModuleOp::getOperationName());
    if (failed(parsePassPipeline(unwrap(definition.nestedPipeline), manager)))
      return failure();
    return manager;
  }

  const GcPassDefinition &definition;
};

} // namespace

extern "C" {

void gcRegisterPass(const GcPassDefinition *definition) {
  static TypeIDAllocator ids;
  TypeID id = ids.allocate();
  registerPass([=] { return std::make_unique<RustPass>(*definition, id); });
}

bool gcPassFlag(RustPass *pass, MlirStringRef name) {
  return *pass->flags.at(unwrap(name));
}

/// False if the option was not given.
bool gcPassNumber(RustPass *pass, MlirStringRef name, uint32_t *value) {
  auto &option = *pass->numbers.at(unwrap(name));
  *value = option;
  return option.hasValue();
}

MlirStringRef gcPassText(RustPass *pass, MlirStringRef name) {
  return wrap(StringRef(pass->texts.at(unwrap(name))->getValue()));
}

bool gcPassRunNested(RustPass *pass, MlirOperation module) {
  return pass->runNested(unwrap(module));
}

} // extern "C"
