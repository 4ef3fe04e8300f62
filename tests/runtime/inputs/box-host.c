/* Opens the library in its first argument, runs the second as a command, and leaves the directory
 * before it first collects. */

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "box.h"

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  if (!library || system(argv[2]) || chdir("/"))
    return 2;
  __typeof__(&sum_across) sum = dlsym(library, "sum_across");
  printf("%ld\n", sum(40, 2, gc_mlir_collect));
}
