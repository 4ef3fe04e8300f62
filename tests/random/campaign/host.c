// Runs each of the random programs, or the one whose seed is given, and prints its result.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

extern const struct program {
  uint64_t seed;
  uint64_t (*run)(uint64_t);
} programs[];

// A number that no optimiser knows.
uint64_t one = 1;

// Fills the stack with a word that is not null and no small integer, and that points at nothing.
__attribute__((noinline)) static void spoil_stack(void) {
  volatile uint64_t words[1024];
  for (int i = 0; i < 1024; ++i) words[i] = 0x5a5a5a5a5a5a5a58;
}

int main(int count, char **arguments) {
  for (const struct program *program = programs; program->run; ++program) {
    if (count > 1 && strtoull(arguments[1], 0, 10) != program->seed) continue;
    // This ends an endless loop, and counts no time that a busy machine makes it wait.
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = 1}, 0);
    // A deadlock uses no such time.
    alarm(10);
    spoil_stack();
    printf("%lu %lu\n", program->seed, program->run(program->seed * 0x9e3779b97f4a7c15));
    fflush(stdout);
  }
}

#ifdef STILL
// The heap that never moves.
void *gc_mlir_allocate(const uint32_t *layout, size_t length) { return calloc(1, layout[1]); }
void gc_mlir_collect(void) {}
#endif
