/* compiler SOURCE LEVEL [RULES]: compiles the text SOURCE to standard output through the C API. */
#include <gc-mlir-c/GcMlir.h>
#include <mlir-c/Diagnostics.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), exit(3)))
#define TEXT mlirStringRefCreateFromCString

static void put(MlirStringRef bytes, void *file) { fwrite(bytes.data, 1, bytes.length, file); }

static MlirLogicalResult handle(MlirDiagnostic diagnostic, void *unused) {
  fputs("handled: ", stderr);
  mlirDiagnosticPrint(diagnostic, put, stderr);
  fputs("\n", stderr);
  return mlirLogicalResultSuccess();
}

int main(int argc, char **argv) {
  MlirContext context = mlirContextCreate();
  mlirContextAttachDiagnosticHandler(context, handle, NULL, NULL);
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__gc__(), context);
  gcMlirRegisterPasses();
  gcMlirRegisterPasses();

  MlirType typed = gcMlirRefTypeGet(context, TEXT("a b"));
  REQUIRE(mlirTypeEqual(typed, mlirTypeParseGet(context, TEXT("!gc.ref<@\"a b\">"))));
  REQUIRE(gcMlirTypeIsARef(typed) && gcMlirTypeIsARef(gcMlirRefTypeGet(context, TEXT(""))));
  REQUIRE(!gcMlirTypeIsARef(mlirTypeParseGet(context, TEXT("i64"))));

  MlirModule module = mlirModuleCreateParse(context, TEXT(argv[1]));
  REQUIRE(!mlirModuleIsNull(module));
  GcMlirOptions options = gcMlirOptionsCreate();
  gcMlirOptionsSetLevel(options, atoi(argv[2]));
  gcMlirOptionsSetStrategy(options, TEXT("gc-mlir"));
  gcMlirOptionsSetDebugInfo(options, true);
  if (argc > 3)
    gcMlirOptionsAddRules(options, TEXT(argv[3]));
  REQUIRE(mlirLogicalResultIsFailure(gcMlirOptionsSetCollector(options, TEXT("none"))));
  REQUIRE(mlirLogicalResultIsSuccess(gcMlirOptionsSetCollector(options, TEXT("semispace"))));

  /* An object can be emitted from what the pipeline has lowered, too. */
  bool succeeded =
      mlirLogicalResultIsSuccess(gcMlirRunPipeline(module, options)) &&
      mlirLogicalResultIsSuccess(gcMlirEmitObject(module, (GcMlirOptions){NULL}, put, stdout));
  gcMlirOptionsDestroy(options);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return !succeeded;
}
