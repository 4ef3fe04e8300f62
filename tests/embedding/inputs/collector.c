/* A copying collector for one thread. gc-mlir finds the roots; the rest is its own. */
#include <gc_mlir.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPACE = 1 << 16 };

/* The compiled program allocates from these, inline. */
char *cursor, *limit;
long collections;
static char *space, *old;

static size_t length_of(char *object) {
  return (*(gc_mlir_layout **)object)->element_size ? ((size_t *)object)[1] : 0;
}

static size_t size_of(char *object) {
  gc_mlir_layout *layout = *(gc_mlir_layout **)object;
  return (layout->fixed_size + length_of(object) * layout->element_size + 7) & ~7ul;
}

/* A copied object's header holds its new address, plus one. */
static void *forward(void *object, void *unused) {
  uintptr_t *header = object;
  if ((uintptr_t)object - (uintptr_t)old >= SPACE || (uintptr_t)object & 1)
    return object;
  if (!(*header & 1)) {
    size_t size = size_of(object);
    *header = (uintptr_t)memcpy(cursor, object, size) + 1;
    cursor += size;
  }
  return (void *)(*header - 1);
}

void collect(void) {
  old = space;
  cursor = space = calloc(1, SPACE);
  limit = space + SPACE;
  if (!old)
    return;
  gc_mlir_update_roots(forward, NULL);
  for (char *object = space; object < cursor; object += size_of(object)) {
    gc_mlir_layout *layout = *(gc_mlir_layout **)object;
    for (size_t i = 0; i < layout->reference_count; ++i) {
      void **field = (void **)(object + layout->reference_offsets[i]);
      *field = forward(*field, NULL);
    }
    void **elements = (void **)(object + layout->fixed_size);
    for (size_t i = 0; layout->elements_are_references && i < length_of(object); ++i)
      elements[i] = forward(elements[i], NULL);
  }
  /* Never used again, so that a missed root shows. */
  memset(old, 0xDB, SPACE);
  ++collections;
}

void make_room(size_t size) {
  collect();
  if (size > (size_t)(limit - cursor))
    fputs("out of memory\n", stderr), exit(1);
}
