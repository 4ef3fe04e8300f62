/* Makes the runtime wait in each way that it can, while signals interrupt it. */

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "../../../runtime/include/gc_mlir.h"

enum { STOP = 1 };

void call_natively(void), poll_once(void), allocate(void);

static pthread_t victim;
static atomic_int ready, stopped;

static void ignore(int number) {}

static void interrupt(void *unused) {
  stopped = 1;
  for (int i = 0; i < 10; i++) {
    usleep(3000);
    pthread_kill(victim, SIGUSR1);
  }
}

static void *stop(void *unused) {
  while (!ready)
    usleep(200);
  gc_mlir_stop_world(interrupt, NULL);
  return NULL;
}

void *fail_once_stopped(void *unused) {
  for (ready = 1; !stopped;)
    usleep(200);
  errno = EBADF;
  return NULL;
}

static void fail_once_asked(void) {
  for (ready = 1; !(*(volatile uint64_t *)&gc_mlir_mutator.poll & STOP);)
    usleep(200);
  errno = EBADF;
}

static void from_c(void) { gc_mlir_call_native(fail_once_stopped, NULL); }
static void in_poll(void) { fail_once_asked(), poll_once(); }
static void in_allocation(void) { fail_once_asked(), allocate(); }
static void in_collection(void) { fail_once_asked(), gc_mlir_collect(); }
static void in_attach(void) { gc_mlir_detach(), fail_once_stopped(NULL), gc_mlir_attach(); }

static void try(const char *name, void (*wait)(void)) {
  pthread_t stopper;
  ready = stopped = 0;
  pthread_create(&stopper, NULL, stop, NULL);
  gc_mlir_attach();
  wait();
  gc_mlir_detach();
  printf("%s: %s\n", name, errno == EBADF ? "kept" : "lost");
  pthread_join(stopper, NULL);
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
  victim = pthread_self();
  try("native call", call_natively);
  try("gc_mlir_call_native", from_c);
  try("poll", in_poll);
  try("allocation", in_allocation);
  try("collection", in_collection);
  try("attach", in_attach);
}
