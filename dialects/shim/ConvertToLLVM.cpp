// The dialect's part in `--convert-to-llvm`: gc ops stay, with LLVM types and
// LLVM's calling convention. `--gc-lower` then replaces the ops themselves.

#include "Shield.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/InlinerInterfaceImpl.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

/// Converts a type attribute, or an array of them. Others stay as they are.
Attribute convertTypesIn(Attribute attribute, const TypeConverter &converter) {
  if (auto type = dyn_cast<TypeAttr>(attribute)) {
    Type converted = converter.convertType(type.getValue());
    return converted ? TypeAttr::get(converted) : attribute;
  }
  auto array = dyn_cast<ArrayAttr>(attribute);
  if (!array)
    return attribute;
  return ArrayAttr::get(
      array.getContext(), llvm::map_to_vector(array, [&](Attribute element) {
        return convertTypesIn(element, converter);
      }));
}

bool isConverted(Operation *op, const TypeConverter &converter) {
  if (isa<StatepointOp, InvokeOp>(op)) {
    auto results = cast<ArrayAttr>(*op->getInherentAttr("result_types"));
    return converter.isLegal(op) && results.size() < 2 &&
           convertTypesIn(results, converter) == results;
  }
  if (isa<LayoutOp, GlobalOp, StrategyOp>(op))
    return llvm::all_of(op->getAttrs(), [&](NamedAttribute named) {
      return convertTypesIn(named.getValue(), converter) == named.getValue();
    });
  return converter.isLegal(op) && (isa<LandingPadOp>(op) || op->getNumResults() < 2);
}

struct RetypeOp : ConversionPattern {
  RetypeOp(const TypeConverter &converter, OperationName name)
      : ConversionPattern(converter, name.getStringRef(), 1, name.getContext()) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    OperationState state(op->getLoc(), op->getName());
    state.addOperands(operands);
    if (failed(typeConverter->convertTypes(op->getResultTypes(), state.types)))
      return failure();
    for (NamedAttribute named : op->getAttrs())
      state.addAttribute(named.getName(),
                         convertTypesIn(named.getValue(), *typeConverter));
    rewriter.replaceOp(op, rewriter.create(state));
    return success();
  }
};

/// Gives a statepoint the signature that its callee has once converted.
template <typename Statepoint>
struct RetypeStatepoint : ConvertOpToLLVMPattern<Statepoint> {
  using ConvertOpToLLVMPattern<Statepoint>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Statepoint op, typename Statepoint::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    const LLVMTypeConverter &converter = *this->getTypeConverter();
    auto results =
        llvm::to_vector(op.getResultTypes().template getAsValueRange<TypeAttr>());
    if (!results.empty())
      results = {converter.packFunctionResults(results)};
    if (llvm::is_contained(results, Type()))
      return failure();
    SmallVector<Value> arguments = converter.promoteOperands(
        op.getLoc(), op.getArgs(), adaptor.getArgs(), rewriter);

    // The token keeps its identity, so its projections need no new operand.
    rewriter.modifyOpInPlace(op, [&] {
      op->setOperands(llvm::to_vector(adaptor.getOperands()));
      op.getArgsMutable().assign(arguments);
      op.setResultTypesAttr(rewriter.getTypeArrayAttr(results));
    });
    return success();
  }
};

/// Several results come back as one struct.
struct RetypeResult : ConvertOpToLLVMPattern<ResultOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(ResultOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Type type = getTypeConverter()->packFunctionResults(op.getResultTypes());
    if (!type)
      return failure();
    Location location = op.getLoc();
    Value packed =
        ResultOp::create(rewriter, location, TypeRange(type), adaptor.getToken())
            .getResult(0);
    SmallVector<Value> values;
    for (int64_t i = 0, count = op.getNumResults(); i < count; ++i)
      values.push_back(count == 1 ? packed
                                  : LLVM::ExtractValueOp::create(
                                        rewriter, location, packed, i));
    if (failed(copyUnrankedDescriptors(rewriter, location, op.getResultTypes(),
                                       values, /*toDynamic=*/false)))
      return failure();
    rewriter.replaceOp(op, values);
    return success();
  }
};

struct GcToLLVM : ConvertToLLVMPatternInterface {
  using ConvertToLLVMPatternInterface::ConvertToLLVMPatternInterface;

  void loadDependentDialects(MLIRContext *context) const override {
    context->loadDialect<LLVM::LLVMDialect>();
  }

  void populateConvertToLLVMConversionPatterns(
      ConversionTarget &target, LLVMTypeConverter &converter,
      RewritePatternSet &patterns) const override {
    converter.addConversion([](RefType type) -> Type {
      return LLVM::LLVMPointerType::get(type.getContext(), 1);
    });
    converter.addConversion([](TaggedType type) -> Type {
      return LLVM::LLVMPointerType::get(type.getContext(), 1);
    });
    converter.addConversion([](TokenType type) -> Type { return type; });
    target.addDynamicallyLegalDialect<GcDialect>(
        [&converter](Operation *op) { return isConverted(op, converter); });

    patterns.add<RetypeStatepoint<StatepointOp>, RetypeStatepoint<InvokeOp>,
                 RetypeResult>(converter);
    // `getRegisteredOperationsByDialect` misses ops, depending on what is loaded.
    for (RegisteredOperationName name : getContext()->getRegisteredOperations())
      if (isa<GcDialect>(name.getDialect()) &&
          name.getTypeID() != TypeID::get<StatepointOp>() &&
          name.getTypeID() != TypeID::get<InvokeOp>() &&
          name.getTypeID() != TypeID::get<ResultOp>())
        patterns.add<RetypeOp>(converter, name);
  }
};

} // namespace

void mlir::gc::registerDialect(DialectRegistry &registry) {
  registry.insert<GcDialect, func::FuncDialect>();
  registry.addExtension(+[](MLIRContext *, GcDialect *dialect) {
    dialect->addInterfaces<GcToLLVM>();
  });
  // Managed code need not use the gc dialect.
  registry.addExtension(
      +[](MLIRContext *context, BuiltinDialect *) { shieldFromUpstreamPasses(context); });
  // The passes load these dialects, and MLIR aborts if one lacks an interface
  // that it has promised.
  arith::registerConvertArithToLLVMInterface(registry);
  cf::registerConvertControlFlowToLLVMInterface(registry);
  index::registerConvertIndexToLLVMInterface(registry);
  ub::registerConvertUBToLLVMInterface(registry);
  vector::registerConvertVectorToLLVMInterface(registry);
  registerConvertFuncToLLVMInterface(registry);
  registerConvertMathToLLVMInterface(registry);
  registerConvertMemRefToLLVMInterface(registry);
  func::registerInlinerExtension(registry);
  LLVM::registerInlinerInterface(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}
