#include <pthread.h>

#include "../../../runtime/include/gc_mlir.h"

struct box { void *header; long value; };

long descend(long depth);

static void *collect_twice(void *unused) {
  gc_mlir_collect();
  gc_mlir_collect();
  return unused;
}

/* This never returns unless the calling thread is in a native call. */
static void wait_for_collections(void) {
  pthread_t thread;
  pthread_create(&thread, 0, collect_twice, 0);
  pthread_join(thread, 0);
}

void add_while_others_collect(long *field, long more) {
  wait_for_collections();
  *field += more;
}

void mark_while_others_collect(struct box *box) {
  wait_for_collections();
  box->value = 77;
}

double weigh(long a, long b, long c, long d, long e, long f, long g, double h, struct box *box) {
  wait_for_collections();
  return a + b + c + d + e + f + g + h + box->value;
}

/* Its frame is realigned and has a dynamic size, for which the unwind table has expressions. */
long call_back(struct box *pinned, long depth) {
  _Alignas(64) volatile long aligned = depth;
  volatile long sums[depth + 1];
  sums[depth] = aligned > 0 ? descend(depth - 1) : 0;
  return sums[depth] + pinned->value;
}

static void *run(void *result) {
  *(long *)result = descend(10);
  return 0;
}

long call_from_threads(void) {
  pthread_t threads[4];
  long results[4], sum = 0;
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], 0, run, &results[i]);
  for (int i = 0; i < 4; i++) {
    pthread_join(threads[i], 0);
    sum += results[i];
  }
  return sum;
}
