#define _GNU_SOURCE
#include "host.h"

#include <sys/mman.h>

enum { PAGE = 1 << 16 };

int32_t wasm_grow_memory(memory *memory, uint32_t pages) {
  uint64_t old = memory->size / PAGE, size = (old + pages) * PAGE;
  if (old + pages > memory->most_pages)
    return -1;
  if (pages > 0) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *start = old == 0 ? mmap(0, size, PROT_READ | PROT_WRITE, flags, -1, 0)
                           : mremap(memory->start, memory->size, size, MREMAP_MAYMOVE);
    if (start == MAP_FAILED)
      return -1;
    memory->start = start;
    memory->size = size;
  }
  return (int32_t)old;
}
