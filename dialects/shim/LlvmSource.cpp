// Parses and verifies LLVM IR, and finds places in it.

#include "LlvmSource.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/FormattedStream.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::gc;

namespace {

/// Notes the line on which each function and instruction is printed.
struct LineRecorder : llvm::AssemblyAnnotationWriter {
  explicit LineRecorder(llvm::DenseMap<const llvm::Value *, unsigned> &lines)
      : lines(lines) {}

  void emitFunctionAnnot(const llvm::Function *function,
                         llvm::formatted_raw_ostream &stream) override {
    auto isListed = [](llvm::Attribute entry) { return !entry.isStringAttribute(); };
    bool hasComment = llvm::any_of(function->getAttributes().getFnAttrs(), isListed);
    lines[function] = stream.getLine() + 1 + hasComment;
  }

  void emitInstructionAnnot(const llvm::Instruction *instruction,
                            llvm::formatted_raw_ostream &stream) override {
    lines[instruction] = stream.getLine() + 1;
  }

  llvm::DenseMap<const llvm::Value *, unsigned> &lines;
};

} // namespace

void LlvmSource::report(GcFinding finding, Location location, const Twine &message) {
  failed |= finding != GcFinding::HintLost;
  std::string text = message.str();
  callback(finding, wrap(location), wrap(StringRef(text)), data);
}

void LlvmSource::report(GcFinding finding, const llvm::Value *subject,
                        const Twine &message) {
  report(finding, locate(subject), message);
}

Location LlvmSource::locate(const llvm::Value *value) const {
  auto *instruction = dyn_cast_or_null<llvm::Instruction>(value);
  auto *function = dyn_cast_or_null<llvm::Function>(value);
  if (unsigned line = value ? linesInListing.lookup(value) : 0)
    return FileLineColLoc::get(name, line, instruction ? 3 : 1);
  std::optional<llvm::FileLocRange> range;
  if (instruction)
    range = placesInText.getInstructionLocation(instruction);
  else if (function)
    range = placesInText.getFunctionLocation(function);
  if (range)
    return FileLineColLoc::get(name, range->Start.Line + 1, range->Start.Col + 1);
  return instruction ? locate(instruction->getFunction())
                     : FileLineColLoc::get(name, 0, 0);
}

const llvm::Value *LlvmSource::findMention(const llvm::Function &function,
                                           StringRef message) {
  llvm::ModuleSlotTracker slots(function.getParent());
  const llvm::Value *first = &function;
  size_t earliest = StringRef::npos;
  for (const llvm::Instruction &instruction : llvm::instructions(function)) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    instruction.print(stream, slots);
    if (size_t position = message.find(text); position < earliest)
      std::tie(first, earliest) = std::pair(&instruction, position);
  }
  return first;
}

std::string LlvmSource::completeLayout(StringRef triple, StringRef stated) const {
  std::string text;
  auto append = [](MlirStringRef part, void *text) {
    *static_cast<std::string *>(text) += unwrap(part);
  };
  complete(wrap(triple), wrap(stated), append, &text, data);
  return text;
}

void LlvmSource::parseText(StringRef bytes) {
  llvm::SourceMgr sources;
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(bytes, name.getValue());
  StringRef text = buffer->getBuffer();
  sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  module = new llvm::Module(name.getValue(), context);
  llvm::SMDiagnostic error;
  llvm::LLParser parser(text, sources, error, module, nullptr, context, nullptr,
                        &placesInText);
  // The parser takes the alignment of each access that states none from the layout.
  auto layout = [&](StringRef triple, StringRef stated) -> std::optional<std::string> {
    // A malformed one is left for the parser to report.
    if (llvm::errorToBool(llvm::DataLayout::parse(stated).takeError()))
      return std::nullopt;
    return completeLayout(triple, stated);
  };
  // The upgrade would verify the module, and end the process if it is broken.
  if (parser.Run(/*UpgradeDebugInfo=*/false, layout))
    report(GcFinding::Invalid,
           FileLineColLoc::get(name, std::max(error.getLineNo(), 0),
                               error.getColumnNo() + 1),
           error.getMessage());
}

void LlvmSource::parseBitcode(StringRef bytes) {
  auto parsed = llvm::parseBitcodeFile({bytes, name.getValue()}, context);
  if (!parsed)
    return report(GcFinding::Invalid, nullptr, toString(parsed.takeError()));
  module = parsed->release();
  LineRecorder recorder(linesInListing);
  llvm::raw_null_ostream nowhere;
  nowhere.SetBuffered();
  module->print(nowhere, &recorder);
  // Only now, since it may add a line to the listing.
  module->setDataLayout(
      completeLayout(module->getTargetTriple().str(), module->getDataLayoutStr()));
}

void LlvmSource::verify() {
  std::string message;
  llvm::raw_string_ostream stream(message);
  bool hasBrokenDebugInfo = false;
  if (llvm::verifyModule(*module, &stream, &hasBrokenDebugInfo)) {
    for (llvm::Function &function : *module) {
      std::string own;
      llvm::raw_string_ostream ownStream(own);
      if (llvm::verifyFunction(function, &ownStream))
        report(GcFinding::Invalid, findMention(function, own), StringRef(own).rtrim());
    }
    if (!failed)
      report(GcFinding::Invalid, nullptr, StringRef(message).rtrim());
    return;
  }
  bool isCurrent =
      llvm::getDebugMetadataVersionFromModule(*module) == llvm::DEBUG_METADATA_VERSION;
  if ((hasBrokenDebugInfo || !isCurrent) && llvm::StripDebugInfo(*module))
    report(GcFinding::HintLost, nullptr,
           "debug information that is invalid or of another version");
}

LogicalResult LlvmSource::parse(StringRef bytes) {
  auto forward = [](const llvm::DiagnosticInfo *info, void *source) {
    std::string message;
    llvm::raw_string_ostream stream(message);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    info->print(printer);
    bool isError = info->getSeverity() == llvm::DS_Error;
    static_cast<LlvmSource *>(source)->report(
        isError ? GcFinding::Invalid : GcFinding::HintLost, nullptr, message);
  };
  context.setDiagnosticHandlerCallBack(forward, this);
  if (bytes.size() >= 4 && llvm::isBitcode(bytes.bytes_begin(), bytes.bytes_end()))
    parseBitcode(bytes);
  else
    parseText(bytes);
  if (!failed)
    verify();
  return failure(failed);
}

/// The text to which the places in a bitcode file refer.
void gcDisassemble(MlirStringRef bytes, MlirStringCallback callback,
                              void *data) {
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack([](const llvm::DiagnosticInfo *, void *) {});
  auto parsed = llvm::parseBitcodeFile({unwrap(bytes), "bitcode"}, context);
  if (!parsed)
    return consumeError(parsed.takeError());
  std::string text;
  llvm::raw_string_ostream(text) << **parsed;
  callback(wrap(StringRef(text)), data);
}
