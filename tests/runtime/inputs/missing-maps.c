#include <stdlib.h>
#include <string.h>

#include "box.h"

void honest(void), leaf(void), leave(void);

void work(void) { printf("%ld\n", sum_across(40, 2, gc_mlir_collect)); }
void claims_to_be_a_leaf(void) { work(); }
void count(void) {}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "exit"))
    atexit(work), leave();
  strcmp(argv[1], "leaf") ? honest() : leaf();
}
