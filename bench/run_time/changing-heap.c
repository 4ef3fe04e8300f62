/* changing-heap.mlir, in C. */

#include <stdio.h>

#include "memory.h"

enum { SMALL = 5 };

struct node {
  struct node *left, *right;
  long value;
};

static struct node *tree(long depth, long value) {
  struct node built = {.value = value};
  if (depth > 0) {
    built.left = tree(depth - 1, value);
    built.right = tree(depth - 1, value + 1);
  }
  struct node *node = ALLOCATE(sizeof built);
  *node = built;
  return node;
}

static long sum(const struct node *node) {
  return node->value + (node->left ? sum(node->left) + sum(node->right) : 0);
}

static void discard(struct node *node) {
  if (MUST_FREE && node) {
    discard(node->left);
    discard(node->right);
    free(node);
  }
}

static struct node *descend(struct node *node, long levels, unsigned long seed) {
  for (unsigned long turns = seed * 0x9E3779B97F4A7C15; levels-- > 0; turns <<= 1)
    node = turns >> 63 ? node->right : node->left;
  return node;
}

int main(int argc, char **argv) {
  START();
  long depth = atol(argv[1]), steps = atol(argv[2]), levels = depth - SMALL - 1, passed = 0;
  struct node *root = tree(depth, 0);
  for (long step = 0; step < steps; step++) {
    for (long turn = 0; turn < 3; turn++) {
      struct node *brief = tree(SMALL, turn);
      passed += sum(brief);
      discard(brief);
    }
    struct node *new = tree(SMALL, step), *parent = descend(root, levels, step);
    discard(parent->left);
    parent->left = new;

    struct node *a = descend(root, levels, 7 * step), *b = descend(root, levels, 11 * step);
    struct node *of_a = a->left;
    a->left = b->right;
    b->right = of_a;
  }
  printf("%ld %ld\n", passed, sum(root));
}
