/* References in the locals of C: address-taken, in structs that are passed and returned by value,
 * and in an array of variable length. */
#include <stdio.h>

typedef struct node __attribute__((address_space(1))) *list;
struct node { const unsigned *layout; long value; list rest; };
struct bundle { list first; int number; list others[3]; };

static const unsigned layout[] __attribute__((aligned(8))) = {1, 24, 0, 0, 1, 16};
list gc_mlir_allocate_slow(long size);

#define APART static __attribute__((noinline))

APART list cons(long value, list rest) {
  list node = gc_mlir_allocate_slow(sizeof *node);
  node->layout = layout, node->value = value, node->rest = rest;
  return node;
}

APART long sum(list all) { return all ? all->value + sum(all->rest) : 0; }

APART void push_five(list *place) {
  list longer = cons(5, *place);
  *place = longer;
  cons(0, 0);
}

APART struct bundle make(int number) {
  struct bundle made = {cons(number, 0), number};
  for (int i = 0; i < 3; ++i) {
    list other = cons(i, made.first);
    made.others[i] = other;
  }
  return made;
}

APART long weigh(struct bundle copy) {
  cons(0, 0);
  return sum(copy.first) + sum(copy.others[2]);
}

int main(int one, char **arguments) {
  long total = 0;
  for (int round = 1; round < 6; ++round) {
    list lists[round + one];
    for (int i = 0; i < round + one; ++i)
      lists[i] = 0, push_five(&lists[i]), push_five(&lists[i]);
    struct bundle made = make(round);
    if (round & 1) {
      list first = made.first;
      push_five(&first);
      total += sum(first);
    }
    total += weigh(made);
    for (int i = 0; i < round + one; ++i)
      total += sum(lists[i]);
  }
  printf("%ld\n", total);
}
