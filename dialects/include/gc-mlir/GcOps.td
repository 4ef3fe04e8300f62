// Every op of the gc dialect.

#ifndef GC_MLIR_OPS_TD
#define GC_MLIR_OPS_TD

include "gc-mlir/GcFrameOps.td"
include "gc-mlir/GcHeapOps.td"
include "gc-mlir/GcReferenceOps.td"
include "gc-mlir/GcSafepointOps.td"
include "gc-mlir/GcTaggedOps.td"

#endif
