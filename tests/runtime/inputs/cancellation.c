/* Runs each case in a thread that has been cancelled, and so ends where it first may. */

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "../../../runtime/include/gc_mlir.h"

void pad_that_resumes(void), pad_that_catches(void);

static int cleanups;

void count(void) { cleanups++; }

static void *block(void *unused) {
  for (;;)
    pause();
}

void block_natively(void) { gc_mlir_call_native(block, NULL); }

static void *block_for_ever(void *unused) { return gc_mlir_call_native(block, NULL); }
static void join(void) { gc_mlir_join(gc_mlir_spawn(block_for_ever, NULL)); }
static void nap(void *unused) { usleep(1); }

static void collect(void) {
  gc_mlir_collect();
  gc_mlir_stop_world(nap, NULL);
  count();
  pthread_testcancel();
}

/* Only a running thread may do either. */
static void leave(void *unused) {
  gc_mlir_release(gc_mlir_hold(NULL));
  gc_mlir_detach();
  count();
}

static void *run(void *work) {
  gc_mlir_attach();
  pthread_cleanup_push(leave, NULL);
  pthread_cancel(pthread_self());
  ((void (*)(void))work)();
  pthread_cleanup_pop(1);
  return NULL;
}

static void try(const char *name, void (*work)(void)) {
  pthread_t thread;
  void *result;
  cleanups = 0;
  pthread_create(&thread, NULL, run, work);
  pthread_join(thread, &result);
  gc_mlir_collect();
  printf("%s: %s, %d cleaned up\n", name, result == PTHREAD_CANCELED ? "cancelled" : "ended", cleanups);
}

static void *end(void *unused) { pthread_exit(NULL); }

int main(void) {
  try("gc_mlir_call_native", block_natively);
  try("gc_mlir_join", join);
  /* The next collection has to look at this library. */
  dlopen("libresolv.so.2", RTLD_NOW);
  try("collection", collect);
  try("pad that resumes", pad_that_resumes);
  try("pad that catches", pad_that_catches);
  gc_mlir_attach();
  if (!gc_mlir_join(gc_mlir_spawn(end, NULL)))
    puts("a spawned thread that exits gives null");
}
