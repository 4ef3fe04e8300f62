#include <dlfcn.h>
#include <stdio.h>

#include "../../../runtime/include/gc_mlir.h"

int main(int argc, char **argv) {
  gc_mlir_attach();
  for (int round = 1; round <= 2; round++) {
    gc_mlir_collect();
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library)
      return puts(dlerror()), 1;
    long (*push)(long) = dlsym(library, "push"), sum = 0;
    for (long value = 1; value <= 10; value++) {
      sum = push(round * value);
      gc_mlir_collect();
    }
    printf("sum %ld\n", sum);
    dlclose(library);
  }
  gc_mlir_collect();
}
