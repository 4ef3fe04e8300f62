// Upstream's passes over whole modules ask only the dialect of a call and of its
// callee, so no interface of ours can stop them. For as long as one of them runs,
// what the gc dialect knows about a function is therefore said in their terms.

#include "Shield.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

constexpr StringLiteral inliner = "inline";
constexpr StringLiteral deadValueRemover = "remove-dead-values";
/// The passes that take a private function without callers for dead.
constexpr StringLiteral shieldedPasses[] = {inliner, deadValueRemover, "symbol-dce", "sccp",
                                            "int-range-optimizations"};

/// Whether the gc passes call `function` by its name alone, as they do `@gc.safepoint_poll`
/// and `@__llvm_deoptimize`.
bool isCalledByName(FunctionOpInterface function) {
  return function.getName().starts_with("gc.") || function.getName().starts_with("__llvm_");
}

/// Whether a function or a call says something that its callee's body would not say alone.
/// An attribute of the dialect does, unless it is known not to.
bool marksBoundary(Operation *op) {
  auto isLeaf = [](Attribute entry) {
    auto pair = dyn_cast<ArrayAttr>(entry);
    auto key = dyn_cast<StringAttr>(pair && !pair.empty() ? pair[0] : entry);
    return key && key == "gc-leaf-function";
  };
  auto passthrough = op->getAttrOfType<ArrayAttr>("passthrough");
  auto bundles = op->getAttrOfType<ArrayAttr>("op_bundle_tags");
  return (passthrough && llvm::any_of(passthrough, isLeaf)) || (bundles && !bundles.empty()) ||
         llvm::any_of(op->getDiscardableAttrs(), [](NamedAttribute attribute) {
           StringRef name = attribute.getName();
           return name.consume_front("gc.") &&
                  !llvm::is_contained(
                      {"strategy", "placed", "remembered", "inferred_leaf", "metadata"}, name);
         });
}

bool isTail(Operation *call) {
  auto native = dyn_cast<LLVM::CallOp>(call);
  return call->hasAttr("gc.tail") ||
         (native && native.getTailCallKind() == LLVM::TailCallKind::MustTail);
}

/// Whether the passes that are still to come would treat the code of both functions alike.
bool areTreatedAlike(Operation *first, Operation *second) {
  auto agree = [&](StringRef name) { return first->hasAttr(name) == second->hasAttr(name); };
  return strategyName(first) == strategyName(second) && agree("gc.placed") &&
         agree("gc.remembered");
}

/// A mention of a defined function by `op`, which is `symbol` or lies inside it.
struct Use {
  Operation *symbol, *op, *function;
};

class Shield {
public:
  Shield(Operation *root, StringRef pass) : root(root), uses(usesOfFunctions()) {
    forEachDefinition([&](FunctionOpInterface function) {
      if (isCalledByName(function))
        hooks.insert(function);
    });
    for (Use use : uses)
      if (isa<StrategyOp>(use.op))
        hooks.insert(use.function);

    for (Operation *hook : hooks)
      makePublic(hook);
    if (pass == inliner)
      keepBoundaries();
    else if (pass == deadValueRemover)
      keepSignatures();
    // What a tail call gives must stay what its function returns.
    if (pass != inliner && pass != "symbol-dce")
      root->walk([&](CallOpInterface call) {
        if (auto function = call->getParentOfType<FunctionOpInterface>(); function && isTail(call))
          makePublic(function);
      });
    if (pass == deadValueRemover)
      keepPublicArguments();
  }

  /// The pass may have erased some of the functions, so they are looked for again.
  ~Shield() {
    for (Operation *user : addedUsers)
      user->erase();
    forEachDefinition([&](Operation *function) {
      for (auto [name, value] : originals.lookup(function))
        assign(function, name, value);
    });
  }

private:
  /// Any use counts, since the inliner turns a call of a known address into a direct one.
  void keepBoundaries() {
    bool hasMarkedIndirectCall = false;
    root->walk([&](CallOpInterface call) {
      hasMarkedIndirectCall |= isa<Value>(call.getCallableForCallee()) && marksBoundary(call);
    });
    // The inliner leaves the mark on a call that is then no longer last.
    root->walk([&](CallOpInterface call) {
      if (auto function = call->getParentOfType<FunctionOpInterface>(); function && isTail(call))
        forbidInlining(function);
    });
    for (auto [symbol, op, function] : uses)
      if (hooks.contains(symbol) || hooks.contains(function) || marksBoundary(function) ||
          (isa<CallOpInterface>(op) ? marksBoundary(op) : hasMarkedIndirectCall) ||
          (isa<FunctionOpInterface>(symbol) && !areTreatedAlike(symbol, function)))
        forbidInlining(function);
  }

  /// The pass takes each use of a private function for a call, and changes its operands to
  /// match. In a function that nothing calls, it leaves ops without operands.
  void keepSignatures() {
    llvm::DenseSet<Operation *> called;
    for (auto [symbol, op, function] : uses) {
      if (!isa<CallOpInterface>(op))
        makePublic(function);
      else if (symbol != function)
        called.insert(function);
    }
    forEachDefinition([&](Operation *function) {
      if (!called.contains(function))
        makePublic(function);
    });
  }

  /// The pass erases what a caller passes for an unused parameter, even one that it cannot remove.
  void keepPublicArguments() {
    root->getContext()->getOrLoadDialect<GcDialect>();
    forEachDefinition([&](FunctionOpInterface function) {
      if (function.isPublic() && function.getNumArguments() > 0) {
        auto builder = OpBuilder::atBlockBegin(&function.front());
        addedUsers.push_back(PollOp::create(builder, function.getLoc(), function.getArguments(),
                                            builder.getUnitAttr()));
      }
    });
  }

  void forEachDefinition(function_ref<void(FunctionOpInterface)> visit) const {
    root->walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
      if (!function.isExternal())
        visit(function);
      return WalkResult::skip();
    });
  }

  SmallVector<Use> usesOfFunctions() const {
    SmallVector<Use> found;
    SymbolTableCollection tables;
    SymbolTable::walkSymbolTables(root, true, [&](Operation *table, bool) {
      for (Operation &symbol : table->getRegion(0).getOps()) {
        auto inside = SymbolTable::getSymbolUses(&symbol);
        for (SymbolTable::SymbolUse use : inside.value_or(SymbolTable::UseRange({}))) {
          auto function = tables.lookupSymbolIn<FunctionOpInterface>(table, use.getSymbolRef());
          if (function && !function.isExternal())
            found.push_back({&symbol, use.getUser(), function});
        }
      }
    });
    return found;
  }

  void makePublic(Operation *function) {
    change(function, SymbolTable::getVisibilityAttrName(), nullptr);
  }

  void forbidInlining(Operation *function) {
    change(function, "no_inline", UnitAttr::get(function->getContext()));
    // The LLVM dialect refuses a function that has both.
    change(function, "always_inline", nullptr);
  }

  void change(Operation *function, StringRef name, Attribute value) {
    if (Attribute original = function->getAttr(name); original != value) {
      originals[function].emplace_back(name, original);
      assign(function, name, value);
    }
  }

  static void assign(Operation *function, StringRef name, Attribute value) {
    value ? function->setAttr(name, value) : void(function->removeAttr(name));
  }

  Operation *root;
  SmallVector<Use> uses;
  SmallVector<Operation *> addedUsers;
  /// The functions that the gc passes will call or inline.
  llvm::DenseSet<Operation *> hooks;
  /// The attributes that have been changed. One that was absent is null.
  llvm::DenseMap<Operation *, SmallVector<std::pair<StringRef, Attribute>, 2>> originals;
};

} // namespace

StringRef mlir::gc::strategyName(Operation *function) {
  for (Operation *op = function; op; op = op->getParentOp())
    for (StringRef key : {"gc.strategy", "garbageCollector"})
      if (auto name = op->getAttrOfType<StringAttr>(key))
        return name.getValue();
  return "";
}

void mlir::gc::shieldFromUpstreamPasses(MLIRContext *context) {
  if (context->hasActionHandler())
    return;
  context->registerActionHandler([](function_ref<void()> run, const tracing::Action &action) {
    std::optional<Shield> shield;
    if (action.getTag() == PassExecutionAction::tag) {
      auto &execution = static_cast<const PassExecutionAction &>(action);
      StringRef pass = execution.getPass().getArgument();
      if (llvm::is_contained(shieldedPasses, pass) &&
          execution.getOp()->hasTrait<OpTrait::SymbolTable>())
        shield.emplace(execution.getOp(), pass);
    }
    run();
  });
}
