#include <pthread.h>

void allocate(void);

static void *run(void *unused) {
  allocate();
  return unused;
}

int main(void) {
  pthread_t thread;
  allocate();
  pthread_create(&thread, 0, run, 0);
  pthread_join(thread, 0);
}
