// All that the dialect says to gc-mlir: a strategy, and a lowering to gc ops.

#include "Cells.h"

#include "gc-mlir/Gc.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace cells;

namespace {

enum Field { Head, Tail };

Type managedPointer(MLIRContext *context) { return LLVM::LLVMPointerType::get(context, 1); }

/// The attributes by which a gc op names a field of a cell.
SmallVector<NamedAttribute> place(Builder &builder, Field field) {
  return {{"layout", FlatSymbolRefAttr::get(builder.getContext(), "Cell")},
          {"field", builder.getI32IntegerAttr(field)}};
}

using Rewriter = ConversionPatternRewriter;

void lower(NilOp op, NilOp::Adaptor, Rewriter &rewriter) {
  rewriter.replaceOpWithNewOp<gc::NullOp>(op, managedPointer(op.getContext()));
}

// The tail is used after the allocation, which may move it. gc-mlir sees to that.
void lower(ConsOp op, ConsOp::Adaptor operands, Rewriter &rewriter) {
  Value cell = gc::AllocOp::create(rewriter, op.getLoc(), managedPointer(op.getContext()), "Cell",
                                   /*length=*/Value());
  for (auto [field, value] : {std::pair<Field, Value>(Head, operands.getHead()),
                              std::pair<Field, Value>(Tail, operands.getTail())})
    gc::StoreOp::create(rewriter, op.getLoc(), TypeRange(), ValueRange{value, cell},
                        place(rewriter, field));
  rewriter.replaceOp(op, cell);
}

void lower(IsEmptyOp op, IsEmptyOp::Adaptor operands, Rewriter &rewriter) {
  rewriter.replaceOpWithNewOp<gc::IsNullOp>(op, operands.getList());
}

void lower(TailOp op, TailOp::Adaptor operands, Rewriter &rewriter) {
  rewriter.replaceOpWithNewOp<gc::LoadOp>(op, managedPointer(op.getContext()),
                                          operands.getOperands(), place(rewriter, Tail));
}

void lower(HeadOp op, HeadOp::Adaptor operands, Rewriter &rewriter) {
  rewriter.replaceOpWithNewOp<gc::DeriveOp>(op, managedPointer(op.getContext()),
                                            operands.getOperands(), place(rewriter, Head));
}

void lower(GetOp op, GetOp::Adaptor operands, Rewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::LoadOp>(op, op.getType(), operands.getSlot());
}

void lower(CollectOp op, CollectOp::Adaptor, Rewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::CallOp>(op, TypeRange(), "gc_mlir_collect", ValueRange());
}

// Only calls of leaves get here. The others have become statepoints.
void lower(CallOp op, CallOp::Adaptor operands, Rewriter &rewriter) {
  rewriter.replaceOpWithNewOp<func::CallOp>(op, op.getCallee(), op.getResultTypes(),
                                            operands.getArgs());
}

void lower(MatchOp op, MatchOp::Adaptor operands, Rewriter &rewriter) {
  Value isEmpty = gc::IsNullOp::create(rewriter, op.getLoc(), operands.getList());
  rewriter.replaceOpWithNewOp<cf::CondBranchOp>(op, isEmpty, op.getEmpty(), op.getEmptyArgs(),
                                                op.getFull(), op.getFullArgs());
}

template <typename Op> struct Lower : OpConversionPattern<Op> {
  using OpConversionPattern<Op>::OpConversionPattern;

  LogicalResult matchAndRewrite(Op op, typename Op::Adaptor operands,
                                Rewriter &rewriter) const override {
    lower(op, operands, rewriter);
    return success();
  }
};

/// `--gc-lower` finds the lowering through this interface.
struct CellsToLLVM : ConvertToLLVMPatternInterface {
  using ConvertToLLVMPatternInterface::ConvertToLLVMPatternInterface;

  void loadDependentDialects(MLIRContext *context) const override {
    context->loadDialect<cf::ControlFlowDialect, func::FuncDialect, gc::GcDialect,
                         LLVM::LLVMDialect>();
  }

  void populateConvertToLLVMConversionPatterns(ConversionTarget &, LLVMTypeConverter &converter,
                                               RewritePatternSet &patterns) const override {
    converter.addConversion([](ListType type) { return managedPointer(type.getContext()); });
    converter.addConversion([](SlotType type) { return managedPointer(type.getContext()); });
    patterns.add<Lower<NilOp>, Lower<ConsOp>, Lower<IsEmptyOp>, Lower<TailOp>, Lower<HeadOp>,
                 Lower<GetOp>, Lower<CollectOp>, Lower<CallOp>, Lower<MatchOp>>(converter,
                                                                                getContext());
  }
};

struct DeclareHeap : PassWrapper<DeclareHeap, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DeclareHeap)

  StringRef getArgument() const override { return "cells-declare-heap"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<CellsDialect, gc::GcDialect, LLVM::LLVMDialect>();
  }

  void runOnOperation() override { declareHeap(getOperation()); }
};

} // namespace

void cells::declareHeap(ModuleOp module) {
  MLIRContext *context = module.getContext();
  Location location = module.getLoc();
  auto builder = OpBuilder::atBlockBegin(module.getBody());

  // cells.collect is left out. That is safe: an op that the strategy does not
  // name gets its roots once it has been lowered.
  NamedAttribute fields[] = {
      {"sym_name", builder.getStringAttr("cells")},
      {"extends", builder.getStringAttr("gc-mlir")},
      {"references", builder.getTypeArrayAttr({ListType::get(context), SlotType::get(context)})},
      {"allocating_ops", builder.getStrArrayAttr({"cells.cons"})},
      {"leaf_ops", builder.getStrArrayAttr(
                       {"cells.nil", "cells.is_empty", "cells.tail", "cells.get", "cells.match"})},
      {"deriving_ops", builder.getStrArrayAttr({"cells.head"})}};
  gc::StrategyOp::create(builder, location, TypeRange(), ValueRange(), fields);
  module->setAttr("gc.strategy", builder.getStringAttr("cells"));

  ArrayAttr cell = builder.getTypeArrayAttr({builder.getI64Type(), managedPointer(context)});
  gc::LayoutOp::create(builder, location, "Cell", cell, /*element=*/TypeAttr());
  LLVM::LLVMFuncOp::create(builder, location, "gc_mlir_collect",
                           LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context), {}));
}

void cells::registerDialects(DialectRegistry &registry) {
  gc::registerDialect(registry);
  registry.insert<CellsDialect, arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect,
                  LLVM::LLVMDialect, scf::SCFDialect>();
  registry.addExtension(
      +[](MLIRContext *, CellsDialect *dialect) { dialect->addInterfaces<CellsToLLVM>(); });
}

void cells::registerPasses() { PassRegistration<DeclareHeap>(); }
