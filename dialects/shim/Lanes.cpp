// Spells out what intrinsics do to the lanes of vectors of references, with the
// instructions through which the passes follow a lane.

#include "LlvmSource.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/ExpandVectorPredication.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

/// Whether each lane of the result is a lane of an operand, whatever the lanes hold.
bool movesLanes(Intrinsic::ID id) {
  StringRef name = Intrinsic::getBaseName(id);
  return name.starts_with("llvm.vector.interleave") ||
         name.starts_with("llvm.vector.deinterleave") ||
         is_contained({Intrinsic::vector_extract, Intrinsic::vector_insert,
                       Intrinsic::vector_reverse, Intrinsic::vector_splice_left,
                       Intrinsic::vector_splice_right, Intrinsic::vp_select, Intrinsic::vp_merge,
                       Intrinsic::experimental_vp_reverse, Intrinsic::experimental_vp_splice,
                       Intrinsic::experimental_vector_compress,
                       Intrinsic::experimental_vector_extract_last_active},
                      id);
}

/// A strategy may take any address space but the default one for references.
bool mayBeReference(Type *type) {
  return type->isPtrOrPtrVectorTy() && type->getPointerAddressSpace() != 0;
}

/// The calls of intrinsics that give references, and have no vector of unknown length.
SmallVector<IntrinsicInst *> callsThatGiveReferences(Module &module) {
  SmallVector<IntrinsicInst *> calls;
  for (Function &function : module) {
    Type *result = function.getReturnType();
    if (function.getIntrinsicID() &&
        (mayBeReference(result) || any_of(result->subtypes(), mayBeReference)) &&
        none_of(function.getFunctionType()->subtypes(),
                [](Type *type) { return type->isScalableTy(); }))
      for (User *user : function.users())
        if (auto *call = dyn_cast<IntrinsicInst>(user))
          calls.push_back(call);
  }
  return calls;
}

/// Lets an intrinsic move the numbers of the lanes, and then picks the references by number.
class LaneMove {
public:
  explicit LaneMove(IntrinsicInst &call) : call(call), builder(&call) {}

  void spellOut() {
    auto arguments = map_to_vector(call.args(), [&](Value *argument) {
      return mayBeReference(argument->getType()) ? number(argument) : argument;
    });
    Value *numbers =
        builder.CreateIntrinsic(numbered(call.getType()), call.getIntrinsicID(), arguments);
    pool = Constant::getNullValue(FixedVectorType::get(lanes.front()->getType(), lanes.size()));
    // A collector reads every lane, so those that are undefined stay null.
    for (auto [index, lane] : enumerate(lanes))
      if (!isa<UndefValue>(lane))
        pool = builder.CreateInsertElement(pool, lane, index);
    call.replaceAllUsesWith(pick(numbers, call.getType()));
    call.eraseFromParent();
  }

private:
  Type *numbered(Type *type) {
    if (!type->isStructTy())
      return type->getWithNewType(builder.getInt32Ty());
    auto fields = map_to_vector(type->subtypes(), [&](Type *field) { return numbered(field); });
    return StructType::get(type->getContext(), fields);
  }

  Constant *number(Value *references) {
    auto *vector = dyn_cast<FixedVectorType>(references->getType());
    if (!vector) {
      lanes.push_back(references);
      return builder.getInt32(lanes.size() - 1);
    }
    SmallVector<Constant *> numbers;
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane)
      numbers.push_back(number(builder.CreateExtractElement(references, lane)));
    return ConstantVector::get(numbers);
  }

  Value *pick(Value *numbers, Type *type) {
    if (type->isPointerTy()) {
      // Where the intrinsic leaves a lane undefined, any of the references will do.
      Value *count = builder.getInt32(lanes.size());
      Value *index = builder.CreateURem(builder.CreateFreeze(numbers), count);
      return builder.CreateExtractElement(pool, index);
    }
    Value *result = Constant::getNullValue(type);
    if (auto *vector = dyn_cast<FixedVectorType>(type)) {
      for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
        Value *picked = pick(builder.CreateExtractElement(numbers, lane), type->getScalarType());
        result = builder.CreateInsertElement(result, picked, lane);
      }
      return result;
    }
    for (auto [index, field] : enumerate(type->subtypes())) {
      Value *picked = pick(builder.CreateExtractValue(numbers, index), field);
      result = builder.CreateInsertValue(result, picked, index);
    }
    return result;
  }

  IntrinsicInst &call;
  IRBuilder<> builder;
  /// The references in the operands, by number; and the same as one vector.
  SmallVector<Value *> lanes;
  Value *pool = nullptr;
};

/// What is loaded is a base, and what is passed through need not be, so a select joins them.
void separatePassedLanes(IntrinsicInst &load) {
  Value *mask = load.getArgOperand(1), *passed = load.getArgOperand(2);
  Constant *null = Constant::getNullValue(load.getType());
  if (passed == null || isa<UndefValue>(passed))
    return;
  load.setArgOperand(2, null);
  auto *joined = SelectInst::Create(mask, null, passed, "", std::next(load.getIterator()));
  joined->setDebugLoc(load.getDebugLoc());
  load.replaceAllUsesWith(joined);
  joined->setTrueValue(&load);
}

} // namespace

void mlir::gc::spellOutLanes(llvm::Module &module) {
  TargetTransformInfo withoutPredication(module.getDataLayout());
  for (IntrinsicInst *call : callsThatGiveReferences(module)) {
    Intrinsic::ID id = call->getIntrinsicID();
    if (movesLanes(id))
      LaneMove(*call).spellOut();
    else if (id == Intrinsic::vp_load || id == Intrinsic::vp_gather)
      expandVectorPredicationIntrinsic(*cast<VPIntrinsic>(call), withoutPredication);
    else if (is_contained({Intrinsic::masked_load, Intrinsic::masked_gather,
                           Intrinsic::masked_expandload}, id))
      separatePassedLanes(*call);
  }
}
