// The C++ classes of the gc dialect.

#ifndef GC_MLIR_GC_H
#define GC_MLIR_GC_H

// Trait ids come from type names as the compiler spells them. With another
// compiler than libMLIR's, ops would silently lose their traits.
#ifndef __clang__
#error "compile this with Clang: pass -DCMAKE_CXX_COMPILER=clang++-22 to CMake"
#endif

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "gc-mlir/GcDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "gc-mlir/GcTypes.h.inc"

namespace mlir::gc {

/// A property that makes its op unequal to every other.
struct Unmergeable {
  bool operator==(const Unmergeable &other) const { return this == &other; }
};

/// Whether `type` is `!gc.ref`, `!gc.ref<@Layout>`, `!gc.tagged` or
/// `!llvm.ptr<1>`.
bool isReference(Type type);

/// Whether `type` is `!llvm.ptr`, in the default address space.
bool isNativePointer(Type type);

/// Adds the dialect to `registry`, with the interfaces that the gc passes need
/// from it and from upstream's dialects.
void registerDialect(DialectRegistry &registry);

} // namespace mlir::gc

#define GET_OP_CLASSES
#include "gc-mlir/GcOps.h.inc"

#endif
