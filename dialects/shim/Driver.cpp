// The parts of MLIR's tools that a command written in Rust cannot reach through
// the C API.

#include "Shim.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {

/// Gathers text and hands it to Rust in one piece.
struct Output {
  Output(MlirStringCallback callback, void *data)
      : callback(callback), data(data), stream(text) {}
  ~Output() { callback(wrap(StringRef(text)), data); }

  MlirStringCallback callback;
  void *data;
  std::string text;
  llvm::raw_string_ostream stream;
};

void addSource(llvm::SourceMgr &sources, MlirStringRef bytes,
               MlirStringRef name) {
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(unwrap(bytes), unwrap(name)), SMLoc());
}

const PassRegistryEntry *findPass(MlirStringRef name) {
  if (const PassRegistryEntry *pass = PassInfo::lookup(unwrap(name)))
    return pass;
  return PassPipelineInfo::lookup(unwrap(name));
}

} // namespace

struct GcExpectations {
  llvm::SourceMgr sources;
  std::optional<SourceMgrDiagnosticVerifierHandler> handler;
};

struct GcTimer {
  DefaultTimingManager manager;
  TimingScope root, step;
};

/// Applies upstream's `--mlir-*` options to the whole process.
bool gcApplyUpstreamOptions(int argc, const char *const *argv,
                            MlirStringCallback errors, void *data) {
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  Output output(errors, data);
  return llvm::cl::ParseCommandLineOptions(argc, argv, "", &output.stream);
}

/// Diagnostics show the source, so they need no copy of the op.
void gcOmitOpsFromDiagnostics(MlirContext context) {
  unwrap(context)->printOpOnDiagnostic(false);
}

/// Reads text or bytecode.
MlirModule gcParseModule(MlirContext context, MlirStringRef bytes,
                         MlirStringRef name, bool verify) {
  llvm::SourceMgr sources;
  addSource(sources, bytes, name);
  return wrap(
      parseSourceFile<ModuleOp>(sources, ParserConfig(unwrap(context), verify)).release());
}

/// Runs upstream's language server on the standard streams, until the editor ends it.
bool gcServeEditor(MlirDialectRegistry registry, int argc, char **argv) {
  return succeeded(MlirLspServerMain(argc, argv, *unwrap(registry)));
}

void gcPrintModule(MlirModule module, bool verified, MlirStringCallback callback,
                   void *data) {
  Output output(callback, data);
  unwrap(module)->print(output.stream, OpPrintingFlags().assumeVerified(verified));
}

/// From now on, checks diagnostics against the `expected-*` comments in `bytes`.
GcExpectations *gcExpectationsCreate(MlirContext context, MlirStringRef bytes,
                                   MlirStringRef name) {
  auto *expectations = new GcExpectations;
  addSource(expectations->sources, bytes, name);
  expectations->handler.emplace(expectations->sources, unwrap(context));
  return expectations;
}

bool gcExpectationsFinish(GcExpectations *expectations) {
  return succeeded(std::unique_ptr<GcExpectations>(expectations)->handler->verify());
}

bool gcIsRegisteredPass(MlirStringRef name) { return findPass(name); }

void gcPrintRegisteredPasses() {
  printRegisteredPasses();
  llvm::outs().flush();
}

/// Null if the upstream options contradict each other.
MlirPassManager gcPassManagerCreate(MlirContext context) {
  auto manager = std::make_unique<PassManager>(
      unwrap(context), ModuleOp::getOperationName(), PassManager::Nesting::Implicit);
  return wrap(succeeded(applyPassManagerCLOptions(*manager)) ? manager.release()
                                                             : nullptr);
}

bool gcPassManagerAdd(MlirPassManager manager, MlirStringRef name,
                      MlirStringRef options, MlirStringCallback errors,
                      void *data) {
  Output output(errors, data);
  const PassRegistryEntry *pass = findPass(name);
  return pass && succeeded(pass->addToPipeline(
                     *unwrap(manager), unwrap(options), [&](const Twine &message) {
                       output.stream << message;
                       return failure();
                     }));
}

/// Prints its report, if `--mlir-timing` was given, when it is destroyed.
GcTimer *gcTimerCreate() {
  auto *timer = new GcTimer;
  applyDefaultTimingManagerCLOptions(timer->manager);
  timer->root = timer->manager.getRootScope();
  return timer;
}

void gcTimerDestroy(GcTimer *timer) { delete timer; }

void gcTimerStart(GcTimer *timer, MlirStringRef step) {
  timer->step = timer->root.nest(unwrap(step));
}

void gcTimerStop(GcTimer *timer) { timer->step.stop(); }

void gcTimerWatch(GcTimer *timer, MlirPassManager manager) {
  unwrap(manager)->enableTiming(timer->root);
}
