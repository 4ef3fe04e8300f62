// References in what C++ compiles to: small and large structs by value, restrict, arrays of variable
// length, closures, destructors on the way of an exception, and setjmp.
#include <csetjmp>
#include <cstdio>

#define MANAGED __attribute__((address_space(1)))
#define APART static __attribute__((noinline))

struct Node;
using Tree = Node MANAGED *;
struct Node { const void *layout; long value; Tree left, right; };
struct Array { const void *layout; long length; Tree elements[]; };
alignas(8) static const unsigned node_layout[] = {1, 32, 0, 0, 2, 16, 24}, array_layout[] = {1, 16, 8, 1, 0};

extern "C" void MANAGED *gc_mlir_allocate(const void *layout, long length);
extern "C" void gc_mlir_collect();

APART Tree node(long value, Tree left = nullptr, Tree right = nullptr) {
  Tree made = (Tree)gc_mlir_allocate(node_layout, 0);
  made->value = value, made->left = left, made->right = right;
  return made;
}

APART long sum(Tree tree) { return tree ? tree->value + sum(tree->left) + 3 * sum(tree->right) : 0; }

struct Pair { Tree first, second; };
struct Mixed { double number; Tree tree; };
struct Large { long number; Tree first; double other; Tree rest[3]; };

APART Pair pair(Tree seed) {
  Pair made;
  made.first = node(1, seed);
  made.second = node(2, made.first, seed);
  return made;
}

APART Mixed mixed(Pair given) {
  Mixed made = {1.5, node(3, given.first, given.second)};
  gc_mlir_collect();
  return made;
}

APART Large large(Pair given, Mixed more) {
  Large made = {};
  made.first = node(4, given.first, more.tree);
  for (Tree &each : made.rest)
    each = node(5, made.first, given.second);
  return made;
}

APART long weigh(Large copy) {
  long total = 0;
  for (Tree &each : copy.rest)
    gc_mlir_collect(), total += sum(each) + sum(copy.first);
  return total;
}

APART void exchange(Tree *__restrict one, Tree *__restrict other) {
  Tree saved = *one;
  gc_mlir_collect();
  *one = *other;
  gc_mlir_collect();
  *other = node(6, saved, *other);
}

APART long arrays_in_a_loop(Tree seed, int count) {
  long total = 0;
  for (int last = 0; last < count; ++last) {
    Tree trees[last + 1];
    trees[last] = node(last, seed);
    gc_mlir_collect();
    total += sum(trees[last]);
  }
  return total;
}

APART long reversed(int count) {
  auto array = (Array MANAGED *)gc_mlir_allocate(array_layout, count);
  for (int at = 0; at < count; ++at) {
    Tree made = node(at);
    array->elements[at] = made;
  }
  gc_mlir_collect();
  for (int at = 0; at < count / 2; ++at) {
    Tree saved = array->elements[at];
    array->elements[at] = array->elements[count - 1 - at];
    array->elements[count - 1 - at] = saved;
  }
  long total = 0;
  for (int at = 0; at < count; ++at)
    total = 3 * total + sum(array->elements[at]);
  return total;
}

struct Guard {
  Tree kept;
  long *total;
  __attribute__((noinline)) ~Guard() { gc_mlir_collect(), *total += sum(kept); }
};

template <class Work> APART void guarded(Tree kept, long *total, Work work) {
  Guard guard = {kept, total};
  work();
}

APART long caught(Tree seed) {
  long total = 0;
  Tree changed = seed;
  try {
    guarded(seed, &total, [seed, &changed] { changed = node(7, seed), gc_mlir_collect(), throw 1; });
  } catch (int) {
    total += sum(changed) + sum(seed);
  }
  return total;
}

static jmp_buf buffer;
APART void jump(Tree tree) { node(0, tree, tree), longjmp(buffer, 1); }

APART long jumped(Tree kept) {
  volatile Tree latest = nullptr;
  if (setjmp(buffer))
    return sum(kept) + sum(latest);
  latest = node(9, kept);
  jump(latest);
  return -1;
}

int main() {
  Pair two = pair(node(7));
  Mixed one = mixed(two);
  printf("%ld\n", weigh(large(two, one)));
  exchange(&two.first, &two.second);
  printf("%ld %ld\n", sum(two.first), sum(two.second));
  printf("%ld\n", arrays_in_a_loop(one.tree, 5));
  printf("%ld\n", reversed(19));
  printf("%ld\n", caught(two.first));
  printf("%ld\n", jumped(two.second));
}
