// The LLVM dialect takes any type that is like a pointer of one of its address
// spaces. No conversion looks at its ops, so they are retyped here.

#include "References.h"
#include "Shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

template <typename Reference>
struct LikePointer : PtrLikeTypeInterface::ExternalModel<LikePointer<Reference>, Reference> {
  Attribute getMemorySpace(Type type) const {
    return LLVM::AddressSpaceAttr::get(type.getContext(), 1);
  }
  Type getElementType(Type) const { return nullptr; }
  bool hasPtrMetadata(Type) const { return false; }
  FailureOr<PtrLikeTypeInterface> clonePtrWith(Type, Attribute, std::optional<Type>) const {
    return failure();
  }
};

template <typename Reference>
struct OneWord : DataLayoutTypeInterface::ExternalModel<OneWord<Reference>, Reference> {
  llvm::TypeSize getTypeSize(Type, const DataLayout &, DataLayoutEntryListRef) const {
    return llvm::TypeSize::getFixed(8);
  }
  llvm::TypeSize getTypeSizeInBits(Type, const DataLayout &, DataLayoutEntryListRef) const {
    return llvm::TypeSize::getFixed(64);
  }
  uint64_t getABIAlignment(Type, const DataLayout &, DataLayoutEntryListRef) const { return 8; }
  uint64_t getPreferredAlignment(Type, const DataLayout &, DataLayoutEntryListRef) const {
    return 8;
  }
};

/// The type that an op of the LLVM dialect names without having a value of it.
Type namedType(Operation *op) {
  return llvm::TypeSwitch<Operation *, Type>(op)
      .Case<LLVM::AllocaOp, LLVM::GEPOp>([](auto op) { return op.getElemType(); })
      .Case([](LLVM::GlobalOp op) { return op.getType(); })
      .Case([](LLVM::LLVMFuncOp op) { return op.getFunctionType(); })
      .Default(Type());
}

/// Puts `!llvm.ptr<1>` in the place of some types, at any depth.
struct Respeller : AttrTypeReplacer {
  explicit Respeller(std::function<bool(Type)> goes) {
    addReplacement([this, goes](Type type) -> std::optional<std::pair<Type, WalkResult>> {
      if (goes(type))
        return {{LLVM::LLVMPointerType::get(type.getContext(), 1), WalkResult::skip()}};
      auto named = dyn_cast<LLVM::LLVMStructType>(type);
      if (!named || !named.isIdentified())
        return std::nullopt;
      // A named struct cannot be given another body.
      auto body = llvm::map_to_vector(named.isOpaque() ? ArrayRef<Type>() : named.getBody(),
                                      [&](Type member) { return replace(member); });
      if (!body.empty() && ArrayRef(body) != named.getBody())
        type = LLVM::LLVMStructType::getLiteral(type.getContext(), body, named.isPacked());
      return {{type, WalkResult::skip()}};
    });
  }

  void respell(Operation *root) {
    recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                 /*replaceTypes=*/true);
  }
};

} // namespace

void mlir::gc::letLlvmTakeReferences(MLIRContext &context) {
  RefType::attachInterface<LikePointer<RefType>, OneWord<RefType>>(context);
  TaggedType::attachInterface<LikePointer<TaggedType>, OneWord<TaggedType>>(context);
}

/// If an op or an aggregate of the LLVM dialect has a type of ours, spells every
/// reference in `root` as `!llvm.ptr<1>`. Says whether it has.
bool gcSpellReferencesForLlvm(MlirOperation root) {
  Respeller replacer(llvm::IsaPred<RefType, TaggedType>);
  auto changes = [&](Type type) {
    return type && !isa<IntegerType, LLVM::LLVMPointerType>(type) && replacer.replace(type) != type;
  };
  auto isAggregate = [&](Type type) {
    return isa<LLVM::LLVMStructType, LLVM::LLVMArrayType>(type) && changes(type);
  };
  WalkResult search = unwrap(root)->walk([&](Operation *op) {
    bool found = isa_and_nonnull<LLVM::LLVMDialect>(op->getDialect())
                     ? llvm::any_of(op->getOperandTypes(), changes) ||
                           llvm::any_of(op->getResultTypes(), changes) || changes(namedType(op))
                     : llvm::any_of(op->getResultTypes(), isAggregate);
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (search.wasInterrupted())
    replacer.respell(unwrap(root));
  return search.wasInterrupted();
}

/// Moves the pointers and the variables of `spaces` to address space 1.
void gcMergeAddressSpaces(MlirOperation module, const uint32_t *spaces, size_t count) {
  auto goes = [=](unsigned space) { return llvm::is_contained(ArrayRef(spaces, count), space); };
  Respeller replacer([=](Type type) {
    auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
    return pointer && goes(pointer.getAddressSpace());
  });
  // The module's own data layout would come to say twice how large a pointer is.
  for (Operation &op : unwrap(module)->getRegion(0).getOps())
    replacer.respell(&op);
  unwrap(module)->walk([&](LLVM::GlobalOp variable) {
    if (goes(variable.getAddrSpace()))
      variable.setAddrSpace(1);
  });
}
