// What makes the ops of root frames well formed.

#include "Verify.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

using namespace mlir;
using namespace mlir::gc;

LogicalResult SpillOp::verify() {
  for (Operation *user : getToken().getUsers())
    if (!isa<ReloadOp>(user))
      return emitOpError() << "has its spill token used by " << user->getName()
                           << help << "only gc.reload takes it";
  return success();
}

LogicalResult ReloadOp::verify() {
  auto spill = getToken().getDefiningOp<SpillOp>();
  if (spill && spill.getValue().getType() == getType())
    return success();
  return emitOpError() << "needs the token of a gc.spill of its own type" << help
                       << "take the token straight from that op";
}

LogicalResult RootSlotOp::verify() {
  if (isa<LLVM::LLVMPointerType>(getAddress().getType()))
    return success();
  return emitOpError() << "needs the address of stack memory" << help
                       << "give it the result of an llvm.alloca";
}
