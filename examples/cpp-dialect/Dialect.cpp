// The dialect itself, and its entry points as a plug-in.

#include "Cells.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cells;

#include "CellsDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "CellsTypes.cpp.inc"
#define GET_OP_CLASSES
#include "CellsOps.cpp.inc"

void CellsDialect::initialize() {
  addTypes<ListType, SlotType>();
  addOperations<
#define GET_OP_LIST
#include "CellsOps.cpp.inc"
      >();
}

// gc-mlir understands the call and the branch through these interfaces.

CallInterfaceCallable CallOp::getCallableForCallee() { return getCalleeAttr(); }

void CallOp::setCalleeFromCallable(CallInterfaceCallable callee) {
  setCalleeAttr(cast<FlatSymbolRefAttr>(cast<SymbolRefAttr>(callee)));
}

OperandRange CallOp::getArgOperands() { return getArgs(); }

MutableOperandRange CallOp::getArgOperandsMutable() { return getArgsMutable(); }

SuccessorOperands MatchOp::getSuccessorOperands(unsigned index) {
  return SuccessorOperands(index == 0 ? getEmptyArgsMutable() : getFullArgsMutable());
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "cells", "1",
          [](DialectRegistry *registry) { registerDialects(*registry); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "cells", "1", cells::registerPasses};
}
