/* examples/binary-trees.mlir, in C. */

#include <stdio.h>

#include "memory.h"

struct node {
  struct node *left, *right;
};

static struct node *tree(int depth) {
  struct node built = {0};
  if (depth > 0) {
    built.left = tree(depth - 1);
    built.right = tree(depth - 1);
  }
  struct node *node = ALLOCATE(sizeof built);
  *node = built;
  return node;
}

static int count(const struct node *node) {
  return node->left ? count(node->left) + count(node->right) + 1 : 1;
}

static void discard(struct node *node) {
  if (node->left) {
    discard(node->left);
    discard(node->right);
  }
  free(node);
}

/* Inlined, it would leave dead trees in main's frame, where Boehm's collector would find them. */
__attribute__((noinline)) static void batch(int trees, int depth) {
  int total = 0;
  while (trees-- > 0) {
    struct node *built = tree(depth);
    total += count(built);
    if (MUST_FREE)
      discard(built);
  }
  printf("%d\n", total);
}

int main(int argc, char **argv) {
  START();
  int deepest = atoi(argv[1]);
  batch(1, deepest + 1);
  struct node *long_lived = tree(deepest);
  for (int depth = 4; depth <= deepest; depth += 2)
    batch(1 << (deepest - depth + 4), depth);
  printf("%d\n", count(long_lived));
}
