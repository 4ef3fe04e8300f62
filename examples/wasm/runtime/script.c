/* Reads the number of an action, the number of its arguments and those, and prints what has happened. */

#include "host.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>

void script_start(void);
int32_t script_perform(uint64_t action, uint64_t *words);

static jmp_buf trapped;

void wasm_trap(const char *reason) {
  puts(reason);
  longjmp(trapped, 1);
}

static void perform(uint64_t action, uint64_t *words) {
  static const char *const failures[] = {"exception", "call stack exhausted", "out of memory"};
  if (setjmp(trapped))
    return;
  int32_t count = script_perform(action, words);
  fputs(count < 0 ? failures[-1 - count] : "=", stdout);
  for (int32_t at = 0; at < count; at++)
    printf(" %" PRIx64, words[at]);
  putchar('\n');
}

int main(void) {
  /* No function has more parameters or results. */
  static uint64_t words[1000];
  setvbuf(stdout, NULL, _IOLBF, 0);
  script_start();
  for (uint64_t action, count; scanf("%" SCNx64 "%" SCNx64, &action, &count) == 2;) {
    for (uint64_t at = 0; at < count; at++)
      if (scanf("%" SCNx64, &words[at]) != 1)
        return 1;
    perform(action, words);
  }
}
