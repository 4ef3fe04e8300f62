// A layout with all that it inherits, for the verifiers.

#ifndef GC_MLIR_SHIM_LAYOUTS_H
#define GC_MLIR_SHIM_LAYOUTS_H

#include "Verify.h"

namespace mlir::gc {

/// A field, or the elements. It is absent if it has no type.
struct Member {
  Type type;
  StringRef kind;
};

/// What an op can find out about the layouts of its module.
class Layouts {
public:
  Layouts(Operation *op, SymbolTableCollection &symbols) : op(op), symbols(symbols) {}

  /// The layout `name`, or null after an error.
  LayoutOp named(FlatSymbolRefAttr name) const;
  /// The same, for an object that is used as having it.
  LayoutOp usedFor(Type object, FlatSymbolRefAttr name) const;
  /// `layout` and those that it extends, the nearest first. It ends early in a circle.
  SmallVector<LayoutOp> lineage(LayoutOp layout) const;

  SmallVector<Member> fields(LayoutOp layout) const;
  Member field(LayoutOp layout, uint64_t index) const;
  Member element(LayoutOp layout) const;
  /// The symbol that is its data, or null.
  Operation *data(LayoutOp layout) const;
  Operation *symbol(FlatSymbolRefAttr name) const;

  /// Whether a value of type `from` may go where a `to` is expected.
  bool fits(Type from, Type to) const;

  /// These report what is wrong.
  LogicalResult requireArray(LayoutOp layout) const;
  LogicalResult requireKnown(Type type) const;

private:
  Operation *op;
  SymbolTableCollection &symbols;
};

/// The layout that a type names, if any.
FlatSymbolRefAttr layoutOf(Type type);
/// The type of a reference to a constant.
Type typeOf(ConstantOp constant);
/// The members of a struct, an array or a vector; none for anything else.
SmallVector<Type> partsOf(Type type);
bool holdsReference(Type type);
LogicalResult verifyStorable(Operation *op, Type type);
LogicalResult verifyUntagged(Operation *op, Type type);

} // namespace mlir::gc

#endif
