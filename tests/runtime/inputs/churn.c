#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../../runtime/include/gc_mlir.h"

enum { THREADS = 4, SLOTS = 512 };

/* Element i is seed + i. */
struct node { void *header; size_t length; struct node *next; size_t seed, elements[]; };
struct table { void *header; size_t length; struct node *slots[]; };

static const _Alignas(8) uint32_t node_layout[] = {1, 32, 8, 0, 1, 16};
static const _Alignas(8) uint32_t table_layout[] = {1, 16, 8, 1, 0};
static gc_mlir_handle *table;
static long steps;

static void *check(void *object) {
  struct node *node = object;
  if (node && ((uintptr_t)node->header & -4) != (uintptr_t)node_layout)
    abort();
  for (size_t i = 0; node && i < node->length; i++)
    if (node->elements[i] != node->seed + i)
      abort();
  return object;
}

static void *check_later(void *pinned) { return sched_yield(), check(pinned); }

static struct node **slot(unsigned *random) {
  return &((struct table *)gc_mlir_get(table))->slots[rand_r(random) % SLOTS];
}

static struct node *any(unsigned *random) {
  return check(__atomic_load_n(slot(random), __ATOMIC_ACQUIRE));
}

static void step(unsigned *random, gc_mlir_handle *weak) {
  /* Mostly small, sometimes larger than a line, and rarely than a block. */
  int kind = rand_r(random) % 512;
  size_t length = rand_r(random) % (kind == 0 ? 6000 : kind < 32 ? 400 : 12);
  struct node *new = gc_mlir_allocate((const gc_mlir_layout *)node_layout, length), *old = any(random);
  new->seed = rand_r(random);
  for (size_t i = 0; i < length; i++)
    new->elements[i] = new->seed + i;

  if (old && rand_r(random) % 2) {
    gc_mlir_remember(old);
    check(__atomic_exchange_n(&old->next, new, __ATOMIC_ACQ_REL));
  } else {
    gc_mlir_remember(gc_mlir_get(table));
    __atomic_store_n(slot(random), new, __ATOMIC_RELEASE);
  }
  check(gc_mlir_get(weak));
  if (rand_r(random) % 64 == 0)
    gc_mlir_set(weak, new);
  if (rand_r(random) % 256 == 0) {
    struct node *object = rand_r(random) % 2 ? new : old;
    gc_mlir_handle *pin = gc_mlir_pin(object);
    gc_mlir_call_native(check_later, object);
    gc_mlir_release(pin);
  }
}

static void *run(void *seed) {
  unsigned random = (size_t)seed;
  for (int round = 0; round < 10; round++) {
    gc_mlir_attach();
    gc_mlir_handle *weak = gc_mlir_weak(0);
    for (long i = 0; i < steps / 10; i++)
      step(&random, weak);
    if (round % 4 == 3)
      gc_mlir_collect();
    gc_mlir_detach();
    gc_mlir_release(weak);
  }
  return 0;
}

int main(int argc, char **argv) {
  pthread_t threads[THREADS];
  steps = atol(argv[1]);
  gc_mlir_attach();
  table = gc_mlir_hold(gc_mlir_allocate((const gc_mlir_layout *)table_layout, SLOTS));
  gc_mlir_detach();
  for (size_t i = 0; i < THREADS; i++)
    pthread_create(&threads[i], 0, run, (void *)i);
  for (size_t i = 0; i < THREADS; i++)
    pthread_join(threads[i], 0);
  puts("all whole");
}
