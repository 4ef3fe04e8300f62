// Turns locations into debug information. Upstream's pass for that gives inlined
// code the name of the function that it has been inlined into.

#include "Shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/BinaryFormat/Dwarf.h"

using namespace mlir;
using namespace mlir::LLVM;

namespace {

bool hasScope(Location location) {
  return bool(location->findInstanceOf<FusedLocWith<DILocalScopeAttr>>());
}

class Describer {
public:
  explicit Describer(Operation *module) : context(module->getContext()) {
    unit = DICompileUnitAttr::get(fresh(), llvm::dwarf::DW_LANG_C, fileOf(placeOf(module->getLoc())),
                                  StringAttr::get(context, "gc-mlir"), /*isOptimized=*/true,
                                  DIEmissionKind::LineTablesOnly);
  }

  void describe(LLVMFuncOp function) {
    DISubprogramAttr own = subprogram(function.getSymNameAttr(), placeOf(function.getLoc()));
    function.getBody().walk([&](Operation *op) { op->setLoc(scoped(op->getLoc(), own)); });
    function->setLoc(FusedLoc::get({function.getLoc()}, own, context));
  }

private:
  DistinctAttr fresh() { return DistinctAttr::create(UnitAttr::get(context)); }

  DIFileAttr fileOf(FileLineColLoc place) { return DIFileAttr::get(context, place.getFilename(), ""); }

  /// LLVM needs a place for each call, so one that has none is on line 0.
  FileLineColLoc placeOf(Location location) {
    auto place = location->findInstanceOf<FileLineColRange>();
    return place ? FileLineColLoc::get(place.getFilename(), place.getStartLine(), place.getStartColumn())
                 : FileLineColLoc::get(context, "<unknown>", 0, 0);
  }

  DISubprogramAttr subprogram(StringAttr name, FileLineColLoc place) {
    DIFileAttr file = fileOf(place);
    auto flags = DISubprogramFlags::Definition | DISubprogramFlags::Optimized;
    auto type = DISubroutineTypeAttr::get(context, llvm::dwarf::DW_CC_normal, {});
    return DISubprogramAttr::get(context, fresh(), unit, file, name, name, file, place.getLine(),
                                 place.getLine(), flags, type, {}, {});
  }

  Location scoped(Location location, DISubprogramAttr function) {
    auto call = dyn_cast<CallSiteLoc>(location);
    if (call)
      return CallSiteLoc::get(inlined(call.getCallee()), scoped(call.getCaller(), function));
    FileLineColLoc place = placeOf(location);
    DIScopeAttr scope = function;
    if (DIFileAttr file = fileOf(place); file != function.getFile())
      scope = DILexicalBlockFileAttr::get(function, file, 0);
    return FusedLoc::get({Location(place)}, scope, context);
  }

  Location inlined(Location location) {
    auto named = dyn_cast<NameLoc>(location);
    // Code from LLVM IR brings its own.
    if (!named && hasScope(location))
      return location;
    StringAttr name = named ? named.getName() : StringAttr::get(context, "<inlined>");
    DISubprogramAttr &function = inlinedFunctions[name];
    if (!function)
      function = subprogram(name, placeOf(location));
    return scoped(named ? named.getChildLoc() : location, function);
  }

  MLIRContext *context;
  DICompileUnitAttr unit;
  DenseMap<StringAttr, DISubprogramAttr> inlinedFunctions;
};

} // namespace

void gcAddLineTables(MlirOperation module) {
  Describer describer(unwrap(module));
  unwrap(module)->walk<WalkOrder::PreOrder>([&](LLVMFuncOp function) {
    if (!function.isExternal() && !hasScope(function.getLoc()))
      describer.describe(function);
    return WalkResult::skip();
  });
}
