// The C API of gc-mlir, in the style of MLIR's own.
//
// Ops are built with mlirOperationCreate. What is wrong with a module or with
// options goes to the diagnostic handlers of the module's context.

#ifndef GC_MLIR_C_GCMLIR_H
#define GC_MLIR_C_GCMLIR_H

#include "mlir-c/IR.h"
#include "mlir-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// mlirGetDialectHandle__gc__() gives the dialect, with the interfaces that the
/// passes need from it and from upstream's dialects.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Gc, gc);

/// Makes the gc passes, the pipeline `gc-pipeline` and upstream's passes known
/// to textual pipelines. It may be called more than once.
MLIR_CAPI_EXPORTED void gcMlirRegisterPasses(void);

/// `!gc.ref<@layout>`, or `!gc.ref` if `layout` is empty. Loads the dialect.
MLIR_CAPI_EXPORTED MlirType gcMlirRefTypeGet(MlirContext context, MlirStringRef layout);

/// Whether `type` is `!gc.ref`, with or without a layout.
MLIR_CAPI_EXPORTED bool gcMlirTypeIsARef(MlirType type);

/// How to compile a module. A null one stands for the defaults.
typedef struct GcMlirOptions {
  void *ptr;
} GcMlirOptions;

/// The defaults. The caller must destroy them.
MLIR_CAPI_EXPORTED GcMlirOptions gcMlirOptionsCreate(void);

MLIR_CAPI_EXPORTED void gcMlirOptionsDestroy(GcMlirOptions options);

/// How hard to optimise, from 0 to 3. The default is 2.
MLIR_CAPI_EXPORTED void gcMlirOptionsSetLevel(GcMlirOptions options, unsigned level);

/// Puts every function under this strategy, whatever the module names.
MLIR_CAPI_EXPORTED void gcMlirOptionsSetStrategy(GcMlirOptions options, MlirStringRef name);

/// Adds the rewrite rules in a file.
MLIR_CAPI_EXPORTED void gcMlirOptionsAddRules(GcMlirOptions options, MlirStringRef path);

/// The processor whose instructions the code may use: a name of LLVM's, or
/// "native". The default is any x86-64.
MLIR_CAPI_EXPORTED void gcMlirOptionsSetCpu(GcMlirOptions options, MlirStringRef name);

/// Whether to turn the locations of ops into DWARF line tables.
MLIR_CAPI_EXPORTED void gcMlirOptionsSetDebugInfo(GcMlirOptions options, bool enable);

/// Whether code that may go wrong as objects move gets a warning, in place of an error.
MLIR_CAPI_EXPORTED void gcMlirOptionsSetAllowUnsafe(GcMlirOptions options, bool enable);

/// The bundled collector that the code will be linked with. Fails, and changes
/// nothing, if there is none of this name.
MLIR_CAPI_EXPORTED MlirLogicalResult gcMlirOptionsSetCollector(GcMlirOptions options,
                                                               MlirStringRef name);

/// Places safepoints in `module`, makes its relocations explicit, verifies it
/// strictly, and lowers it to the LLVM dialect. After a failure it may be
/// partly changed.
MLIR_CAPI_EXPORTED MlirLogicalResult gcMlirRunPipeline(MlirModule module,
                                                       GcMlirOptions options);

/// Does all that gcMlirRunPipeline does, and then calls `callback` once, with
/// an x86-64 ELF object that has its stack maps. The bytes last for that call.
MLIR_CAPI_EXPORTED MlirLogicalResult gcMlirEmitObject(MlirModule module,
                                                      GcMlirOptions options,
                                                      MlirStringCallback callback,
                                                      void *userData);

/// Modules in this process, each of which may use those before it. All JITs of a
/// process share one heap. One thread at a time may call these functions on one.
typedef struct GcMlirJit {
  void *ptr;
} GcMlirJit;

/// A module that has been added. None is 0.
typedef uint64_t GcMlirJitModule;

/// A JIT that compiles with a copy of `options`. The first loads the runtime with
/// their collector, unless the process exports a runtime. If that fails, `ptr` is
/// null, and `error` has been called with the reason.
MLIR_CAPI_EXPORTED GcMlirJit gcMlirJitCreate(GcMlirOptions options, MlirStringCallback error,
                                             void *userData);

/// Unloads all its modules. What is still in use stays for good.
MLIR_CAPI_EXPORTED void gcMlirJitDestroy(GcMlirJit jit);

/// Compiles and loads `module`, and runs its constructors. Its public symbols hide
/// those of the same names from later modules. Returns 0 if it fails. The module
/// stays the caller's, and is changed.
MLIR_CAPI_EXPORTED GcMlirJitModule gcMlirJitAdd(GcMlirJit jit, MlirModule module);

/// Gives later modules a function or a variable of the host. They also find all
/// that the process exports.
MLIR_CAPI_EXPORTED void gcMlirJitDefine(GcMlirJit jit, MlirStringRef name, const void *address);

/// The address that a module would get for `name` now, or null.
MLIR_CAPI_EXPORTED void *gcMlirJitLookup(GcMlirJit jit, MlirStringRef name);

/// Runs a module's destructors, and takes its names away. Its memory is freed once
/// no frame, no live object and no other module has an address in it. It may collect.
MLIR_CAPI_EXPORTED void gcMlirJitUnload(GcMlirJit jit, GcMlirJitModule module);

/// Frees the unloaded modules that are no longer in use, now. Returns how many
/// still are. It may collect.
MLIR_CAPI_EXPORTED size_t gcMlirJitFreeUnused(GcMlirJit jit);

#ifdef __cplusplus
}
#endif

#endif
