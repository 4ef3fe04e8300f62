// The language's own `opt`, with the gc dialect and passes in it.

#include "Cells.h"

#include "gc-mlir-c/GcMlir.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  cells::registerDialects(registry);
  cells::registerPasses();
  gcMlirRegisterPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "cells-opt", registry));
}
