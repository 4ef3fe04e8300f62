// What MLIR's ExecutionEngine, and so mlir-runner, calls in a shared library that it is given.

#define LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING 1
#include "llvm/ADT/StringMap.h"

extern "C" {

extern char gc_mlir_mutator_template;
void *gc_mlir_thread_copy(void *);
void gc_mlir_follow_engines(void *);
/// LLVM's list of objects for debuggers. A process that only uses gc-mlir's own JIT may hide it.
extern char __jit_debug_descriptor __attribute__((weak));

void __mlir_execution_engine_init(llvm::StringMap<void *> &symbols) {
  // The engine compiles each access of a thread-local variable to a call.
  symbols["__emutls_get_address"] = reinterpret_cast<void *>(gc_mlir_thread_copy);
  symbols["__emutls_v.gc_mlir_mutator"] = &gc_mlir_mutator_template;
  gc_mlir_follow_engines(&__jit_debug_descriptor);
}

void __mlir_execution_engine_destroy() { gc_mlir_follow_engines(&__jit_debug_descriptor); }
}
