/* Reads the deopt state of managed frames, as a runtime that deoptimises would. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../runtime/include/gc_mlir.h"

/* Moves every object, and prints one frame. `kinds` has a letter for each value: an integer, a
 * double, an object, or a pointer to a field. */
static void describe(size_t depth, const char *kinds) {
  gc_mlir_frame frame;
  gc_mlir_value values[8];
  gc_mlir_collect();
  if (!gc_mlir_read_frame(depth, &frame, values, 8) || frame.count != strlen(kinds))
    abort();
  printf("id %lu:", frame.id);
  for (size_t index = 0; index < frame.count; ++index) {
    gc_mlir_value value = values[index];
    double real;
    memcpy(&real, &value.bits, sizeof real);
    if (kinds[index] == 'i')
      printf(" %ld", value.size == 4 ? (int32_t)value.bits : (int64_t)value.bits);
    else if (kinds[index] == 'd')
      printf(" %.2f", real);
    else
      printf(" [%ld]", ((long *)value.bits)[kinds[index] == 'o']);
  }
  printf("\n");
}

void inspect(void) {
  gc_mlir_frame frame;
  describe(0, "iiidof");
  describe(1, "io");
  printf("a third frame: %d\n", gc_mlir_read_frame(2, &frame, NULL, 0));
}

void __llvm_deoptimize(long reason) {
  printf("reason %ld\n", reason);
  describe(0, "fi");
  exit(0);
}
