// The language's compiler: `cellsc INPUT OUTPUT` writes an object file with stack maps.

#include "Cells.h"

#include "gc-mlir-c/GcMlir.h"
#include "mlir/CAPI/IR.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: cellsc INPUT OUTPUT\n";
    return 2;
  }
  mlir::DialectRegistry registry;
  cells::registerDialects(registry);
  mlir::MLIRContext context(registry);
  context.loadAllAvailableDialects();
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler diagnostics(sources, &context);

  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[1], sources, &context);
  if (!module)
    return 1;
  cells::declareHeap(*module);

  std::string object;
  auto keep = [](MlirStringRef bytes, void *object) {
    static_cast<std::string *>(object)->assign(bytes.data, bytes.length);
  };
  GcMlirOptions options = gcMlirOptionsCreate();
  gcMlirOptionsSetDebugInfo(options, true);
  MlirLogicalResult emitted = gcMlirEmitObject(wrap(*module), options, keep, &object);
  gcMlirOptionsDestroy(options);
  if (mlirLogicalResultIsFailure(emitted))
    return 1;

  llvm::ExitOnError("cellsc: ")(llvm::writeToOutput(argv[2], [&](llvm::raw_ostream &out) {
    out << object;
    return llvm::Error::success();
  }));
}
