// What makes safepoints, tokens, strategies and attributes well formed.

#include "Verify.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

template <typename Statepoint> SmallVector<Type> returnedBy(Statepoint op) {
  return typesOf(op.getResultTypes());
}

SmallVector<Type> returnedBy(CallOp op) {
  return llvm::to_vector(op.getResultTypes());
}

template <typename Op>
LogicalResult verifyCall(Op op, Type callee, TypeRange parameters,
                         TypeRange results) {
  auto native = dyn_cast<LLVM::LLVMFunctionType>(callee);
  TypeRange arguments = op.getArgs().getTypes();
  TypeRange fixed = native && native.isVarArg()
                        ? arguments.take_front(parameters.size())
                        : arguments;
  SmallVector<Type> expected = returnedBy(op);
  if (fixed == parameters && TypeRange(expected) == results)
    return success();
  return op.emitOpError() << "calls a function of type " << callee << " as "
                          << FunctionType::get(op.getContext(), arguments,
                                               expected)
                          << help << "use the callee's signature";
}

template <typename Op>
LogicalResult verifyDirectCall(Op op, SymbolTableCollection &symbols) {
  auto callee =
      lookUp<FunctionOpInterface>(op, op.getCalleeAttr(), "function", symbols);
  return callee ? verifyCall(op, callee.getFunctionType(),
                             callee.getArgumentTypes(), callee.getResultTypes())
                : failure();
}

/// The gc.statepoint or gc.invoke that a relocate or a result belongs to.
Operation *producerOf(Operation *projection) {
  Operation *producer = projection->getOperand(0).getDefiningOp();
  if (auto invoke = dyn_cast_or_null<InvokeOp>(producer)) {
    Block *block = projection->getBlock();
    if (block == invoke.getNormal() && block->getSinglePredecessor())
      return invoke;
    projection->emitOpError()
        << "is not in a block that only its gc.invoke returns to" << help
        << "put it there; on the unwind edge, use the gc.landingpad's token";
    return nullptr;
  }
  if (isa_and_nonnull<LandingPadOp>(producer) && isa<RelocateOp>(projection) &&
      producer->getNumOperands() > 0)
    if (auto invoke = producer->getOperand(0).getDefiningOp<InvokeOp>())
      return invoke;
  if (isa_and_nonnull<StatepointOp>(producer))
    return producer;
  projection->emitOpError()
      << "needs a token that comes straight from a gc.statepoint" << help
      << "put it right after the statepoint";
  return nullptr;
}

template <typename... Users> LogicalResult verifyTokenUsers(Operation *op) {
  for (OpOperand &use : op->getResult(0).getUses())
    if (!isa<Users...>(use.getOwner()) || use.getOperandNumber() != 0)
      return op->emitOpError()
             << "has its token used by " << use.getOwner()->getName() << help
             << "only gc.relocate and gc.result take a token";
  return success();
}

template <typename Statepoint> LogicalResult verifyStatepoint(Statepoint op) {
  if (bool(op.getCalleeAttr()) == bool(op.getCalleeValue()))
    return op.emitOpError() << "needs exactly one callee" << help
                            << "give either a symbol or a value";
  if (!op.getHasDeopt() && !op.getDeopt().empty())
    return op.emitOpError() << "has deopt operands but no has_deopt" << help
                            << "add that attribute";
  if (op.getPending() && (!op.getLive().empty() || op.getSlots()))
    return op.emitOpError() << "is pending, so it cannot have a live list"
                            << help << "remove `pending` or the list";

  if (!op.getCalleeValue())
    return success();
  Type callee = op.getCalleeValue().getType();
  if (auto signature = dyn_cast<FunctionType>(callee))
    return verifyCall(op, callee, signature.getInputs(), signature.getResults());
  if (!isNativePointer(callee))
    return op.emitOpError() << "cannot call a value of type " << callee << help
                            << "call a function value or an !llvm.ptr";
  return success();
}

bool isPassthroughEntry(Attribute entry) {
  auto pair = dyn_cast<ArrayAttr>(entry);
  return pair ? pair.size() == 2 && llvm::all_of(pair, llvm::IsaPred<StringAttr>)
              : isa<StringAttr>(entry);
}

} // namespace

LogicalResult GcDialect::verifyOperationAttribute(Operation *op,
                                                  NamedAttribute attribute) {
  StringRef name = attribute.getName();
  bool function = isa<FunctionOpInterface>(op);
  bool unit = isa<UnitAttr>(attribute.getValue());
  auto misplaced = [&](StringRef rule) {
    return op->emitError() << "misplaced or malformed attribute " << name
                           << help << rule;
  };
  if (name == "gc.strategy") {
    if (isa<StringAttr>(attribute.getValue()) && (function || isa<ModuleOp>(op)))
      return success();
    return misplaced("write it as a string, on a function or a module");
  }
  if (name == "gc.collector") {
    if (isa<StringAttr>(attribute.getValue()) && isa<ModuleOp>(op))
      return success();
    return misplaced("write it as a string, on a module");
  }
  if (name == "gc.leaf" || name == "gc.native") {
    if (unit && (function || isa<CallOpInterface>(op)))
      return success();
    return misplaced("write it with no value, on a function or a call");
  }
  if (name == "gc.tail") {
    if (!unit || !isa<func::CallOp, func::CallIndirectOp, LLVM::CallOp>(op))
      return misplaced("write it with no value, on a func.call or a func.call_indirect");
    // An optimiser may have found out what the call returns, and the conversion repacks results.
    Operation *end = op->getBlock()->mightHaveTerminator() ? op->getBlock()->getTerminator() : op;
    auto between = llvm::make_range(std::next(op->getIterator()), op->getBlock()->end());
    auto isResult = [&](auto pair) {
      auto [returned, result] = pair;
      return returned == result || matchPattern(returned, m_Constant());
    };
    if (isa<func::ReturnOp, LLVM::ReturnOp>(end) && end->getOperandTypes() == op->getResultTypes() &&
        llvm::all_of(between, [](Operation &next) { return isPure(&next); }) &&
        (isa<LLVM::CallOp>(op) ||
         llvm::all_of(llvm::zip(end->getOperands(), op->getResults()), isResult)))
      return success();
    return op->emitError() << "this tail call is not the last thing that its function does" << help
                           << "follow it with a return of its results, or remove gc.tail";
  }
  if (name == "gc.placed" || name == "gc.foreign" || name == "gc.inferred_leaf" ||
      name == "gc.callback") {
    if (unit && function)
      return success();
    return misplaced("write it with no value, on a function");
  }
  if (name == "gc.remembered" || name == "gc.pin" || name == "gc.optional" ||
      name == "gc.allow_unsafe")
    return unit ? success() : LogicalResult(misplaced("write it with no value"));
  if (name == "gc.passthrough") {
    auto entries = dyn_cast<ArrayAttr>(attribute.getValue());
    if (entries && llvm::all_of(entries, isPassthroughEntry))
      return success();
    return misplaced("write it as an array of strings and pairs of strings");
  }
  if (name == "gc.cconv") {
    auto number = dyn_cast<IntegerAttr>(attribute.getValue());
    if (number && number.getType().isSignlessInteger(32) &&
        number.getValue().ult(1024))
      return success();
    return misplaced("write it as an i32 below 1024");
  }
  // What LLVM IR says and the LLVM dialect cannot. The export checks the contents.
  if (name == "gc.metadata" || name == "gc.llvm")
    return isa<DictionaryAttr>(attribute.getValue())
               ? success()
               : LogicalResult(misplaced("write it as a dictionary"));
  return op->emitError() << "unknown attribute " << name << help
                         << "the dialect has gc.strategy, gc.leaf, gc.placed, "
                            "gc.inferred_leaf, gc.native, gc.callback, gc.collector, "
                            "gc.remembered, gc.pin, gc.allow_unsafe, "
                            "gc.passthrough, gc.cconv, gc.tail, "
                            "gc.metadata and gc.llvm";
}

LogicalResult StatepointOp::verify() {
  return success(succeeded(verifyStatepoint(*this)) &&
                 succeeded(verifyTokenUsers<RelocateOp, ResultOp>(*this)));
}

LogicalResult StatepointOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return getCalleeAttr() ? verifyDirectCall(*this, symbols) : success();
}

LogicalResult InvokeOp::verify() {
  if (failed(verifyStatepoint(*this)) ||
      failed(verifyTokenUsers<RelocateOp, ResultOp, LandingPadOp>(*this)))
    return failure();
  if (getNormal()->getNumArguments() || getUnwind()->getNumArguments())
    return emitOpError() << "has a successor with arguments" << help
                         << "go to a new block, and branch from there";
  Operation *pad = getUnwind()->empty() ? nullptr : &getUnwind()->front();
  if (!isa_and_nonnull<LandingPadOp>(pad) || pad->getNumOperands() == 0 ||
      pad->getOperand(0) != getToken() || !getUnwind()->getSinglePredecessor())
    return emitOpError() << "does not unwind to a gc.landingpad of its own"
                         << help
                         << "start a new block with one, and branch from there "
                            "to any shared handler";
  auto function = (*this)->getParentOfType<FunctionOpInterface>();
  if (!function || !function->hasAttr("personality"))
    return emitOpError() << "is in a function without a personality" << help
                         << "give it the attribute `personality = @function`";
  return success();
}

LogicalResult InvokeOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return getCalleeAttr() ? verifyDirectCall(*this, symbols) : success();
}

LogicalResult LandingPadOp::verify() {
  auto invoke = getInvoke().getDefiningOp<InvokeOp>();
  if (!invoke || invoke->getNumSuccessors() != 2 ||
      invoke.getUnwind() != (*this)->getBlock() || (*this)->getPrevNode())
    return emitOpError() << "does not start the block that its gc.invoke unwinds to"
                         << help << "move it there";
  if (!getCleanup() && getClauses().empty())
    return emitOpError() << "is never entered" << help
                         << "add `cleanup` or a clause";
  return verifyTokenUsers<RelocateOp>(*this);
}

LogicalResult DeoptStateOp::verify() {
  for (OpOperand &use : getToken().getUses())
    if (!isa<CallOp>(use.getOwner()) || use.getOperandNumber() != 0)
      return use.getOwner()->emitOpError()
             << "cannot take a token" << help
             << "only `gc.call ... deopt` takes deopt state: pass the values "
                "instead, and bundle them where the call is";
  return success();
}

LogicalResult CallOp::verify() {
  if (getState().getDefiningOp<DeoptStateOp>())
    return success();
  return emitOpError() << "needs a token that comes straight from a gc.deopt_state"
                       << help << "bundle the values in this function";
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  return verifyDirectCall(*this, symbols);
}

LogicalResult SsaCopyOp::verify() {
  Type outcome = getOutcomeAttr() ? getOutcomeAttr().getType() : Type();
  if (outcome == (getCondition() ? getCondition().getType() : Type()))
    return success();
  return emitOpError() << "needs a condition and an outcome of one type" << help
                       << "give both, or neither";
}

LogicalResult RelocateOp::verify() {
  Operation *statepoint = producerOf(*this);
  if (!statepoint)
    return failure();
  auto invoke = dyn_cast<InvokeOp>(statepoint);
  OperandRange live =
      invoke ? invoke.getLive() : cast<StatepointOp>(statepoint).getLive();
  for (uint32_t index : {getBase(), getDerived()})
    if (index >= live.size())
      return emitOpError() << "names entry " << int32_t(index)
                           << " of a live list of " << live.size() << help
                           << "add the reference to the statepoint's live list";
  Type derived = live[getDerived()].getType();
  if (derived != getType())
    return emitOpError() << "turns " << derived << " into " << getType() << help
                         << "keep the type, and retype with gc.bitcast";
  for (Type type : {derived, live[getBase()].getType()})
    if (type.isIntOrIndexOrFloat())
      return emitOpError() << "relocates " << type << ", which is no reference"
                           << help << "use the value as it is: it cannot move";
  if (!llvm::isPowerOf2_64(getAlignment().value_or(1)))
    return emitOpError() << "has an alignment that is not a power of two" << help
                         << "correct or remove it";
  return success();
}

LogicalResult ResultOp::verify() {
  Operation *statepoint = producerOf(*this);
  if (!statepoint)
    return failure();
  auto invoke = dyn_cast<InvokeOp>(statepoint);
  SmallVector<Type> returned =
      invoke ? returnedBy(invoke) : returnedBy(cast<StatepointOp>(statepoint));
  if (!returned.empty() && TypeRange(returned) == getResultTypes())
    return success();
  return emitOpError() << "gives (" << getResultTypes()
                       << "), but the callee returns (" << returned << ")"
                       << help << "list every result, or omit the op if there "
                                  "is none";
}

LogicalResult StrategyOp::verify() {
  // These are not in ODS, where they would change the op's bytecode.
  uint64_t taken = 0;
  for (NamedAttribute field : (*this)->getDiscardableAttrs()) {
    auto refuse = [&](StringRef advice) {
      return emitOpError() << "has " << field.getValue() << " for " << field.getName() << help
                           << advice;
    };
    if (field.getName() == "interior_pointers" || field.getName() == "direct_roots") {
      if (!isa<BoolAttr>(field.getValue()))
        return refuse("write true or false");
    } else if (field.getName() == "number_bits" || field.getName() == "tag_bits") {
      auto mask = dyn_cast<IntegerAttr>(field.getValue());
      if (!mask || !mask.getType().isSignlessInteger(64) || (mask.getInt() & 0xFFFFFFFFFFF8))
        return refuse("write an i64 with only bits that no address has: the top 16 and the low 3");
      if (field.getName() == "tag_bits" && (mask.getInt() & (taken | 1)))
        return refuse("leave out the number bits, of which bit 0 is always one");
      taken |= mask.getInt();
    } else {
      return emitOpError() << "has no field " << field.getName() << help
                           << "docs/strategies.md lists the fields";
    }
  }
  uint64_t alignment = getAlignment().value_or(8);
  if (alignment < 8 || alignment > 4096 || !llvm::isPowerOf2_64(alignment))
    return emitOpError() << "has alignment " << int64_t(alignment) << help
                         << "use a power of two from 8 to 4096";
  if (getRoots() && !llvm::is_contained({"cheapest", "frames", "relocates"}, *getRoots()))
    return emitOpError() << "has unknown root form " << getRootsAttr() << help
                         << "use \"cheapest\", \"frames\" or \"relocates\"";
  return success();
}

LogicalResult StrategyOp::verifySymbolUses(SymbolTableCollection &symbols) {
  for (FlatSymbolRefAttr hook : {getPollAttr(), getAllocateAttr(),
                                 getReadBarrierAttr(), getWriteBarrierAttr()})
    if (hook && !lookUp<FunctionOpInterface>(*this, hook, "function", symbols))
      return failure();
  return success();
}
