/* A collector that knows nothing but version 3 of LLVM's stack maps. It has one object, which it
 * moves at each call of `safepoint`. Build it with frame pointers. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct header { uint8_t version, reserved[3]; uint32_t functions, constants, records; };
struct function { uint64_t address, frame_size, records; };
struct record { uint64_t id; uint32_t offset; uint16_t flags, locations; };
struct location { uint8_t kind, zero; uint16_t size, reg, padding; int32_t offset; };
enum { INDIRECT = 3, RSP = 7, WORDS = 4 };

extern const struct header __LLVM_StackMaps;
static long *object;
static int moves;

static const char *aligned(const char *at) { return at + (-(uintptr_t)at & 7); }

static const struct record *find(uint64_t return_address) {
  const struct header *header = &__LLVM_StackMaps;
  const struct function *functions = (const void *)(header + 1);
  const char *at = (const char *)(functions + header->functions) + 8 * header->constants;
  for (uint32_t f = 0; header->version == 3 && f < header->functions; f++)
    for (uint64_t r = 0; r < functions[f].records; r++) {
      const struct record *record = (const void *)at;
      if (functions[f].address + record->offset == return_address)
        return record;
      at = aligned(at + sizeof *record + record->locations * sizeof(struct location));
      at = aligned(at + 4 + 4 * ((const uint16_t *)at)[1]);
    }
  abort();
}

void safepoint(void) {
  char *stack = (char *)__builtin_frame_address(0) + 16;
  const struct record *record = find((uintptr_t)__builtin_return_address(0));
  const struct location *locations = (const void *)(record + 1);
  long *moved = memcpy(malloc(WORDS * sizeof *object), object, WORDS * sizeof *object);
  memset(object, 0xff, WORDS * sizeof *object);

  /* Three constants and the deopt state come first, then pairs of base and derived pointer. A slot
   * may be in several pairs, so all are read before any is written. */
  int first = 3 + locations[2].offset;
  uintptr_t old[record->locations];
  for (int i = first; i < record->locations; i++) {
    if (locations[i].kind != INDIRECT || locations[i].reg != RSP)
      abort();
    old[i] = *(uintptr_t *)(stack + locations[i].offset);
  }
  for (int i = first; i < record->locations; i += 2) {
    if (old[i] != (uintptr_t)object)
      abort();
    for (int j = i; j < i + 2; j++)
      *(uintptr_t *)(stack + locations[j].offset) = old[j] - old[i] + (uintptr_t)moved;
  }
  object = moved;
  moves++;
}

long sum(long *words, long count);

int main(void) {
  object = memcpy(malloc(WORDS * sizeof *object), (long[]){1, 20, 300, 4000}, WORDS * sizeof *object);
  long total = sum(object, WORDS);
  printf("sum %ld after %d moves\n", total, moves);
}
