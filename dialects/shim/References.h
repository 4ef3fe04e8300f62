// References as types of the LLVM dialect.

#ifndef GC_MLIR_SHIM_REFERENCES_H
#define GC_MLIR_SHIM_REFERENCES_H

#include "gc-mlir/Gc.h"

namespace mlir::gc {

/// Has the LLVM dialect accept `!gc.ref` and `!gc.tagged` wherever it takes a type.
void letLlvmTakeReferences(MLIRContext &context);

} // namespace mlir::gc

#endif
