// The C++ classes of the cells dialect.

#ifndef CELLS_H
#define CELLS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "CellsDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "CellsTypes.h.inc"
#define GET_OP_CLASSES
#include "CellsOps.h.inc"

namespace cells {

/// Adds the dialect with its lowering, and all that its programs use.
void registerDialects(mlir::DialectRegistry &registry);

/// Tells gc-mlir about the dialect: adds its strategy and its layout to `module`.
void declareHeap(mlir::ModuleOp module);

/// Registers `cells-declare-heap`, which does that as a pass.
void registerPasses();

} // namespace cells

#endif
