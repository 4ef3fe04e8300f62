/* Usage: memory CASE
 * Each case prints the megabytes of resident memory that matter to it. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gc_mlir.h"

struct cell { void *header; size_t length; struct cell *next; };
static const _Alignas(8) uint32_t layout[] = {1, 24, 1, 0, 1, 16};
enum { MB = 1 << 20 };

static long megabytes(const char *field) {
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) && strncmp(line, field, strlen(field))) {}
  fclose(status);
  return atol(line + strlen(field)) / 1024;
}

/* Puts that many bytes in front of a list, in pieces. Without a list they are garbage. */
static void grow(gc_mlir_handle *list, size_t bytes, size_t piece) {
  for (size_t made = 0; made < bytes; made += piece) {
    struct cell *cell = gc_mlir_allocate((const gc_mlir_layout *)layout, piece - sizeof *cell);
    memset(cell + 1, 1, cell->length);
    if (list) {
      cell->next = gc_mlir_get(list);
      gc_mlir_set(list, cell);
    }
  }
}

static long count(gc_mlir_handle *list) {
  long cells = 0;
  for (struct cell *cell = gc_mlir_get(list); cell; cell = cell->next)
    cells += ((char *)(cell + 1))[cell->length - 1];
  return cells;
}

int main(int argc, char **argv) {
  gc_mlir_handle *list = gc_mlir_hold(NULL);
  const char *name = argc > 1 ? argv[1] : "";
  if (!strcmp(name, "dies")) {
    for (size_t piece = 256; piece <= 16 * MB; piece *= 256)
      grow(list, 96 * MB, piece);
    gc_mlir_set(list, NULL);
    gc_mlir_collect();
    printf("%ld\n", megabytes("VmRSS:"));
  } else if (!strcmp(name, "phases")) {
    for (size_t round = 0; round < 9; round++) {
      size_t piece = (size_t[]){64, 64 << 10, 12 * MB}[round % 3];
      grow(list, 24 * MB, piece);
      grow(NULL, 96 * MB, round < 3 ? piece : 256);
      gc_mlir_set(list, NULL);
    }
    printf("%ld\n", megabytes("VmHWM:"));
  } else if (!strcmp(name, "large")) {
    grow(list, 64, 64);
    grow(list, 64 * MB, 64 * MB);
    gc_mlir_handle *weak = gc_mlir_weak(gc_mlir_get(list));
    void *before = gc_mlir_get(list);
    gc_mlir_collect();
    printf("moved %d, cells %ld", before != gc_mlir_get(weak), count(list));
    gc_mlir_set(list, NULL);
    gc_mlir_collect();
    printf(", alive %d\n", gc_mlir_get(weak) != NULL);
  } else if (!strcmp(name, "pins")) {
    gc_mlir_handle *pins[600];
    for (size_t index = 0; index < 1200; index++) {
      gc_mlir_handle **pin = &pins[index % 600];
      if (index >= 600 && count(*pin) != 2)
        abort();
      gc_mlir_release(index >= 600 ? *pin : NULL);
      grow(list, 64, 32);
      *pin = gc_mlir_pin(gc_mlir_get(list));
      gc_mlir_set(list, NULL);
      grow(NULL, 300 << 10, 1024 + index);
    }
    printf("%ld\n", megabytes("VmHWM:"));
  } else {
    /* The parent and the child both go on collecting, whatever was under way. */
    for (int round = 1; round <= 6; round++) {
      grow(list, 5 * MB, 64);
      pid_t child = fork();
      grow(NULL, 21 * MB, 64);
      int status = count(list) != round * 5 * MB / 64;
      if (child == 0 || status)
        gc_mlir_collect(), _exit(status);
      if (waitpid(child, &status, 0) < 0 || status)
        abort();
    }
    puts("forked");
  }
}
