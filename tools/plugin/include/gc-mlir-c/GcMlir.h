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

#ifdef __cplusplus
}
#endif

#endif
