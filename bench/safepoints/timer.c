/* Times each kernel with and without GC support, in turns, and prints the best seconds of each.
 * The data lie outside the heap and fit the cache, so that memory does not hide the overhead. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LENGTH = 100000, DEPTH = 13, TURNS = 1500, CALLS = 8 };

typedef long Kernel(void *);
Kernel kernel_array_sum, kernel_tree_sum, kernel_tree_size;
Kernel plain_array_sum, plain_tree_sum, plain_tree_size;

struct node {
  void *header;
  long value;
  struct node *left, *right;
};

static struct node *tree(int depth) {
  static struct node nodes[1 << DEPTH], *next = nodes;
  if (depth == 0)
    return NULL;
  struct node *node = next++;
  node->value = depth;
  node->left = tree(depth - 1);
  node->right = tree(depth - 1);
  return node;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static void compare(Kernel *ours, Kernel *plain, void *data) {
  if (ours(data) != plain(data))
    abort();
  double best[2] = {1e9, 1e9};
  for (int turn = 0; turn < 2 * TURNS; turn++) {
    double start = now();
    for (int call = 0; call < CALLS; call++)
      (turn % 2 ? plain : ours)(data);
    double seconds = (now() - start) / CALLS;
    if (seconds < best[turn % 2])
      best[turn % 2] = seconds;
  }
  printf("%.9f %.9f\n", best[0], best[1]);
}

int main(void) {
  static _Alignas(64) long array[2 + LENGTH] = {0, LENGTH};
  for (long index = 0; index < LENGTH; index++)
    array[2 + index] = index;
  compare(kernel_array_sum, plain_array_sum, array);
  struct node *root = tree(DEPTH);
  compare(kernel_tree_sum, plain_tree_sum, root);
  compare(kernel_tree_size, plain_tree_size, root);
}
