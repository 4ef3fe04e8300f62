/* Collects in each place from which the system calls a library. */

#include <stdlib.h>

#include "box.h"

static void show(const char *place) { printf("%s %ld\n", place, sum_across(40, 2, gc_mlir_collect)); }
static void handler(void) { show("handler"); }

__attribute__((constructor)) static void start(void) {
  show("constructor");
  atexit(handler);
}

__attribute__((destructor)) static void finish(void) { show("destructor"); }
