// Prepares an LLVM module for upstream's importer.

#include "LlvmSource.h"

#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/IR/Builders.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

/// Whether the calls of an intrinsic need more than upstream's ops for
/// intrinsics offer: variadic arguments, an unwind edge, bundles or a safepoint.
bool needsPlainCalls(const llvm::Function &intrinsic) {
  StringRef name = intrinsic.getName();
  if (intrinsic.isVarArg() || !intrinsic.getIntrinsicID() ||
      name.starts_with("llvm.memcpy.element.") ||
      name.starts_with("llvm.memmove.element.") ||
      name.starts_with("llvm.experimental.gc.relocate") ||
      name.starts_with("llvm.experimental.gc.result"))
    return true;
  // The verifiers of these two ops crash on a vector of pointers.
  if ((name.starts_with("llvm.vector.extract.") || name.starts_with("llvm.vector.insert.")) &&
      intrinsic.getReturnType()->isPtrOrPtrVectorTy())
    return !intrinsic.use_empty();
  return name != "llvm.assume" && llvm::any_of(intrinsic.users(), [](auto *user) {
           auto *call = dyn_cast<llvm::CallInst>(user);
           return !call || call->hasOperandBundles();
         });
}

bool takesMetadata(const llvm::Function &intrinsic) {
  return llvm::any_of(intrinsic.args(),
                      [](auto &argument) { return argument.getType()->isMetadataTy(); });
}

struct Disguiser {
  void note(const llvm::Value *owner, StringRef key, Attribute value) {
    disguise.properties[owner].push_back(builder.getNamedAttr(key, value));
  }

  /// Upstream treats a symbol as an ordinary one once its name is ordinary.
  void hideName(llvm::GlobalValue &symbol) {
    disguise.trueNames[&symbol] = builder.getStringAttr(symbol.getName());
    symbol.setName("gc.hidden");
  }

  template <typename Owner> void hideConvention(Owner &owner) {
    if (LLVM::cconv::symbolizeCConv(owner.getCallingConv()))
      return;
    disguise.conventions[&owner] = owner.getCallingConv();
    owner.setCallingConv(llvm::CallingConv::C);
  }

  /// Moves a constant of `function` into a global, which the export removes.
  void hold(llvm::Function &function, StringRef key, llvm::Constant *constant) {
    auto *holder = new llvm::GlobalVariable(*source.module, constant->getType(), true,
                                            llvm::GlobalValue::PrivateLinkage, constant,
                                            "gc." + key + "_of");
    note(holder, "temporary", builder.getUnitAttr());
    note(&function, key, FlatSymbolRefAttr::get(builder.getContext(), holder->getName()));
  }

  void holdConstants(llvm::Function &function) {
    if (function.hasPrefixData())
      hold(function, "prefix", function.getPrefixData());
    if (function.hasPrologueData())
      hold(function, "prologue", function.getPrologueData());
    if (!function.hasPersonalityFn() || isa<llvm::Function>(function.getPersonalityFn()))
      return;
    hold(function, "personality", function.getPersonalityFn());
    // A function with a landing pad must name some function.
    if (!standInPersonality) {
      auto *type = llvm::FunctionType::get(llvm::Type::getVoidTy(source.context), true);
      standInPersonality = llvm::Function::Create(type, llvm::Function::ExternalLinkage,
                                                  "gc.personality", source.module);
      note(standInPersonality, "temporary", builder.getUnitAttr());
    }
    function.setPersonalityFn(standInPersonality);
  }

  /// Turns each metadata argument of an intrinsic into a null pointer, and notes
  /// what it was.
  void hideMetadataArguments(llvm::Function &intrinsic) {
    auto *pointer = llvm::PointerType::get(source.context, 0);
    SmallVector<llvm::Type *> parameters(intrinsic.getFunctionType()->params());
    llvm::replace(parameters, llvm::Type::getMetadataTy(source.context),
                  static_cast<llvm::Type *>(pointer));
    auto *twin = llvm::Function::Create(
        llvm::FunctionType::get(intrinsic.getReturnType(), parameters, false),
        llvm::Function::ExternalLinkage, "gc.hidden", source.module);
    twin->setAttributes(intrinsic.getAttributes());
    disguise.trueNames[twin] = builder.getStringAttr(intrinsic.getName() + ".erased");
    note(twin, "temporary", builder.getUnitAttr());

    for (llvm::User *user : llvm::make_early_inc_range(intrinsic.users())) {
      auto *call = cast<llvm::CallBase>(user);
      SmallVector<Attribute> hidden;
      for (llvm::Use &argument : call->args()) {
        auto *wrapper = dyn_cast<llvm::MetadataAsValue>(argument.get());
        if (!wrapper)
          continue;
        auto *node = dyn_cast<llvm::MDNode>(wrapper->getMetadata());
        Attribute encoded =
            node ? metadata.encode(node) : metadata.encodeLeaf(wrapper->getMetadata());
        if (!encoded)
          return source.report(GcFinding::MeaningLost, call, "this metadata argument");
        Attribute position = builder.getI32IntegerAttr(argument.getOperandNo());
        hidden.push_back(builder.getArrayAttr({position, encoded}));
        argument.set(llvm::ConstantPointerNull::get(pointer));
      }
      note(call, "metadata_arguments", builder.getArrayAttr(hidden));
      call->setCalledFunction(twin);
    }
    intrinsic.eraseFromParent();
  }

  void prepareCall(llvm::CallBase &call) {
    hideConvention(call);
    if (call.isInlineAsm() && isa<llvm::InvokeInst>(call))
      source.report(GcFinding::MeaningLost, &call, "an invoke of inline assembly");
    // A direct call must have its callee's type. The export folds the cast away.
    llvm::Value *callee = call.getCalledOperand();
    if (isa<llvm::Function>(callee) && !call.getCalledFunction())
      call.setCalledOperand(
          new llvm::BitCastInst(callee, callee->getType(), "", call.getIterator()));
  }

  /// Upstream cuts the value of a case to 64 bits, so the switch gets small ones
  /// and a chain of comparisons that picks among them.
  void narrowCases(llvm::SwitchInst &branch) {
    llvm::Value *selector = branch.getCondition();
    auto *type = cast<llvm::IntegerType>(selector->getType());
    auto isWide = [](auto &arm) { return !arm.getCaseValue()->getValue().isIntN(63); };
    if (type->getBitWidth() <= 64 || llvm::none_of(branch.cases(), isWide))
      return;
    llvm::IRBuilder<> before(&branch);
    llvm::Value *choice = llvm::ConstantInt::get(type, branch.getNumCases());
    for (auto &arm : branch.cases()) {
      auto *number = llvm::ConstantInt::get(type, arm.getCaseIndex());
      choice = before.CreateSelect(before.CreateICmpEQ(selector, arm.getCaseValue()),
                                   number, choice);
      arm.setValue(number);
    }
    branch.setCondition(choice);
  }

  void prepare(llvm::Instruction &instruction) {
    if (auto *call = dyn_cast<llvm::CallBase>(&instruction)) {
      prepareCall(*call);
    } else if (auto *branch = dyn_cast<llvm::SwitchInst>(&instruction)) {
      narrowCases(*branch);
    } else if (isa<llvm::PtrToAddrInst>(instruction)) {
      auto *twin = new llvm::PtrToIntInst(instruction.getOperand(0), instruction.getType(),
                                          "", instruction.getIterator());
      twin->copyMetadata(instruction);
      note(twin, "ptrtoaddr", builder.getUnitAttr());
      instruction.replaceAllUsesWith(twin);
      instruction.eraseFromParent();
    }
  }

  /// Upstream exports an array of compound constants in quadratic time, so a long
  /// one becomes an array of chunks and a remainder, which have the same layout.
  void splitIntoChunks(llvm::GlobalVariable &variable) {
    constexpr size_t chunkSize = 256;
    auto *array = dyn_cast<llvm::ConstantArray>(variable.getInitializer());
    if (!array || array->getNumOperands() < 4 * chunkSize || variable.hasAppendingLinkage())
      return;
    auto all = llvm::map_to_vector(
        array->operands(), [](llvm::Value *element) { return cast<llvm::Constant>(element); });
    auto arrayOf = [](llvm::Type *type, ArrayRef<llvm::Constant *> elements) {
      return llvm::ConstantArray::get(llvm::ArrayType::get(type, elements.size()), elements);
    };
    llvm::Type *element = array->getType()->getElementType();
    SmallVector<llvm::Constant *> chunks;
    ArrayRef<llvm::Constant *> rest = all;
    for (; rest.size() > chunkSize; rest = rest.drop_front(chunkSize))
      chunks.push_back(arrayOf(element, rest.take_front(chunkSize)));
    variable.replaceInitializer(llvm::ConstantStruct::getAnon(
        {arrayOf(chunks.front()->getType(), chunks), arrayOf(element, rest)}));
    note(&variable, "chunks", builder.getUnitAttr());
  }

  /// Upstream drops the flag that makes a static member valid.
  void dropStaticMembers() {
    llvm::DebugInfoFinder finder;
    finder.processModule(*source.module);
    SmallVector<llvm::TrackingMDNodeRef> types(finder.types());
    for (llvm::MDNode *type : types) {
      auto *record = dyn_cast<llvm::DICompositeType>(type);
      if (!record)
        continue;
      SmallVector<llvm::Metadata *> kept;
      for (llvm::DINode *member : record->getElements())
        if (!isa_and_nonnull<llvm::DIDerivedType>(member) ||
            member->getTag() != llvm::dwarf::DW_TAG_variable)
          kept.push_back(member);
      if (kept.size() < record->getElements().size())
        record->replaceElements(llvm::MDTuple::get(source.context, kept));
    }
  }

  void run() {
    llvm::Module &module = *source.module;
    spellOutLanes(module);
    if (!module.debug_compile_units().empty())
      dropStaticMembers();
    for (llvm::GlobalValue &symbol : module.global_values()) {
      if (symbol.hasName())
        continue;
      symbol.setName("gc.unnamed");
      note(&symbol, "unnamed", builder.getUnitAttr());
    }
    for (llvm::GlobalVariable &variable : module.globals())
      if (variable.hasInitializer())
        splitIntoChunks(variable);
    // Upstream's ops for these lists lack the third field of an entry.
    for (StringRef name : {"llvm.global_ctors", "llvm.global_dtors"})
      if (llvm::GlobalVariable *list = module.getNamedGlobal(name))
        hideName(*list);

    for (llvm::Function *function : llvm::to_vector(llvm::make_pointer_range(module))) {
      hideConvention(*function);
      holdConstants(*function);
      for (auto &instruction : llvm::make_early_inc_range(llvm::instructions(function)))
        prepare(instruction);

      StringRef name = function->getName();
      if (!function->isIntrinsic() || name.starts_with("llvm.dbg.") ||
          name == "llvm.experimental.noalias.scope.decl")
        continue;
      if (takesMetadata(*function))
        hideMetadataArguments(*function);
      else if (needsPlainCalls(*function))
        hideName(*function);
    }
  }

  Disguise &disguise;
  LlvmSource &source;
  residue::MetadataEncoder &metadata;
  Builder builder;
  llvm::Function *standInPersonality = nullptr;
};

} // namespace

Disguise::Disguise(LlvmSource &source, residue::MetadataEncoder &metadata,
                   MLIRContext *context) {
  Disguiser{*this, source, metadata, Builder(context)}.run();
}
