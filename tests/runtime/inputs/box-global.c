/* Names the library's global, which the linker then copies into the executable. */

#include "box.h"

int main(void) {
  long sum = sum_across(40, 2, gc_mlir_collect);
  gc_mlir_collect();
  printf("%ld %ld\n", sum, kept[1]);
}
