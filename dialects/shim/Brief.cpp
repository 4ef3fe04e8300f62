// Prints types and diagnostics in bounded time.

#include "Brief.h"
#include "Shim.h"

#include "mlir/CAPI/Diagnostics.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

using namespace mlir;

namespace {

constexpr int mostParts = 256;

/// Takes one from `budget` for each part that would be printed, until none is left.
template <typename Whole> void spend(Whole whole, int &budget) {
  if (!whole || --budget < 0)
    return;
  auto onPart = [&](auto part) { spend(part, budget); };
  whole.walkImmediateSubElements(onPart, onPart);
}

template <typename Whole> bool isHuge(Whole whole) {
  int budget = mostParts;
  spend(whole, budget);
  return budget < 0;
}

std::string outline(Type type) { return ("!" + type.getAbstractType().getName() + "<...>").str(); }

std::string outline(Attribute attribute) {
  return ("#" + attribute.getAbstractAttribute().getName() + "<...>").str();
}

} // namespace

std::string mlir::gc::briefly(const Diagnostic &diagnostic) {
  using Kind = DiagnosticArgument::DiagnosticArgumentKind;
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (const DiagnosticArgument &argument : diagnostic.getArguments()) {
    if (argument.getKind() == Kind::Type && isHuge(argument.getAsType()))
      stream << '\'' << outline(argument.getAsType()) << '\'';
    else if (argument.getKind() == Kind::Attribute && isHuge(argument.getAsAttribute()))
      stream << outline(argument.getAsAttribute());
    else
      argument.print(stream);
  }
  return text;
}

extern "C" {

void gcPrintDiagnosticBriefly(MlirDiagnostic diagnostic, MlirStringCallback callback, void *data) {
  callback(wrap(StringRef(gc::briefly(unwrap(diagnostic)))), data);
}

void gcPrintTypeBriefly(MlirType type, MlirStringCallback callback, void *data) {
  if (isHuge(unwrap(type)))
    callback(wrap(StringRef(outline(unwrap(type)))), data);
  else
    mlirTypePrint(type, callback, data);
}

} // extern "C"
