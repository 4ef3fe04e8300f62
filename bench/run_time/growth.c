/* Usage: growth tree|list|array|pins|threads COUNT
 * Keeps that many of something, and makes the same amount of garbage for each. */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gc_mlir.h"

struct cell { void *header; struct cell *left, *right; };
struct table { void *header; size_t length; struct cell *cells[]; };

static const _Alignas(8) uint32_t cell_layout[] = {1, 24, 0, 0, 2, 8, 16};
static const _Alignas(8) uint32_t table_layout[] = {1, 16, 8, 1, 0};
static const _Alignas(8) uint32_t bytes_layout[] = {1, 16, 1, 0, 0};
static pthread_barrier_t together;

static void litter(size_t bytes) {
  for (size_t made = 0; made < bytes; made += 256)
    gc_mlir_allocate((const gc_mlir_layout *)bytes_layout, 240);
}

static struct cell *cell(void) { return gc_mlir_allocate((const gc_mlir_layout *)cell_layout, 0); }

static struct cell *tree(size_t count) {
  if (count == 0)
    return NULL;
  litter(256);
  gc_mlir_handle *left = gc_mlir_hold(tree(count / 2)), *right = gc_mlir_hold(tree((count - 1) / 2));
  struct cell *top = cell();
  top->left = gc_mlir_get(left);
  top->right = gc_mlir_get(right);
  gc_mlir_release(left);
  gc_mlir_release(right);
  return top;
}

static void list(size_t count) {
  gc_mlir_handle *head = gc_mlir_hold(NULL);
  for (size_t index = 0; index < count; index++) {
    litter(256);
    struct cell *first = cell();
    first->left = gc_mlir_get(head);
    gc_mlir_set(head, first);
  }
}

static void array(size_t count) {
  gc_mlir_handle *held = gc_mlir_hold(gc_mlir_allocate((const gc_mlir_layout *)table_layout, count));
  for (size_t index = 0; index < count; index++) {
    litter(256);
    struct cell *element = index % 64 ? NULL : cell();
    struct table *table = gc_mlir_get(held);
    gc_mlir_remember(table);
    table->cells[index] = element;
  }
}

static void *meet(void *unused) {
  pthread_barrier_wait(&together);
  return unused;
}

static void *work(void *unused) {
  gc_mlir_call_native(meet, NULL);
  litter(8 << 20);
  gc_mlir_call_native(meet, NULL);
  return unused;
}

static void threads(size_t count) {
  gc_mlir_thread **all = calloc(count, sizeof *all);
  pthread_barrier_init(&together, NULL, (unsigned)count);
  for (size_t index = 0; index < count; index++)
    all[index] = gc_mlir_spawn(work, NULL);
  for (size_t index = 0; index < count; index++)
    gc_mlir_join(all[index]);
  free(all);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  size_t count = strtoul(argv[2], NULL, 10);
  if (!strcmp(argv[1], "tree"))
    tree(count);
  else if (!strcmp(argv[1], "list"))
    list(count);
  else if (!strcmp(argv[1], "array"))
    array(count);
  else if (!strcmp(argv[1], "threads"))
    threads(count);
  else
    for (size_t index = 0; index < count; index++)
      gc_mlir_pin(cell()), litter(64 << 10);
}
