/* Opens and closes the library in its argument, if it has one, from under a managed frame. */

#include <dlfcn.h>

#include "box.h"

static const char *path;

static void visit(void) {
  if (path)
    dlclose(dlopen(path, RTLD_NOW));
}

int main(int argc, char **argv) {
  path = argv[1];
  printf("main %ld\n", sum_across(40, 7, visit));
}
