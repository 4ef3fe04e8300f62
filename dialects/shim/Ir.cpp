// Queries and edits that MLIR's C API lacks.

#include "Shim.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Affine/Analysis/LoopAnalysis.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Threading.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

GcTraits gcOpTraits(MlirOperation handle) {
  Operation *op = unwrap(handle);
  return {isa<CallOpInterface>(op),
          isa<FunctionOpInterface>(op),
          isa<LoopLikeOpInterface>(op),
          op->hasTrait<OpTrait::ConstantLike>(),
          op->hasTrait<OpTrait::ReturnLike>()};
}

/// The op after this one. An erased op has none.
MlirOperation gcOpNext(MlirOperation op) {
  return wrap(unwrap(op)->getBlock() ? unwrap(op)->getNextNode() : nullptr);
}

static GcOperandRange rangeOf(OperandRange operands) {
  return {operands.empty() ? 0 : operands.getBeginOperandIndex(),
          operands.size()};
}

/// Sets either `symbol` or `value` to the callee, and returns the arguments.
/// For an op that is no call, it sets neither.
GcOperandRange gcCallParts(MlirOperation op, MlirAttribute *symbol,
                           MlirValue *value) {
  auto call = dyn_cast<CallOpInterface>(unwrap(op));
  if (!call)
    return {};
  CallInterfaceCallable callee = call.getCallableForCallee();
  *symbol = wrap(Attribute(dyn_cast_if_present<SymbolRefAttr>(callee)));
  *value = wrap(dyn_cast_if_present<Value>(callee));
  return rangeOf(call.getArgOperands());
}

/// The operands that become the last arguments of a successor. False if the op
/// does not say.
bool gcForwardedOperands(MlirOperation op, size_t successor,
                         GcOperandRange *range) {
  auto branch = dyn_cast<BranchOpInterface>(unwrap(op));
  if (branch)
    *range = rangeOf(
        branch.getSuccessorOperands(successor).getForwardedOperands());
  return bool(branch);
}

bool gcForwardOperands(MlirOperation op, size_t successor, size_t count,
                       const MlirValue *values) {
  SmallVector<Value> storage;
  auto branch = dyn_cast<BranchOpInterface>(unwrap(op));
  if (branch)
    branch.getSuccessorOperands(successor).append(
        unwrapList(count, values, storage));
  return bool(branch);
}

void gcEraseForwardedOperand(MlirOperation op, size_t successor, size_t argument) {
  cast<BranchOpInterface>(unwrap(op)).getSuccessorOperands(successor).erase(argument);
}

/// Visits where control may go from the region `from`, or as it enters the op
/// if that is null. Null stands for out of the op. False if the op does not say.
bool gcRegionSuccessors(MlirOperation op, MlirRegion from,
                        void (*visit)(MlirRegion, void *), void *data) {
  auto branch = dyn_cast<RegionBranchOpInterface>(unwrap(op));
  SmallVector<RegionSuccessor> successors;
  if (branch && from.ptr)
    branch.getSuccessorRegions(*unwrap(from), successors);
  else if (branch)
    branch.getSuccessorRegions(RegionBranchPoint::parent(), successors);
  for (RegionSuccessor successor : successors)
    visit(wrap(successor.getSuccessor()), data);
  return !successors.empty();
}

/// Visits the arguments and the results that an operand of an op with regions,
/// or of a terminator in one, is said to become.
void gcRegionReceivers(MlirOperation handle, size_t position,
                       void (*visit)(MlirValue, void *), void *data) {
  Operation *op = unwrap(handle);
  auto exit = dyn_cast<RegionBranchTerminatorOpInterface>(op);
  RegionBranchSuccessorMapping mapping;
  if (auto branch = dyn_cast<RegionBranchOpInterface>(exit ? op->getParentOp() : op))
    branch.getSuccessorOperandInputMapping(
        mapping, exit ? RegionBranchPoint(exit) : RegionBranchPoint::parent());
  for (Value receiver : mapping.lookup(&op->getOpOperand(position)))
    visit(wrap(receiver), data);
}

uint32_t gcGepFlags(MlirOperation op) {
  return uint32_t(cast<LLVM::GEPOp>(unwrap(op)).getNoWrapFlags());
}

void gcSetGepFlags(MlirOperation op, uint32_t flags) {
  cast<LLVM::GEPOp>(unwrap(op)).setNoWrapFlags(LLVM::GEPNoWrapFlags(flags));
}

/// The value of a `cf.switch` or `llvm.switch` case, or null.
MlirAttribute gcSwitchCaseValue(MlirOperation op, size_t index) {
  auto values = dyn_cast_or_null<DenseIntElementsAttr>(
      unwrap(op)->getInherentAttr("case_values").value_or(nullptr));
  bool exists = values && int64_t(index) < values.size();
  return wrap(exists ? values.getValues<Attribute>()[index] : Attribute());
}

GcNoWrapFlags gcNoWrapFlags(MlirOperation op) {
  if (auto flags = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(unwrap(op)))
    return {flags.hasNoSignedWrap(), flags.hasNoUnsignedWrap()};
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(unwrap(op)))
    return {flags.hasNoSignedWrap(), flags.hasNoUnsignedWrap()};
  return {false, false};
}

bool gcMayWrite(MlirOperation op) {
  if (!isa<MemoryEffectOpInterface>(unwrap(op)))
    return !unwrap(op)->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
  return hasEffect<MemoryEffects::Write, MemoryEffects::Free>(unwrap(op));
}

/// Sets `count` if the loop's trip count is a constant.
bool gcLoopTripCount(MlirOperation op, uint64_t *count) {
  std::optional<uint64_t> known;
  if (auto loop = dyn_cast<affine::AffineForOp>(unwrap(op)))
    known = affine::getConstantTripCount(loop);
  else if (auto trips = cast<LoopLikeOpInterface>(unwrap(op)).getStaticTripCount())
    known = trips->getLimitedValue();
  *count = known.value_or(0);
  return known.has_value();
}

MlirValue gcLoopCounter(MlirOperation op) {
  return wrap(cast<LoopLikeOpInterface>(unwrap(op))
                  .getSingleInductionVar()
                  .value_or(Value()));
}

/// The type of a function as a builtin function type.
MlirType gcFunctionSignature(MlirOperation op) {
  auto function = cast<FunctionOpInterface>(unwrap(op));
  return wrap(FunctionType::get(function.getContext(),
                                function.getArgumentTypes(),
                                function.getResultTypes()));
}

MlirAttribute gcInherentAttribute(MlirOperation handle, MlirStringRef name) {
  Operation *op = unwrap(handle);
  return wrap(op->getPropertiesStorage()
                  ? op->getInherentAttr(unwrap(name)).value_or(nullptr)
                  : nullptr);
}

/// All that an op's own definition lets it say, or null. Not all of that is an attribute otherwise.
MlirAttribute gcProperties(MlirOperation op) {
  return wrap(unwrap(op)->getPropertiesStorage() ? unwrap(op)->getPropertiesAsAttribute() : nullptr);
}

bool gcSetProperties(MlirOperation op, MlirAttribute properties) {
  auto complain = [&] { return unwrap(op)->emitError(); };
  return !unwrap(op)->getPropertiesStorage() ||
         succeeded(unwrap(op)->setPropertiesFromAttribute(unwrap(properties), complain));
}

/// Asking for each attribute by its name would take ten times as long.
bool gcIsBareAccess(MlirOperation op) {
  auto isBare = [](auto access) {
    auto own = access.getProperties();
    decltype(own) bare{};
    bare.alignment = own.alignment, bare.ordering = own.ordering, bare.tbaa = own.tbaa;
    auto isConstant = [](Attribute tag) { return cast<LLVM::TBAATagAttr>(tag).getConstant(); };
    return own == bare && access->getRawDictionaryAttrs().empty() &&
           !(own.tbaa && llvm::any_of(own.tbaa, isConstant));
  };
  if (auto load = dyn_cast<LLVM::LoadOp>(unwrap(op)))
    return isBare(load);
  return isa<LLVM::StoreOp>(unwrap(op)) && isBare(cast<LLVM::StoreOp>(unwrap(op)));
}

/// A TBAA tag without its promise that the memory never changes.
MlirAttribute gcMutableTbaaTag(MlirAttribute attribute) {
  auto tag = dyn_cast<LLVM::TBAATagAttr>(unwrap(attribute));
  if (!tag || !tag.getConstant())
    return attribute;
  return wrap(LLVM::TBAATagAttr::get(tag.getBaseType(), tag.getAccessType(),
                                     tag.getOffset()));
}

/// The number of edges into a block, counted no further than 2.
size_t gcFewEdgesInto(MlirBlock block) {
  return unwrap(block)->use_empty() ? 0 : unwrap(block)->hasOneUse() ? 1 : 2;
}

bool gcTypeIsLLVMCompatible(MlirType type) {
  return LLVM::isCompatibleType(unwrap(type));
}

/// Visits the types that a value of `type` directly contains.
void gcTypeMembers(MlirType handle, void (*visit)(MlirType, void *), void *data) {
  Type type = unwrap(handle);
  // A view of the heap is lowered to pointers into it.
  if (auto view = dyn_cast<BaseMemRefType>(type); view && type.getContext()->getLoadedDialect("llvm"))
    if (auto space = dyn_cast_or_null<IntegerAttr>(view.getMemorySpace()); space && space.getValue() == 1)
      visit(wrap(Type(LLVM::LLVMPointerType::get(type.getContext(), 1))), data);
  if (!isa<FunctionType, LLVM::LLVMFunctionType>(type))
    type.walkImmediateSubElements(
        [](Attribute) {}, [&](Type member) { visit(wrap(member), data); });
}

/// A reference to the symbol of this name, if that is a string. The text is not looked up again.
MlirAttribute gcSymbolNamed(MlirAttribute name) {
  auto text = dyn_cast<StringAttr>(unwrap(name));
  return wrap(text ? Attribute(FlatSymbolRefAttr::get(text)) : Attribute());
}

/// The length of an LLVM array, or -1.
int64_t gcArrayLength(MlirType type) {
  auto array = dyn_cast<LLVM::LLVMArrayType>(unwrap(type));
  return array ? array.getNumElements() : -1;
}

/// Moves `op` and all that follows it to a new block, next in the region.
MlirBlock gcSplitBlockAt(MlirOperation op) {
  return wrap(unwrap(op)->getBlock()->splitBlock(unwrap(op)));
}

/// Copies the blocks of `source` in front of `block`. Several threads may copy
/// one source at once.
void gcCloneRegionBefore(MlirRegion source, MlirBlock block) {
  IRMapping mapping;
  unwrap(source)->cloneInto(unwrap(block)->getParent(),
                            unwrap(block)->getIterator(), mapping);
}

void gcParallelFor(MlirContext context, size_t count,
                   void (*body)(size_t, void *), void *data) {
  parallelFor(unwrap(context), 0, count, [&](size_t i) { body(i, data); });
}

void gcEmitDiagnostic(MlirLocation location, bool isError,
                      MlirStringRef message, size_t noteCount,
                      const GcNote *notes) {
  InFlightDiagnostic diagnostic =
      isError ? emitError(unwrap(location)) : emitWarning(unwrap(location));
  diagnostic << unwrap(message);
  for (const GcNote &note : ArrayRef(notes, noteCount))
    diagnostic.attachNote(unwrap(note.location)) << unwrap(note.message);
}

void gcSymbolsMentioned(MlirOperation root, void (*visit)(MlirAttribute, void *), void *data) {
  unwrap(root)->walk([&](Operation *op) {
    op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) { visit(wrap(name), data); });
  });
}
