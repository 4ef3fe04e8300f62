// Facts about the target that only LLVM's C++ API gives.

#include "Shim.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Import.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;

namespace {

llvm::Triple triple() { return llvm::Triple("x86_64-unknown-linux-gnu"); }

/// A function declared in a module of its own, to ask LLVM about.
struct Specimen {
  Specimen(StringRef name, MlirType signature) : module("", context) {
    module.setTargetTriple(triple());
    llvm::Type *type =
        LLVM::TypeToLLVMIRTranslator(context).translateType(unwrap(signature));
    function = llvm::Function::Create(llvm::cast<llvm::FunctionType>(type),
                                      llvm::Function::ExternalLinkage, name, module);
  }

  /// To make one costs more than any question.
  static inline thread_local llvm::LLVMContext context;
  llvm::Module module;
  llvm::Function *function;
};

const llvm::TargetLibraryInfoImpl &cLibrary() {
  static const llvm::TargetLibraryInfoImpl library(triple());
  return library;
}

} // namespace

MlirAttribute gcTargetDataLayout(MlirContext context) {
  unwrap(context)->loadDialect<DLTIDialect, LLVM::LLVMDialect>();
  return wrap(translateDataLayout(llvm::DataLayout(triple().computeDataLayout()), unwrap(context)));
}

/// LLVM's string in MLIR's form, under the entries of `overrides`, which may be null.
/// The result is null if either is malformed.
MlirAttribute gcParseDataLayout(MlirContext context, MlirStringRef text,
                                MlirAttribute overrides) {
  unwrap(context)->loadDialect<DLTIDialect, LLVM::LLVMDialect>();
  llvm::Expected<llvm::DataLayout> parsed = llvm::DataLayout::parse(unwrap(text));
  if (!parsed)
    return consumeError(parsed.takeError()), MlirAttribute{};
  DataLayoutSpecInterface base = translateDataLayout(*parsed, unwrap(context));
  if (!base || !overrides.ptr)
    return wrap(base);
  auto own = dyn_cast<DataLayoutSpecAttr>(unwrap(overrides));
  if (!own)
    return {};
  llvm::MapVector<DataLayoutEntryKey, DataLayoutEntryInterface> entries;
  for (DataLayoutEntryListRef list : {base.getEntries(), own.getEntries()})
    for (DataLayoutEntryInterface entry : list)
      entries[entry.getKey()] = entry;
  return wrap(DataLayoutSpecAttr::get(unwrap(context), llvm::to_vector(entries.values())));
}

GcExtent gcScalarExtent(MlirAttribute specification, MlirType type) {
  OwningOpRef<ModuleOp> scope = ModuleOp::create(UnknownLoc::get(unwrap(type).getContext()));
  (*scope)->setAttr(DLTIDialect::kDataLayoutAttrName, unwrap(specification));
  DataLayout layout(*scope);
  return {layout.getTypeSizeInBits(unwrap(type)), layout.getTypeABIAlignment(unwrap(type))};
}

/// Null for `void`, and for what is no LLVM function type.
MlirType gcLLVMFunctionResult(MlirType type) {
  auto function = dyn_cast<LLVM::LLVMFunctionType>(unwrap(type));
  Type result = function ? function.getReturnType() : Type();
  return wrap(isa_and_nonnull<LLVM::LLVMVoidType>(result) ? Type() : result);
}

bool gcIsVariadicFunction(MlirType type) {
  auto function = dyn_cast<LLVM::LLVMFunctionType>(unwrap(type));
  return function && function.isVarArg();
}

bool gcIsLibraryName(MlirStringRef name) {
  llvm::LibFunc known;
  return cLibrary().getLibFunc(unwrap(name), known) &&
         llvm::TargetLibraryInfo(cLibrary()).has(known);
}

/// Whether the C library's function `name` has this LLVM function type.
bool gcHasLibrarySignature(MlirStringRef name, MlirType signature) {
  llvm::LibFunc known;
  return cLibrary().getLibFunc(*Specimen(unwrap(name), signature).function, known);
}

/// Sets the options that LLVM's C API does not reach.
void gcConfigureTarget(LLVMTargetMachineRef target) {
  llvm::TargetOptions &options = reinterpret_cast<llvm::TargetMachine *>(target)->Options;
  // Otherwise a call that never returns may be a function's last instruction, and
  // its return address, by which its roots are found, lie in the next function.
  options.TrapUnreachable = true;
  options.NoTrapAfterNoreturn = false;
  // LLD links the older `.ctors`, but nothing then runs them.
  options.UseInitArray = true;
}

/// Lists the processors of 64 bits, each with a space behind it.
void gcCpuNames(MlirStringCallback append, void *data) {
  SmallVector<StringRef> names;
  llvm::X86::fillValidCPUArchList(names, /*Only64Bit=*/true);
  for (StringRef name : names)
    append(wrap(StringRef(name.str() + " ")), data);
}

/// Whether a function of this LLVM function type returns in registers. A null
/// `convention` is C's.
bool gcReturnsInRegisters(LLVMTargetMachineRef target, MlirType signature,
                          MlirAttribute convention) {
  auto &machine = *reinterpret_cast<llvm::TargetMachine *>(target);
  Specimen specimen("specimen", signature);
  specimen.module.setDataLayout(machine.createDataLayout());
  llvm::Function &function = *specimen.function;
  if (auto named = dyn_cast_or_null<LLVM::CConvAttr>(unwrap(convention)))
    function.setCallingConv(unsigned(named.getCallingConv()));

  const auto &lowering = *machine.getSubtargetImpl(function)->getTargetLowering();
  SmallVector<llvm::ISD::OutputArg> parts;
  llvm::GetReturnInfo(function.getCallingConv(), function.getReturnType(), {},
                      parts, lowering, specimen.module.getDataLayout());
  llvm::MachineModuleInfo info(&machine);
  return lowering.CanLowerReturn(
      function.getCallingConv(), info.getOrCreateMachineFunction(function),
      function.isVarArg(), parts, specimen.context, function.getReturnType());
}
