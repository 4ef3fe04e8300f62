// A pass that breaks down the ops of upstream's dialects that `--convert-to-llvm`
// does not take. Upstream's own passes for that also fold and move all other ops,
// which would undo what has been verified.

#include "Shim.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {

constexpr int mostRounds = 16;

void addVectorPatterns(RewritePatternSet &patterns) {
  using namespace vector;
  populateVectorToSCFConversionPatterns(patterns, VectorTransferToSCFOptions().enableFullUnroll());
  populateVectorTransferPermutationMapLoweringPatterns(patterns);
  populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
  populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  populateVectorMaskOpLoweringPatterns(patterns);
  populateVectorMaskMaterializationPatterns(patterns, /*force32BitVectorIndices=*/false);
  populateVectorBitCastLoweringPatterns(patterns);
  populateVectorBroadcastLoweringPatterns(patterns);
  populateVectorContractLoweringPatterns(patterns, VectorContractLowering::Dot);
  populateVectorFromElementsUnrollPatterns(patterns);
  populateVectorGatherLoweringPatterns(patterns);
  populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorInterleaveLoweringPatterns(patterns);
  populateVectorMultiReductionLoweringPatterns(patterns,
                                               VectorMultiReductionLowering::InnerReduction);
  populateVectorRankReducingFMAPattern(patterns);
  populateVectorScanLoweringPatterns(patterns);
  populateVectorShapeCastLoweringPatterns(patterns);
  populateVectorStepLoweringPatterns(patterns);
  populateVectorToElementsUnrollPatterns(patterns);
  populateVectorTransposeLoweringPatterns(patterns, VectorTransposeLowering::EltWise);
}

void addStructuredPatterns(RewritePatternSet &patterns) {
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  memref::populateExpandOpsPatterns(patterns);
  memref::populateExpandReallocPatterns(patterns);
  memref::populateExpandStridedMetadataPatterns(patterns);
  addVectorPatterns(patterns);
}

bool isStructured(Operation *op) {
  return isa_and_present<affine::AffineDialect, memref::MemRefDialect, vector::VectorDialect>(
      op->getDialect());
}

/// The ops that only pack and unpack a number are what the others are made of.
bool isComplexArithmetic(Operation *op) {
  return isa_and_present<complex::ComplexDialect>(op->getDialect()) &&
         !isa<complex::CreateOp, complex::ImOp, complex::ReOp>(op);
}

/// LLVM has no intrinsics for these.
bool needsLibm(Operation *op) {
  using namespace math;
  return isa<AcoshOp, AsinhOp, AtanhOp, CbrtOp, ErfOp, ErfcOp>(op);
}

struct ExpandUpstream : PassWrapper<ExpandUpstream, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandUpstream)

  StringRef getName() const override { return getArgument(); }
  StringRef getArgument() const override { return "gc-expand-upstream"; }
  StringRef getDescription() const override {
    return "Break down the ops of upstream dialects that have no LLVM form";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect, func::FuncDialect,
                    LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                    scf::SCFDialect, ub::UBDialect, vector::VectorDialect>();
  }

  // Whatever is left is reported after the conversion.
  void runOnOperation() override {
    auto needsWork = [](Operation *op) {
      return isStructured(op) || isComplexArithmetic(op) || needsLibm(op);
    };
    if (opsWhere(needsWork).empty())
      return markAllAnalysesPreserved();
    rewrite(isStructured, addStructuredPatterns);
    convert(isComplexArithmetic,
            [](auto &patterns) { populateComplexToStandardConversionPatterns(patterns); });
    convert(needsLibm, [](auto &patterns) { populateMathToLibmConversionPatterns(patterns); });
  }

private:
  using Populate = function_ref<void(RewritePatternSet &)>;

  SmallVector<Operation *> opsWhere(bool (*isWanted)(Operation *)) {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (isWanted(op))
        ops.push_back(op);
    });
    return ops;
  }

  FrozenRewritePatternSet patternsFrom(Populate populate) {
    RewritePatternSet patterns(&getContext());
    populate(patterns);
    return patterns;
  }

  /// Replaces each op that `isWanted` with ops that are not.
  void convert(bool (*isWanted)(Operation *), Populate populate) {
    SmallVector<Operation *> ops = opsWhere(isWanted);
    if (ops.empty())
      return;
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal(
        [&](Operation *op) { return isWanted(op) ? std::nullopt : std::optional(true); });
    if (failed(applyPartialConversion(ops, target, patternsFrom(populate))))
      signalPassFailure();
  }

  /// Applies patterns to the ops that are wanted, and to all that comes of them.
  void rewrite(bool (*isWanted)(Operation *), Populate populate) {
    if (opsWhere(isWanted).empty())
      return;
    FrozenRewritePatternSet patterns = patternsFrom(populate);
    auto config = GreedyRewriteConfig()
                      .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
                      .enableConstantCSE(false);
    // The driver misses what a pattern builds inside a new op.
    bool changed = true;
    for (int round = 0; changed && round < mostRounds; ++round)
      (void)applyOpPatternsGreedily(opsWhere(isWanted), patterns, config, &changed);
  }
};

} // namespace

extern "C" void gcRegisterExpandUpstream() { PassRegistration<ExpandUpstream>(); }
