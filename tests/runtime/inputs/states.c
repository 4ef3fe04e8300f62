#include <pthread.h>
#include <stdio.h>

#include "../../../runtime/include/gc_mlir.h"

long push(long value);

static void *push_unattached(void *unused) { return push(1), unused; }

static void *push_and_end(void *unused) {
  gc_mlir_attach();
  push(1);
  pthread_exit(unused);
}

static void *collect(void *unused) { return gc_mlir_collect(), unused; }

int main(int argc, char **argv) {
  pthread_t thread;
  gc_mlir_attach();
  if (argv[1][0] == 'b') {
    pthread_create(&thread, 0, collect, 0);
    pthread_join(thread, 0);
  }
  if (argv[1][0] == 'n')
    gc_mlir_call_native(push_unattached, 0);
  gc_mlir_detach();
  if (argv[1][0] == 'd')
    gc_mlir_detach();
  pthread_create(&thread, 0, push_and_end, 0);
  pthread_join(thread, 0);
  printf("%ld\n", push(2));
}
