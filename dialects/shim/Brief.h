// Text for people. Types and attributes share their parts, so a few lines of input
// can define one that would take years to spell out.

#ifndef GC_MLIR_SHIM_BRIEF_H
#define GC_MLIR_SHIM_BRIEF_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::gc {

/// The message of `diagnostic`, with only the kind of each huge type or attribute.
std::string briefly(const Diagnostic &diagnostic);

} // namespace mlir::gc

#endif
