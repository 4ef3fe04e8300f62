// What the verifiers share. Each of their messages ends with what to do.

#ifndef GC_MLIR_SHIM_VERIFY_H
#define GC_MLIR_SHIM_VERIFY_H

#include "gc-mlir/Gc.h"

namespace mlir::gc {

constexpr StringLiteral help = "\nhelp: ";

inline SmallVector<Type> typesOf(ArrayAttr types) {
  return llvm::to_vector(types.getAsValueRange<TypeAttr>());
}

/// Finds the `Symbol` op called `name`, or reports that there is none.
template <typename Symbol>
Symbol lookUp(Operation *user, FlatSymbolRefAttr name, StringRef kind,
              SymbolTableCollection &symbols) {
  auto found = symbols.lookupNearestSymbolFrom<Symbol>(user, name);
  if (!found)
    user->emitOpError() << "names " << name << ", which is not a " << kind
                        << help << "declare it in this module";
  return found;
}

} // namespace mlir::gc

#endif
