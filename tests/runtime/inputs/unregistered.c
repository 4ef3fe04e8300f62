/* Collects from under a function that is made at run time. */

#include <string.h>
#include <sys/mman.h>

#include "box.h"

void __register_frame(void *table);

/* A function that calls its argument, and its unwind table. Both work at any address. */
extern const char code[], table[], end[];
__asm__(".pushsection .rodata; .p2align 3\n"
        "code: push %rax; call *%rdi; pop %rax; ret; .p2align 3\n"
        /* Addresses are relative, and the return address is below the caller's stack pointer. */
        "table: .long 1f - 0f; 0: .long 0; .byte 1; .asciz \"zR\"; .byte 1, 0x78, 16, 1, 0x1b\n"
        ".byte 0x0c, 7, 8, 0x90, 1; .p2align 3, 0; 1:\n"
        /* After the first byte, the frame has 16. */
        ".long 1f - 0f; 0: .long 0b - table, code - ., table - code; .byte 0, 0x41, 0x0e, 16\n"
        ".p2align 3, 0; 1: .long 0\n"
        "end: .popsection");

static char *copy;

static void work(void) { ((void (*)(void (*)(void)))copy)(gc_mlir_collect); }

int main(int argc, char **argv) {
  copy = mmap(0, end - code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, code, end - code);
  __register_frame(copy + (table - code));
  if (argc > 1)
    gc_mlir_register_section(".text", copy, table - code);
  printf("%ld\n", sum_across(40, 2, work));
}
