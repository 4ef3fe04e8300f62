// Registers the gc dialect with its interfaces.

#include "References.h"
#include "Shield.h"
#include "Shim.h"
#include "Syntax.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::gc;

#include "gc-mlir/GcDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "gc-mlir/GcTypes.cpp.inc"
#define GET_OP_CLASSES
#include "gc-mlir/GcOps.cpp.inc"

namespace {

/// Raise it, and upgrade older input, with any change to an op's stored form.
constexpr uint64_t bytecodeVersion = 2;

struct Version : DialectVersion {
  explicit Version(uint64_t number) : number(number) {}
  uint64_t number;
};

struct GcBytecode : BytecodeDialectInterface {
  explicit GcBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(bytecodeVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t number;
    if (failed(reader.readVarInt(number)))
      return nullptr;
    if (number <= bytecodeVersion)
      return std::make_unique<Version>(number);
    reader.emitError() << "the bytecode holds version " << number
                       << " of the gc dialect, but this release reads up to "
                       << bytecodeVersion << "\nhelp: use a newer gc-mlir";
    return nullptr;
  }
};

struct GcInliner : DialectInlinerInterface {
  explicit GcInliner(Dialect *dialect) : DialectInlinerInterface(dialect) {}

  // An op means something else under another strategy, and a landing pad under
  // another personality. Slots are numbered within one function.
  bool isLegalToInline(Operation *op, Region *destination, bool,
                       IRMapping &) const override {
    return !isa<InvokeOp, SpillOp, RootSlotOp>(op) &&
           strategyName(op) == strategyName(destination->getParentOp());
  }

  bool isLegalToInline(Operation *call, Operation *callee, bool) const override {
    return !callee->hasAttr("no_inline") && strategyName(call) == strategyName(callee);
  }

  // The inlined frame now runs inside the caller's, whose state comes first.
  void processInlinedCallBlocks(
      Operation *call, iterator_range<Region::iterator> blocks) const override {
    auto stateOf = [](Operation *op) {
      return cast<CallOp>(op).getState().getDefiningOp()->getOperands();
    };
    auto behindCallers = [&](ValueRange own) {
      SmallVector<Value> values = stateOf(call);
      llvm::append_range(values, own);
      return values;
    };
    for (Block &block : blocks)
      block.walk([&](Operation *op) {
        OpBuilder builder(op);
        if (auto inner = dyn_cast<CallOp>(op))
          inner.getStateMutable().set(DeoptStateOp::create(
              builder, op->getLoc(), builder.getType<TokenType>(),
              behindCallers(stateOf(op))));
        else if (auto inner = dyn_cast<StatepointOp>(op); inner && inner.getHasDeopt())
          inner.getDeoptMutable().assign(behindCallers(inner.getDeopt()));
        else if (auto inner = dyn_cast<PollOp>(op); inner && inner.getHasDeopt())
          inner.getDeoptMutable().assign(behindCallers(inner.getDeopt()));
      });
  }
};

/// Makes a call of a known function direct, ahead of upstream's pattern, which would
/// drop attributes such as `gc.native`.
LogicalResult callDirectly(func::CallIndirectOp call, PatternRewriter &rewriter) {
  auto callee = call.getCallee().getDefiningOp<func::ConstantOp>();
  if (!callee || call->getDiscardableAttrs().empty())
    return failure();
  auto direct = func::CallOp::create(rewriter, call.getLoc(), callee.getValueAttr(),
                                     call.getResultTypes(), call.getArgOperands());
  direct->setDiscardableAttrs(call->getDiscardableAttrDictionary());
  rewriter.replaceOp(call, direct);
  return success();
}

} // namespace

LogicalResult LayoutOp::readProperties(DialectBytecodeReader &reader, OperationState &state) {
  Properties &own = state.getOrAddProperties<Properties>();
  if (failed(reader.readOptionalAttribute(own.element)) ||
      failed(reader.readAttribute(own.fields)) || failed(reader.readAttribute(own.sym_name)))
    return failure();
  // Version 1 had no more.
  FailureOr<const DialectVersion *> version = reader.getDialectVersion<GcDialect>();
  if (failed(version) || static_cast<const Version *>(*version)->number < 2)
    return success();
  return success(succeeded(reader.readOptionalAttribute(own.field_kinds)) &&
                 succeeded(reader.readOptionalAttribute(own.element_kind)) &&
                 succeeded(reader.readOptionalAttribute(own.extends)) &&
                 succeeded(reader.readOptionalAttribute(own.data)) &&
                 succeeded(reader.readOptionalAttribute(own.sym_visibility)));
}

void LayoutOp::writeProperties(DialectBytecodeWriter &writer) {
  Properties &own = getProperties();
  writer.writeOptionalAttribute(own.element);
  writer.writeAttribute(own.fields);
  writer.writeAttribute(own.sym_name);
  for (Attribute later : std::initializer_list<Attribute>{
           own.field_kinds, own.element_kind, own.extends, own.data, own.sym_visibility})
    writer.writeOptionalAttribute(later);
}

void GcDialect::getCanonicalizationPatterns(RewritePatternSet &patterns) const {
  patterns.add(callDirectly, /*benefit=*/2);
}

bool mlir::gc::isReference(Type type) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  return pointer ? pointer.getAddressSpace() == 1
                 : isa<RefType, TaggedType>(type);
}

bool mlir::gc::isNativePointer(Type type) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  return pointer && pointer.getAddressSpace() == 0;
}

// An allocation of nothing in particular keeps an op alive, and orders no access. Only a
// strategy that is named can ask for state on its polls.
void DeoptStateOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  auto function = (*this)->getParentOfType<FunctionOpInterface>();
  if (getToken().use_empty() && function && !function->hasAttr("gc.placed") &&
      !strategyName(function).empty())
    effects.emplace_back(MemoryEffects::Allocate::get());
}

CallInterfaceCallable CallOp::getCallableForCallee() { return getCalleeAttr(); }

void CallOp::setCalleeFromCallable(CallInterfaceCallable callee) {
  setCalleeAttr(cast<FlatSymbolRefAttr>(cast<SymbolRefAttr>(callee)));
}

OperandRange CallOp::getArgOperands() { return getArgs(); }

MutableOperandRange CallOp::getArgOperandsMutable() { return getArgsMutable(); }

void GcDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "gc-mlir/GcTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "gc-mlir/GcOps.cpp.inc"
      >();
  addInterfaces<GcBytecode, GcInliner>();
  letLlvmTakeReferences(*getContext());
  declarePromisedInterface<ConvertToLLVMPatternInterface, GcDialect>();
}

// Statepoints and relocates are created in bulk. Filling in their properties
// is several times faster than going through an attribute dictionary.
template <typename Statepoint>
static Operation *createPending(Location location, const GcStatepointParts &parts) {
  Builder builder(location.getContext());
  OperationState state(location, Statepoint::getOperationName());
  auto &properties = state.getOrAddProperties<typename Statepoint::Properties>();
  for (auto [segment, size] : llvm::enumerate(parts.segments)) {
    properties.operandSegmentSizes[segment] = size;
    for (int32_t i = 0; i < size; ++i)
      state.operands.push_back(unwrap(parts.operands[state.operands.size()]));
  }
  SmallVector<Type> results;
  properties.result_types = builder.getTypeArrayAttr(
      unwrapList(parts.result_count, parts.result_types, results));
  properties.callee = cast_or_null<FlatSymbolRefAttr>(unwrap(parts.callee));
  properties.call_attrs = cast_or_null<DictionaryAttr>(unwrap(parts.attributes));
  properties.pending = builder.getUnitAttr();
  if (parts.has_deopt)
    properties.has_deopt = builder.getUnitAttr();
  if (parts.has_transition)
    properties.flags = builder.getI32IntegerAttr(1);
  if (parts.successors)
    state.addSuccessors({unwrap(parts.successors[0]), unwrap(parts.successors[1])});
  state.addTypes(builder.getType<TokenType>());
  return Operation::create(state);
}

/// Calls `visit` with the properties of a gc.statepoint or a gc.invoke.
template <typename Visit> static auto withProperties(Operation *op, Visit visit) {
  if (auto invoke = dyn_cast<InvokeOp>(op))
    return visit(invoke.getProperties());
  return visit(cast<StatepointOp>(op).getProperties());
}

void gcRegisterDialect(MlirDialectRegistry registry) {
  registerDialect(*unwrap(registry));
}

MlirDialectHandle gcDialectHandle() {
  static const MlirDialectRegistrationHooks hooks = {
      gcRegisterDialect,
      [](MlirContext context) {
        DialectRegistry registry;
        registerDialect(registry);
        unwrap(context)->appendDialectRegistry(registry);
        return wrap(static_cast<Dialect *>(unwrap(context)->getOrLoadDialect<GcDialect>()));
      },
      [] { return mlirStringRefCreateFromCString("gc"); }};
  return {&hooks};
}

bool gcIsPure(MlirOperation op) { return isPure(unwrap(op)); }

bool gcTypeIsRef(MlirType type) {
  return isa<RefType, TaggedType>(unwrap(type));
}

bool gcTypeIsToken(MlirType type) { return isa<TokenType>(unwrap(type)); }

bool gcTypeIsLLVMToken(MlirType type) {
  return isa<LLVM::LLVMTokenType>(unwrap(type));
}

MlirType gcRefTypeGet(MlirContext context) {
  return wrap(RefType::get(unwrap(context), nullptr));
}

MlirOperation gcCreatePendingStatepoint(MlirLocation location,
                                        const GcStatepointParts *parts) {
  return wrap(parts->successors
                  ? createPending<InvokeOp>(unwrap(location), *parts)
                  : createPending<StatepointOp>(unwrap(location), *parts));
}

MlirOperation gcCreateRelocate(MlirLocation location, MlirValue token,
                               MlirAttribute base, MlirAttribute derived,
                               MlirType type) {
  RelocateOp::Properties properties;
  properties.base = cast<IntegerAttr>(unwrap(base));
  properties.derived = cast<IntegerAttr>(unwrap(derived));
  OperationName name = *RegisteredOperationName::lookup(
      TypeID::get<RelocateOp>(), unwrap(type).getContext());
  return wrap(Operation::create(unwrap(location), name, unwrap(type),
                                unwrap(token), NamedAttrList(), &properties,
                                BlockRange(), 0));
}

const int32_t *gcStatepointSegments(MlirOperation op) {
  return withProperties(unwrap(op), [](auto &properties) {
    return properties.operandSegmentSizes.data();
  });
}

void gcStatepointSetDeopt(MlirOperation op, size_t count,
                          const MlirValue *values) {
  Operation *statepoint = unwrap(op);
  withProperties(statepoint, [&](auto &properties) {
    auto &sizes = properties.operandSegmentSizes;
    SmallVector<Value, 16> state;
    statepoint->setOperands(sizes[0] + sizes[1], sizes[2],
                            unwrapList(count, values, state));
    sizes[2] = count;
    properties.has_deopt = UnitAttr::get(statepoint->getContext());
  });
}

/// Replaces the live list, and marks it as worked out.
void gcStatepointSetLive(MlirOperation op, size_t count,
                         const MlirValue *values) {
  Operation *statepoint = unwrap(op);
  withProperties(statepoint, [&](auto &properties) {
    int32_t &size = properties.operandSegmentSizes.back();
    SmallVector<Value, 16> live;
    statepoint->setOperands(statepoint->getNumOperands() - size, size,
                            unwrapList(count, values, live));
    size = count;
    properties.pending = nullptr;
  });
}
