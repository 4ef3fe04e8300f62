// The residue of LLVM IR: what the LLVM dialect has no words for. The import
// writes it as attributes, and the export reads them back.

#ifndef GC_MLIR_RESIDUE_H
#define GC_MLIR_RESIDUE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/IR/Attributes.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/TrackingMDRef.h"

namespace mlir::gc::residue {

/// LLVM attributes, written as in the `passthrough` of `llvm.func`.
constexpr StringLiteral passthrough = "gc.passthrough";
/// The number of a calling convention.
constexpr StringLiteral convention = "gc.cconv";
/// A dictionary of metadata: by kind on an op, and by name on the module.
constexpr StringLiteral metadata = "gc.metadata";
/// A dictionary of everything else.
constexpr StringLiteral properties = "gc.llvm";

/// An entry of a passthrough list. Null for one that holds a type.
Attribute encodeAttribute(MLIRContext *context, llvm::Attribute attribute);

/// Fails if `list` is no passthrough list.
LogicalResult decodeAttributes(Attribute list, llvm::AttrBuilder &attributes);

/// Writes a node as the array of its operands. Distinct and nested nodes are
/// `{node = N}`, an index into one table, which keeps cycles and sharing.
class MetadataEncoder {
public:
  explicit MetadataEncoder(MLIRContext *context) : context(context) {}

  /// Null if the node leads to debug information or to a compound constant.
  Attribute encode(const llvm::MDNode *node);
  /// An operand that is no node. Null if it cannot be written.
  Attribute encodeLeaf(const llvm::Metadata *leaf);
  ArrayRef<Attribute> getTable() const { return table; }

private:
  Attribute reference(const llvm::MDNode *node);
  ArrayAttr operands(const llvm::MDNode *node);

  MLIRContext *context;
  llvm::DenseMap<const llvm::MDNode *, unsigned> indices;
  SmallVector<Attribute> table;
};

/// The inverse of `MetadataEncoder`. What is malformed becomes null.
class MetadataDecoder {
public:
  MetadataDecoder(llvm::Module &module, ArrayRef<Attribute> table);

  llvm::Metadata *decode(Attribute encoded);

private:
  llvm::Metadata *decodeOperand(Attribute encoded);
  SmallVector<llvm::Metadata *> operands(ArrayAttr encoded);

  llvm::Module &module;
  std::vector<llvm::TrackingMDNodeRef> nodes;
};

} // namespace mlir::gc::residue

#endif
