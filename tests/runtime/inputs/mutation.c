/* Usage: mutation SEED STEPS SIZE
 * Two threads change a graph each at random. An odd seed also reads weak references. Each node knows
 * the numbers of its children, so one that has been freed and used again shows. */

#include <stdio.h>
#include <stdlib.h>

#include "gc_mlir.h"

struct node { void *header; long number, numbers[3]; struct node *children[3]; };
enum { WEAK = 2, HANDS = 16 };

struct node *new_node(void);
void set_first(void *, void *), set_second(void *, void *), set_weak(void *, void *);
void zero_first(void *), fill_second(void *);

static long seed, steps, size;
static _Atomic long numbered, finalized, cleared;

static struct node *child(struct node *node, long index) {
  struct node *found = node->children[index];
  if (found ? found->number != node->numbers[index] : index != WEAK && node->numbers[index])
    abort();
  cleared += !found && node->numbers[index];
  return found;
}

static void link_to(struct node *node, long index, struct node *target) {
  node->numbers[index] = target ? target->number : 0;
  if (target || index == WEAK)
    (index == WEAK ? set_weak : index ? set_second : set_first)(node, target);
  else
    (index ? fill_second : zero_first)(node);
}

static struct node *fresh(void) {
  struct node *node = new_node();
  node->number = ++numbered;
  return node;
}

static void *change(void *unused) {
  static _Atomic unsigned short threads;
  unsigned short state[3] = {(unsigned short)seed, ++threads, 1};
  gc_mlir_handle **tops = calloc((size_t)size, sizeof *tops), *hands[HANDS], *watched = NULL;
  for (long index = 0; index < size; index++)
    tops[index] = gc_mlir_hold(fresh());
  for (long index = 0; index < HANDS; index++)
    hands[index] = gc_mlir_hold(NULL);
  for (long step = 0; step < steps; step++) {
    struct node *made = fresh(), *node = gc_mlir_get(tops[nrand48(state) % size]);
    for (struct node *next; nrand48(state) % 4 && (next = child(node, nrand48(state) % 2));)
      node = next;
    long index = nrand48(state) % 2, action = nrand48(state) % (seed % 2 ? 9 : 6);
    gc_mlir_handle *hand = hands[nrand48(state) % HANDS];
    if (action < 2) {
      link_to(made, 1 - index, child(node, index));
      link_to(node, index, made);
    } else if (action < 4) { /* For a while only a root or a new object has it. */
      link_to(made, index, child(node, index));
      gc_mlir_set(hand, action == 2 ? made : child(node, index));
      link_to(node, index, NULL);
    } else if (action == 4) {
      link_to(node, index, gc_mlir_get(hand));
    } else if (action == 5) {
      gc_mlir_finalize(node, made);
      for (struct node *value; (value = gc_mlir_take_finalized(0)); finalized++)
        child(value, 0);
    } else if (action == 6) {
      link_to(node, WEAK, child(node, index));
      link_to(node, index, NULL);
    } else if (action == 7) {
      link_to(made, 0, child(node, WEAK));
      link_to(made, 1, watched ? gc_mlir_get(watched) : NULL);
      gc_mlir_set(hand, made);
    } else {
      gc_mlir_release(watched);
      watched = gc_mlir_weak(child(node, index));
      link_to(node, index, NULL);
    }
  }
  free(tops);
  return unused;
}

int main(int argc, char **argv) {
  if (argc != 4)
    return 2;
  seed = atol(argv[1]), steps = atol(argv[2]), size = atol(argv[3]);
  gc_mlir_thread *other = gc_mlir_spawn(change, NULL);
  change(NULL);
  gc_mlir_join(other);
  /* Nothing has asked for a collection, so the ordinary ones must have done this. */
  return !finalized || (seed % 2 && !cleared);
}
