// Wraps a pass written in Rust, with its options, as an MLIR pass; and a
// pipeline likewise.

#include "Shim.h"
#include "gc-mlir/Gc.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

/// The options of a pass or of a pipeline, by name.
struct GcOptionValues {
  template <typename Owner>
  GcOptionValues(Owner &owner, ArrayRef<GcOptionDefinition> options) {
    for (const GcOptionDefinition &option : options) {
      if (option.kind == GcOptionKind::Flag)
        declare(flags, owner, option);
      else if (option.kind == GcOptionKind::Number)
        declare(numbers, owner, option);
      else
        declare(texts, owner, option);
    }
  }

  template <typename T>
  using Table = llvm::StringMap<std::unique_ptr<detail::PassOptions::Option<T>>>;

  template <typename T, typename Owner>
  static void declare(Table<T> &table, Owner &owner, const GcOptionDefinition &option) {
    table[unwrap(option.name)] = std::make_unique<typename Owner::template Option<T>>(
        owner, unwrap(option.name), llvm::cl::desc(unwrap(option.description)));
  }

  Table<bool> flags;
  Table<unsigned> numbers;
  Table<std::string> texts;
};

struct GcPass : OperationPass<ModuleOp> {
  using Pass::Option;

  GcPass(const GcDefinition &definition, StringRef nested, GcRun callback, TypeID id)
      : OperationPass(id), definition(definition), nested(nested), callback(callback),
        values(*this, {definition.options, definition.option_count}) {}

  StringRef getName() const override { return unwrap(definition.name); }
  StringRef getArgument() const override { return unwrap(definition.name); }
  StringRef getDescription() const override {
    return unwrap(definition.description);
  }

  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<GcPass>(definition, nested, callback, getTypeID());
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<gc::GcDialect, LLVM::LLVMDialect, arith::ArithDialect,
                    cf::ControlFlowDialect, memref::MemRefDialect,
                    scf::SCFDialect, DLTIDialect>();
    if (FailureOr<OpPassManager> nested = nestedPipeline(); succeeded(nested))
      nested->getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (!callback(definition.data, this, &values, wrap(getOperation().getOperation())))
      signalPassFailure();
  }

  bool runNested(Operation *module) {
    FailureOr<OpPassManager> nested = nestedPipeline();
    return succeeded(nested) && succeeded(runPipeline(*nested, module));
  }

private:
  FailureOr<OpPassManager> nestedPipeline() const {
    OpPassManager manager(ModuleOp::getOperationName());
    if (failed(parsePassPipeline(nested, manager)))
      return failure();
    return manager;
  }

  GcDefinition definition;
  /// Passes that this one may run on its module, as a textual pipeline.
  StringRef nested;
  GcRun callback;
  GcOptionValues values;
};

namespace {

struct PipelineOptions : detail::PassOptions {
  explicit PipelineOptions(const GcDefinition &definition)
      : values(*this, {definition.options, definition.option_count}) {}

  GcOptionValues values;
};

} // namespace

void gcRegisterPass(GcDefinition definition, MlirStringRef nested, GcRun run) {
  static TypeIDAllocator ids;
  TypeID id = ids.allocate();
  registerPass([=] { return std::make_unique<GcPass>(definition, unwrap(nested), run, id); });
}

void gcRegisterPipeline(GcDefinition definition, GcExpand expand) {
  auto build = [=](OpPassManager &manager, StringRef arguments,
                   function_ref<LogicalResult(const Twine &)> refuse) {
    PipelineOptions options(definition);
    std::string text, problem;
    llvm::raw_string_ostream errors(problem);
    if (failed(options.parseFromString(arguments, errors)))
      return refuse(problem);
    auto append = [](MlirStringRef part, void *text) {
      *static_cast<std::string *>(text) += unwrap(part);
    };
    if (!expand(definition.data, &options.values, append, &text))
      return refuse(text);
    return failed(parsePassPipeline(text, manager, errors)) ? refuse(problem) : success();
  };
  registerPassPipeline(unwrap(definition.name), unwrap(definition.description), build,
                       [=](function_ref<void(const detail::PassOptions &)> show) {
                         show(PipelineOptions(definition));
                       });
}

bool gcOptionFlag(GcOptionValues *values, MlirStringRef name) {
  return *values->flags.at(unwrap(name));
}

/// False if the option was not given.
bool gcOptionNumber(GcOptionValues *values, MlirStringRef name, uint32_t *value) {
  auto &option = *values->numbers.at(unwrap(name));
  *value = option;
  return option.hasValue();
}

MlirStringRef gcOptionText(GcOptionValues *values, MlirStringRef name) {
  return wrap(StringRef(values->texts.at(unwrap(name))->getValue()));
}

bool gcPassRunNested(GcPass *pass, MlirOperation module) {
  return pass->runNested(unwrap(module));
}
