// What upstream's passes over whole modules must not do to managed code.

#ifndef GC_MLIR_SHIM_SHIELD_H
#define GC_MLIR_SHIM_SHIELD_H

#include "gc-mlir/Gc.h"

namespace mlir::gc {

/// The strategy that `function` or a module around it names, or "".
StringRef strategyName(Operation *function);

/// Shields the modules of `context` from now on, unless its actions have a handler already.
void shieldFromUpstreamPasses(MLIRContext *context);

} // namespace mlir::gc

#endif
