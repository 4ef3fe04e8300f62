// Wraps a pass written in Rust, with its options, as an MLIR pass; and a
// pipeline likewise.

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

namespace {
class RustPass;
struct OptionValues;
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
  bool (*run)(const void *data, RustPass *pass, OptionValues *values,
              MlirOperation module);
  const void *data;
};

/// Lives as long as the process.
struct GcPipelineDefinition {
  MlirStringRef name, description;
  const GcOptionDefinition *options;
  size_t optionCount;
  /// Appends to `text` the passes as a textual pipeline, or else what is wrong.
  bool (*expand)(const void *data, OptionValues *values, MlirStringCallback append,
                 void *text);
  const void *data;
};

} // extern "C"

namespace {

/// The options of a pass or of a pipeline, by name.
struct OptionValues {
  template <typename Owner>
  OptionValues(Owner &owner, ArrayRef<GcOptionDefinition> options) {
    for (const GcOptionDefinition &option : options) {
      if (option.kind == GcFlag)
        declare(flags, owner, option);
      else if (option.kind == GcNumber)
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

class RustPass : public OperationPass<ModuleOp> {
public:
  using Pass::Option;

  RustPass(const GcPassDefinition &definition, TypeID id)
      : OperationPass(id), definition(definition),
        values(*this, {definition.options, definition.optionCount}) {}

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
                    scf::SCFDialect, DLTIDialect>();
    if (FailureOr<OpPassManager> nested = nestedPipeline(); succeeded(nested))
      nested->getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (!definition.run(definition.data, this, &values, wrap(getOperation().getOperation())))
      signalPassFailure();
  }

  bool runNested(Operation *module) {
    FailureOr<OpPassManager> nested = nestedPipeline();
    return succeeded(nested) && succeeded(runPipeline(*nested, module));
  }

private:
  FailureOr<OpPassManager> nestedPipeline() const {
    OpPassManager manager(ModuleOp::getOperationName());
    if (failed(parsePassPipeline(unwrap(definition.nestedPipeline), manager)))
      return failure();
    return manager;
  }

  const GcPassDefinition &definition;
  OptionValues values;
};

struct PipelineOptions : detail::PassOptions {
  explicit PipelineOptions(const GcPipelineDefinition &definition)
      : values(*this, {definition.options, definition.optionCount}) {}

  OptionValues values;
};

} // namespace

extern "C" {

void gcRegisterPass(const GcPassDefinition *definition) {
  static TypeIDAllocator ids;
  TypeID id = ids.allocate();
  registerPass([=] { return std::make_unique<RustPass>(*definition, id); });
}

void gcRegisterPipeline(const GcPipelineDefinition *definition) {
  auto build = [=](OpPassManager &manager, StringRef arguments,
                   function_ref<LogicalResult(const Twine &)> refuse) {
    PipelineOptions options(*definition);
    std::string text, problem;
    llvm::raw_string_ostream errors(problem);
    if (failed(options.parseFromString(arguments, errors)))
      return refuse(problem);
    auto append = [](MlirStringRef part, void *text) {
      *static_cast<std::string *>(text) += unwrap(part);
    };
    if (!definition->expand(definition->data, &options.values, append, &text))
      return refuse(text);
    return failed(parsePassPipeline(text, manager, errors)) ? refuse(problem) : success();
  };
  registerPassPipeline(unwrap(definition->name), unwrap(definition->description), build,
                       [=](function_ref<void(const detail::PassOptions &)> show) {
                         show(PipelineOptions(*definition));
                       });
}

bool gcOptionFlag(OptionValues *values, MlirStringRef name) {
  return *values->flags.at(unwrap(name));
}

/// False if the option was not given.
bool gcOptionNumber(OptionValues *values, MlirStringRef name, uint32_t *value) {
  auto &option = *values->numbers.at(unwrap(name));
  *value = option;
  return option.hasValue();
}

MlirStringRef gcOptionText(OptionValues *values, MlirStringRef name) {
  return wrap(StringRef(values->texts.at(unwrap(name))->getValue()));
}

bool gcPassRunNested(RustPass *pass, MlirOperation module) {
  return pass->runNested(unwrap(module));
}

} // extern "C"
