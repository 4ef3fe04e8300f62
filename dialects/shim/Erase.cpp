// Erasing that leaves no handle dangling. What is erased leaves the IR at once,
// but is freed only when the edit around it ends, which no handle outlives.

#include "Shim.h"
#include "mlir/CAPI/IR.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Rewrite/PatternApplicator.h"

#include <mutex>

using namespace mlir;

struct GcPatterns : FrozenRewritePatternSet {
  using FrozenRewritePatternSet::FrozenRewritePatternSet;
};
/// What has been erased from one module.
struct GcEdit {
  Operation *module;
  std::vector<Operation *> ops;
  std::vector<Block *> blocks;
};
static std::mutex editsLock;
static std::vector<GcEdit *> edits;

/// Outside any edit nothing says when the handles are gone, so nothing is freed.
template <typename T> static void freeLater(Operation *around, std::vector<T> GcEdit::*list, T item) {
  std::lock_guard guard(editsLock);
  for (; around; around = around->getParentOp())
    for (GcEdit *edit : edits)
      if (edit->module == around)
        return (edit->*list).push_back(item);
}

GcEdit *gcEditBegin(MlirOperation module) {
  std::lock_guard guard(editsLock);
  return edits.emplace_back(new GcEdit{unwrap(module), {}, {}});
}

void gcEditEnd(GcEdit *edit) {
  (std::lock_guard(editsLock), llvm::erase(edits, edit));
  for (Operation *op : edit->ops)
    op->dropAllDefinedValueUses(), op->destroy();
  for (Block *block : edit->blocks)
    block->dropAllDefinedValueUses(), delete block;
  delete edit;
}

/// Gives `op`, which is in no block, to the edit around `owner`.
void gcEditAdopt(MlirOperation owner, MlirOperation op) {
  freeLater(unwrap(owner), &GcEdit::ops, unwrap(op));
}

void gcEraseOp(MlirOperation op) {
  gcEditAdopt(wrap(unwrap(op)->getParentOp()), op);
  unwrap(op)->dropAllReferences();
  unwrap(op)->remove();
}

void gcEraseBlock(MlirBlock handle) {
  Block *block = unwrap(handle);
  freeLater(block->getParentOp(), &GcEdit::blocks, block);
  block->dropAllReferences();
  block->getParent()->getBlocks().remove(block);
}

/// A block frees the argument that it loses, so it is given a stand-in to lose.
void gcEraseArgument(MlirBlock handle, size_t position) {
  Block *block = unwrap(handle), *keeper = new Block();
  BlockArgument &argument = block->getArguments()[position];
  keeper->addArgument(argument.getType(), argument.getLoc());
  std::swap(argument, keeper->getArguments()[0]);
  block->eraseArgument(position);
  freeLater(block->getParentOp(), &GcEdit::blocks, keeper);
}

/// Upstream's lowering of `scf` and `affine`, to apply to one op at a time.
GcPatterns *gcStructuredLoweringCreate(MlirContext context) {
  RewritePatternSet patterns(unwrap(context));
  populateSCFToControlFlowConversionPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  return new GcPatterns(std::move(patterns));
}

void gcStructuredLoweringDestroy(GcPatterns *patterns) { delete patterns; }

bool gcStructuredLoweringApply(const GcPatterns *patterns, MlirOperation op) {
  struct Rewriter : PatternRewriter {
    using PatternRewriter::PatternRewriter;
    void eraseBlock(Block *block) override { gcEraseBlock(wrap(block)); }
    void eraseOp(Operation *op) override {
      if (getInsertionPoint() == op->getIterator())
        setInsertionPointAfter(op);
      gcEraseOp(wrap(op));
    }
  } rewriter(unwrap(op)->getContext());
  PatternApplicator applicator(*patterns);
  applicator.applyDefaultCostModel();
  return succeeded(applicator.matchAndRewrite(unwrap(op), rewriter));
}
