#include <stdio.h>

#include "../../../runtime/include/gc_mlir.h"

static const gc_mlir_layout box = {1, 16, 0, 0, 0};

long sum(long *, long *);

int main(void) {
  gc_mlir_handle *first = gc_mlir_hold(gc_mlir_allocate(&box, 0));
  long *b = gc_mlir_allocate(&box, 0), *a = gc_mlir_get(first);
  a[1] = 40, b[1] = 2;
  printf("%ld\n", sum(a, b));
}
