// All that Rust calls in the shim. The build makes Rust's declarations from this
// file, so the two sides cannot disagree. Each definition says what it does.

#ifndef GC_MLIR_SHIM_H
#define GC_MLIR_SHIM_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"
#include "llvm-c/TargetMachine.h"

extern "C" {

// Dialect.cpp

/// A statepoint to create. Absent parts are null. An invoke has two successors.
struct GcStatepointParts {
  MlirAttribute callee, attributes;
  const MlirValue *operands;
  const MlirType *result_types;
  size_t result_count;
  const MlirBlock *successors;
  int32_t segments[5];
  bool has_deopt, has_transition;
};

void gcRegisterDialect(MlirDialectRegistry);
MlirDialectHandle gcDialectHandle();
bool gcIsPure(MlirOperation);
bool gcTypeIsRef(MlirType);
bool gcTypeIsToken(MlirType);
bool gcTypeIsLLVMToken(MlirType);
MlirType gcRefTypeGet(MlirContext);
MlirOperation gcCreatePendingStatepoint(MlirLocation, const GcStatepointParts *);
MlirOperation gcCreateRelocate(MlirLocation, MlirValue token, MlirAttribute base,
                               MlirAttribute derived, MlirType);
const int32_t *gcStatepointSegments(MlirOperation);
void gcStatepointSetDeopt(MlirOperation, size_t count, const MlirValue *);
void gcStatepointSetLive(MlirOperation, size_t count, const MlirValue *);

// References.cpp and Constants.cpp

bool gcSpellReferencesForLlvm(MlirOperation root);
void gcMergeAddressSpaces(MlirOperation module, const uint32_t *spaces, size_t count);
uint64_t gcNumberBits(MlirAttribute, MlirType);
MlirStringRef gcDenseArrayBytes(MlirAttribute);

// Ir.cpp

/// The interfaces and traits that an op has. They depend on its name alone.
struct GcTraits { bool call, function, loop_like, constant, return_like; };
/// A run of an op's operands.
struct GcOperandRange { size_t start, count; };
/// The ways of wrapping around that make the result of an op poison.
struct GcNoWrapFlags { bool nsw, nuw; };
struct GcNote { MlirLocation location; MlirStringRef message; };

GcTraits gcOpTraits(MlirOperation);
MlirOperation gcOpNext(MlirOperation);
GcOperandRange gcCallParts(MlirOperation, MlirAttribute *symbol, MlirValue *value);
bool gcForwardedOperands(MlirOperation, size_t successor, GcOperandRange *);
bool gcForwardOperands(MlirOperation, size_t successor, size_t count, const MlirValue *);
void gcEraseForwardedOperand(MlirOperation, size_t successor, size_t argument);
bool gcRegionSuccessors(MlirOperation, MlirRegion from, void (*)(MlirRegion, void *), void *);
void gcRegionReceivers(MlirOperation, size_t position, void (*)(MlirValue, void *), void *);
uint32_t gcGepFlags(MlirOperation);
void gcSetGepFlags(MlirOperation, uint32_t);
MlirAttribute gcSwitchCaseValue(MlirOperation, size_t index);
GcNoWrapFlags gcNoWrapFlags(MlirOperation);
bool gcMayWrite(MlirOperation);
bool gcLoopTripCount(MlirOperation, uint64_t *count);
MlirValue gcLoopCounter(MlirOperation);
MlirType gcFunctionSignature(MlirOperation);
MlirAttribute gcInherentAttribute(MlirOperation, MlirStringRef name);
MlirAttribute gcProperties(MlirOperation);
bool gcSetProperties(MlirOperation, MlirAttribute);
MlirAttribute gcSymbolNamed(MlirAttribute name);
void gcSymbolsMentioned(MlirOperation, void (*)(MlirAttribute, void *), void *);
bool gcIsBareAccess(MlirOperation);
MlirAttribute gcMutableTbaaTag(MlirAttribute);
size_t gcFewEdgesInto(MlirBlock);
bool gcTypeIsLLVMCompatible(MlirType);
void gcTypeMembers(MlirType, void (*)(MlirType, void *), void *);
int64_t gcArrayLength(MlirType);
MlirBlock gcSplitBlockAt(MlirOperation);
void gcCloneRegionBefore(MlirRegion, MlirBlock);
void gcParallelFor(MlirContext, size_t count, void (*)(size_t, void *), void *);
void gcEmitDiagnostic(MlirLocation, bool isError, MlirStringRef, size_t count, const GcNote *);

// Erase.cpp

struct GcEdit *gcEditBegin(MlirOperation module);
void gcEditEnd(GcEdit *);
void gcEditAdopt(MlirOperation owner, MlirOperation);
void gcEraseOp(MlirOperation);
void gcEraseBlock(MlirBlock);
void gcEraseArgument(MlirBlock, size_t position);
struct GcPatterns *gcStructuredLoweringCreate(MlirContext);
void gcStructuredLoweringDestroy(GcPatterns *);
bool gcStructuredLoweringApply(const GcPatterns *, MlirOperation);

// Passes.cpp. Definitions live as long as the process.

/// The type of an option's value. A flag is off unless it is named.
enum class GcOptionKind : uint32_t { Flag, Number, Text };
struct GcOptionDefinition { MlirStringRef name, description; GcOptionKind kind; };
struct GcDefinition {
  MlirStringRef name, description;
  const GcOptionDefinition *options;
  size_t option_count;
  const void *data;
};
struct GcPass;
struct GcOptionValues;
typedef bool (*GcRun)(const void *data, GcPass *, GcOptionValues *, MlirOperation module);
/// Appends to `text` the passes as a textual pipeline, or else what is wrong.
typedef bool (*GcExpand)(const void *data, GcOptionValues *, MlirStringCallback, void *text);

void gcRegisterPass(GcDefinition, MlirStringRef nestedPipeline, GcRun);
void gcRegisterPipeline(GcDefinition, GcExpand);
bool gcOptionFlag(GcOptionValues *, MlirStringRef name);
bool gcOptionNumber(GcOptionValues *, MlirStringRef name, uint32_t *value);
MlirStringRef gcOptionText(GcOptionValues *, MlirStringRef name);
bool gcPassRunNested(GcPass *, MlirOperation module);

// Brief.cpp, ExpandUpstream.cpp and LineTables.cpp

void gcPrintDiagnosticBriefly(MlirDiagnostic, MlirStringCallback, void *);
void gcPrintTypeBriefly(MlirType, MlirStringCallback, void *);
void gcRegisterExpandUpstream();
void gcAddLineTables(MlirOperation module);

// Plugins.cpp and Driver.cpp. A callback takes the output, or else the errors.

bool gcLoadDialectPlugin(MlirStringRef path, MlirStringCallback, void *);
bool gcLoadPassPlugin(MlirStringRef path, MlirStringCallback, void *);
void gcRegisterPluginDialects(MlirDialectRegistry);
bool gcApplyUpstreamOptions(int argc, const char *const *argv, MlirStringCallback, void *);
void gcOmitOpsFromDiagnostics(MlirContext);
MlirModule gcParseModule(MlirContext, MlirStringRef bytes, MlirStringRef name, bool verify);
bool gcServeEditor(MlirDialectRegistry, int argc, char **argv);
void gcPrintModule(MlirModule, bool verified, MlirStringCallback, void *);
struct GcExpectations *gcExpectationsCreate(MlirContext, MlirStringRef bytes, MlirStringRef name);
bool gcExpectationsFinish(GcExpectations *);
bool gcIsRegisteredPass(MlirStringRef name);
void gcPrintRegisteredPasses();
MlirPassManager gcPassManagerCreate(MlirContext);
bool gcPassManagerAdd(MlirPassManager, MlirStringRef name, MlirStringRef options,
                      MlirStringCallback, void *);
struct GcTimer *gcTimerCreate();
void gcTimerDestroy(GcTimer *);
void gcTimerStart(GcTimer *, MlirStringRef step);
void gcTimerStop(GcTimer *);
void gcTimerWatch(GcTimer *, MlirPassManager);

// LlvmSource.cpp, Import.cpp, Export.cpp and Parts.cpp

/// What is wrong with a part of the input.
enum class GcFinding : uint32_t {
  Invalid,     ///< LLVM itself refuses it. The text is LLVM's message.
  MeaningLost, ///< The program would differ without it. The text names it.
  HintLost,    ///< The program means the same without it. The text names it.
};
typedef void (*GcFindingCallback)(GcFinding, MlirLocation, MlirStringRef text, void *);
/// Appends to `text` the data layout to read a module under, given what it states.
typedef void (*GcCompleteLayout)(MlirStringRef triple, MlirStringRef stated, MlirStringCallback,
                                 void *text, void *data);
/// What a part has of a function: its signature, its body to inline, or its code.
enum class GcShare : uint8_t { Declaration, Copy, Definition };

void gcDisassemble(MlirStringRef bytes, MlirStringCallback, void *);
MlirModule gcImportLlvm(MlirContext, MlirStringRef bytes, MlirStringRef name,
                        GcFindingCallback, GcCompleteLayout, void *);
LLVMModuleRef gcExportLlvm(MlirOperation module, LLVMContextRef);
LLVMModuleRef gcLoadPart(MlirStringRef bitcode, LLVMContextRef, const GcShare *,
                         bool ownsVariables);

// Target.cpp

/// The room that a value takes: its bits without padding, and its alignment in bytes.
struct GcExtent { uint64_t bits, alignment; };

MlirAttribute gcTargetDataLayout(MlirContext);
MlirAttribute gcParseDataLayout(MlirContext, MlirStringRef text, MlirAttribute overrides);
GcExtent gcScalarExtent(MlirAttribute layout, MlirType);
MlirType gcLLVMFunctionResult(MlirType);
bool gcIsVariadicFunction(MlirType);
bool gcIsLibraryName(MlirStringRef name);
bool gcHasLibrarySignature(MlirStringRef name, MlirType signature);
void gcConfigureTarget(LLVMTargetMachineRef);
void gcCpuNames(MlirStringCallback, void *);
bool gcReturnsInRegisters(LLVMTargetMachineRef, MlirType signature, MlirAttribute convention);

// Jit.cpp. A callback takes the errors.

struct GcSymbol { MlirStringRef name; uint64_t address; };

void gcMakeLoadable(LLVMModuleRef);
struct GcLinker *gcLinkerCreate(MlirStringCallback, void *);
void gcLinkerDestroy(GcLinker *);
struct GcLinked *gcLink(GcLinker *, MlirStringRef object, const GcSymbol *imports,
                        size_t importCount, GcSymbol *exports, size_t exportCount,
                        MlirStringCallback, void *);
void gcLinkedFree(GcLinker *, GcLinked *);

} // extern "C"

#endif // GC_MLIR_SHIM_H
