/* Compiles the LLVM IR in its argument to memory, runs it and frees it, twice. */

#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../../../runtime/include/gc_mlir.h"

enum { ARENA = 1 << 20 };

static char *arena, *next;
static struct section { char *name, *start; size_t size; } sections[32];
static int count;

static uint8_t *code(void *unused, uintptr_t size, unsigned align, unsigned id, const char *name) {
  char *start = next;
  next += (size + 63) & -64;
  sections[count++] = (struct section){strdup(name), start, size};
  return (uint8_t *)start;
}

static uint8_t *data(void *unused, uintptr_t size, unsigned align, unsigned id, const char *name,
                     LLVMBool constant) {
  return code(unused, size, align, id, name);
}

static LLVMBool finalize(void *unused, char **error) { return 0; }
static void destroy(void *unused) {}

static void *mutator(void *variable) { return &gc_mlir_mutator; }

static void check(const char *error) {
  if (error)
    puts(error), exit(1);
}

static LLVMExecutionEngineRef compile(const char *path) {
  LLVMMemoryBufferRef text;
  LLVMModuleRef module;
  LLVMExecutionEngineRef engine;
  char *error = 0;
  LLVMCreateMemoryBufferWithContentsOfFile(path, &text, &error);
  check(error);
  LLVMParseIRInContext(LLVMContextCreate(), text, &module, &error);
  check(error);

  struct LLVMMCJITCompilerOptions options;
  LLVMInitializeMCJITCompilerOptions(&options, sizeof options);
  options.OptLevel = 2;
  options.MCJMM = LLVMCreateSimpleMCJITMemoryManager(0, code, data, finalize, destroy);
  LLVMCreateMCJITCompilerForModule(&engine, module, &options, sizeof options, &error);
  check(error);
  return engine;
}

int main(int argc, char **argv) {
  LLVMLinkInMCJIT();
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMInitializeNativeAsmParser();
  /* LLVM's JITs emulate thread-local variables, and this code has only one. */
  LLVMAddSymbol("__emutls_v.gc_mlir_mutator", &arena);
  LLVMAddSymbol("__emutls_get_address", mutator);

  for (int round = 1; round <= 2; round++) {
    int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    next = arena = mmap(0, ARENA, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    LLVMExecutionEngineRef engine = compile(argv[1]);
    long (*push)(long) = (void *)LLVMGetFunctionAddress(engine, "push"), sum = 0;
    for (int i = 0; i < count && argc == 2; i++)
      check(gc_mlir_register_section(sections[i].name, sections[i].start, sections[i].size));

    for (long value = 1; value <= 10; value++) {
      sum = push(round * value);
      gc_mlir_collect();
    }
    printf("sum %ld\n", sum);

    while (count > 0)
      gc_mlir_unregister_section(sections[--count].start);
    LLVMDisposeExecutionEngine(engine);
    munmap(arena, ARENA);
    gc_mlir_collect();
  }
  static const _Alignas(8) char newer[16] = {99};
  puts(gc_mlir_register_section(".llvm_stackmaps", newer, sizeof newer));
}
