/* host CASE COLLECTOR: drives a JIT through the C API. */

#include <gc-mlir-c/GcMlir.h>
#include <malloc.h>
#include <mlir-c/Diagnostics.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(3)))
#define TEXT mlirStringRefCreateFromCString
#define LAYOUTS "gc.layout @Box fields(i64) gc.layout @Closure fields(() -> i64) "

static GcMlirJit jit;

static void put(MlirStringRef text, void *file) { fwrite(text.data, 1, text.length, file); }

static MlirLogicalResult handle(MlirDiagnostic diagnostic, void *file) {
  mlirLocationPrint(mlirDiagnosticGetLocation(diagnostic), put, file);
  mlirDiagnosticPrint(diagnostic, put, file);
  fputs("\n", file);
  return mlirLogicalResultSuccess();
}

/* Each module has a context of its own, since one never frees a name or a constant. */
static GcMlirJitModule add(const char *format, ...) {
  char source[2000];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(source, sizeof source, format, arguments);
  va_end(arguments);
  MlirContext context = mlirContextCreateWithThreading(false);
  mlirContextAttachDiagnosticHandler(context, handle, stdout, NULL);
  mlirDialectHandleRegisterDialect(mlirGetDialectHandle__gc__(), context);
  MlirModule module = mlirModuleCreateParse(context, TEXT(source));
  REQUIRE(!mlirModuleIsNull(module));
  GcMlirJitModule added = gcMlirJitAdd(jit, module);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return added;
}

static long call(const char *name) {
  long (*function)(void) = (long (*)(void))gcMlirJitLookup(jit, TEXT(name));
  REQUIRE(function);
  return function();
}

/* Whatever looks like an address keeps code, and a call leaves some where the next frames will lie. */
__attribute__((noinline)) static void wipe_stack(void) {
  volatile char bytes[1 << 16];
  for (size_t index = 0; index < sizeof bytes; index++)
    bytes[index] = 0;
}
#define IN_USE() (wipe_stack(), gcMlirJitFreeUnused(jit))

static long kilobytes(const char *field) {
  char line[256];
  malloc_trim(0);
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field))) {}
  fclose(status);
  return atol(line + strlen(field));
}

/* Each module has a root, a layout, a thread-local variable and 16 kB of data of its own. */
static void churn(void) {
  long resident = 0, addresses = 0;
  for (int turn = 1; turn <= 1000; turn++) {
    GcMlirJitModule module = add(
        "gc.layout @Box%1$d fields(i64) gc.global @root%1$d : !gc.ref func.func private @gc_mlir_collect()"
        "llvm.mlir.global thread_local @table%1$d(dense<1> : tensor<2000xi64>) : !llvm.array<2000 x i64>"
        "func.func @run() -> i64 { %%number = arith.constant %1$d : i64"
        "  %%table = llvm.mlir.addressof @table%1$d : !llvm.ptr llvm.store %%number, %%table : i64, !llvm.ptr"
        "  %%box = gc.alloc @Box%1$d : !gc.ref gc.store %%number, %%box field @Box%1$d[0] : i64, !gc.ref"
        "  gc.store_global %%box, @root%1$d : !gc.ref call @gc_mlir_collect() : () -> ()"
        "  %%moved = gc.load_global @root%1$d : !gc.ref "
        "  %%again = gc.load %%moved field @Box%1$d[0] : !gc.ref -> i64 return %%again : i64 }",
        turn);
    REQUIRE(call("run") == turn);
    gcMlirJitUnload(jit, module);
    if (turn == 200)
      resident = kilobytes("VmRSS:"), addresses = kilobytes("VmSize:");
  }
  REQUIRE(IN_USE() == 0);
  printf("grown by %ld kB, and by %ld kB of addresses\n", kilobytes("VmRSS:") - resident, kilobytes("VmSize:") - addresses);
}

static long from_host(void) { return 40; }
static GcMlirJitModule running;
static long unload_running(void) { return gcMlirJitUnload(jit, running), (long)IN_USE(); }

static void names(void) {
  gcMlirJitDefine(jit, TEXT("number"), from_host);
  const char *relay = "func.func private @number() -> i64 func.func @%s() -> i64 {"
                      "%%number = call @number() : () -> i64 return %%number : i64 }";
  const char *number = "func.func @number() -> i64 { %%it = arith.constant %d : i64 return %%it : i64 }";
  add(relay, "first");
  GcMlirJitModule one = add(number, 1), second = add(relay, "second"), two = add(number, 2);
  REQUIRE(call("first") == 40 && call("second") == 1 && call("number") == 2);
  gcMlirJitUnload(jit, two);
  REQUIRE(call("number") == 1);
  gcMlirJitUnload(jit, one);
  gcMlirJitUnload(jit, one);
  REQUIRE(call("number") == 40 && IN_USE() == 1 && call("second") == 1);
  gcMlirJitUnload(jit, second);
  REQUIRE(IN_USE() == 0 && !gcMlirJitLookup(jit, TEXT("second")));
}

static void lifetimes(void) {
  add("gc.global private @kept : !gc.ref "
      "func.func @keep(%%it: !gc.ref) { gc.store_global %%it, @kept : !gc.ref return }"
      "func.func @take() -> !gc.ref { %%it = gc.load_global @kept : !gc.ref %%null = gc.null : !gc.ref "
      "  gc.store_global %%null, @kept : !gc.ref return %%it : !gc.ref }");
  /* The first has the layouts, and only an object leads to the second. */
  const char *maker = LAYOUTS "func.func private @keep(!gc.ref)"
      "func.func private @body() -> i64 { %%it = arith.constant 9 : i64 return %%it : i64 }"
      "func.func @make() -> i64 { %%closure = gc.alloc @Closure : !gc.ref %%body = constant @body : () -> i64"
      "  gc.store %%body, %%closure field @Closure[0] : () -> i64, !gc.ref call @keep(%%closure) : (!gc.ref) -> ()"
      "  %%zero = arith.constant 0 : i64 return %%zero : i64 }";
  GcMlirJitModule first = add(maker), second = add(maker);
  call("make");
  gcMlirJitUnload(jit, first), gcMlirJitUnload(jit, second);
  REQUIRE(IN_USE() == 2);
  GcMlirJitModule user = add(LAYOUTS "func.func private @take() -> !gc.ref func.func @use() -> i64 {"
      "  %%closure = call @take() : () -> !gc.ref %%is = gc.is_instance %%closure of @Closure : !gc.ref "
      "  %%body = gc.load %%closure field @Closure[0] : !gc.ref -> () -> i64 %%nine = call_indirect %%body() : () -> i64"
      "  %%zero = arith.constant 0 : i64 %%it = arith.select %%is, %%nine, %%zero : i64 return %%it : i64 }");
  REQUIRE(call("use") == 9);
  gcMlirJitUnload(jit, user);
  REQUIRE(IN_USE() == 0);

  gcMlirJitDefine(jit, TEXT("unload"), unload_running);
  running = add(LAYOUTS "func.func private @unload() -> i64 func.func @last() -> i64 { %%kept = call @unload() : () -> i64"
                "  %%sum = arith.addi %%kept, %%kept : i64 return %%sum : i64 }");
  REQUIRE(call("last") == 2 && IN_USE() == 0);
}

static void refusals(void) {
  REQUIRE(!add("func.func private @absent()\nfunc.func @f() { call @absent() : () -> () return }"));
  REQUIRE(!gcMlirJitLookup(jit, TEXT("f")));
  REQUIRE(add(LAYOUTS "func.func @make() -> !gc.ref { %%box = gc.alloc @Box : !gc.ref return %%box : !gc.ref }"));
  REQUIRE(!add("func.func private @make() -> !gc.ref attributes {gc.leaf}\n"
               "func.func @g() -> !gc.ref { %%it = call @make() : () -> !gc.ref return %%it : !gc.ref }"));
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  GcMlirOptions options = gcMlirOptionsCreate();
  gcMlirOptionsSetLevel(options, strcmp(argv[1], "churn") ? 2 : 0);
  gcMlirOptionsSetStrategy(options, TEXT("gc-mlir"));
  gcMlirOptionsSetCpu(options, TEXT("x86-64-v2"));
  REQUIRE(mlirLogicalResultIsSuccess(gcMlirOptionsSetCollector(options, TEXT(argv[2]))));
  jit = gcMlirJitCreate(options, put, stdout);
  REQUIRE(jit.ptr);
  if (!strcmp(argv[1], "churn")) {
    churn();
  } else {
    names(), lifetimes(), refusals();
    gcMlirOptionsSetCollector(options, TEXT(strcmp(argv[2], "mmtk") ? "mmtk" : "semispace"));
    REQUIRE(!gcMlirJitCreate(options, put, stdout).ptr);
  }
  gcMlirOptionsDestroy(options);
  gcMlirJitDestroy(jit);
}
