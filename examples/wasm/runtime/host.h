/* What compiled modules need of C. */

#ifndef HOST_H
#define HOST_H

#include <stdint.h>

typedef struct {
  uint8_t *start;
  uint64_t size; /* in bytes */
  uint64_t most_pages;
} memory;

/* Returns the number of pages that it had, or -1. */
int32_t wasm_grow_memory(memory *memory, uint32_t pages);

/* Each kind of program has its own. */
_Noreturn void wasm_trap(const char *reason);

#endif
