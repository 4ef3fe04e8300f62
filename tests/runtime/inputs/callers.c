/* Prints its callers up to `main`, as a language would for an exception. */

#include <stdio.h>
#include <string.h>

#include "gc_mlir.h"

void show_callers(void) {
  const void *addresses[16];
  size_t count = gc_mlir_stack_trace(addresses, 16);
  gc_mlir_place place = {.function = ""};
  for (size_t frame = 1; frame < count && strcmp(place.function, "main"); frame++)
    for (size_t depth = 0; gc_mlir_find_place(addresses[frame], depth, &place); depth++)
      printf("%s line %u\n", place.function, place.line);
  gc_mlir_print_stack_trace();
}
