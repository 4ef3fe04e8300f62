#include "box.h"

int main(void) { printf("%ld\n", sum_across(40, 2, gc_mlir_collect)); }
