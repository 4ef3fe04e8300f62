// Runs one of the inputs of `.ci/hard-cases`, named by its number. Their objects have no header, so
// this is a collector of its own with one object, which moves at every chance.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unwind.h>

#include "gc_mlir.h"

static const long VALUE = 42;
/// The entry polls of a deep recursion would use up any number of places.
static const int MOST_POLLS = 100;
static long places[1000][2] = {{VALUE, VALUE + 1}};
static long *cell = places[0];
static int moves, polls, calls;
static bool ends_at_last_poll;

static void require(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "not so: %s\n", what);
    exit(1);
  }
}
#define REQUIRE(condition) require(condition, #condition)

struct Five {
  long parts[5];
};

// What the inputs call.
extern "C" {
void collect() {
  long *old = cell;
  cell = places[++moves];
  memcpy(cell, old, sizeof places[0]);
  memset(old, 0xdb, sizeof places[0]);
  gc_mlir_update_roots([](void *root, void *old) { return root == old ? cell : root; }, old);
  gc_mlir_mutator.poll = polls < MOST_POLLS;
}

void gc_mlir_poll_slow() {
  if (++polls == MOST_POLLS && ends_at_last_poll)
    exit(0);
  collect();
}

static void called() {
  ++calls;
  collect();
}

void observe(void *) {}
long *raw_cell() { return cell; }
void note(long *address) { REQUIRE(address == cell); }
long peek(long *address) { return *address; }
void park() { gc_mlir_poll_slow(); }

Five five_results() {
  called();
  return {{1, 2, 3, 4, 5}};
}

int format(const char *, ...) {
  called();
  return 0;
}

void may_throw() {
  called();
  throw 0;
}

void ten(long a, long, long, long, long, long, long g, long h, long i, long j) {
  called();
  REQUIRE(a == 0 && g == 6 && h == 7 && i == 8 && j == 9);
}

// What the inputs define. The script has put each one's number behind these names.
#define DEFINED __attribute__((weak))
long seen_count;
volatile char stop;
DEFINED long apply_08(long *, long (*)(long *)), spin_10(long *, long), guarded_12(long *);
DEFINED long first_unit_18(long *), second_unit_19(long *), fallback_24();
DEFINED void guarded_11(long *), two_doors_21(bool), bail_25();

#define ENTRIES(X) X(00) X(01) X(02) X(03) X(04) X(05) X(06) X(07) X(09) X(13) X(14) X(15) X(16) X(17) \
  X(22) X(26) X(27)
#define DECLARE(number) DEFINED long entry_##number(long *);
ENTRIES(DECLARE)

void panic() {
  // The search takes a return address, and looks at the byte before it.
  char *behind = static_cast<char *>(__builtin_return_address(0)) + 1;
  REQUIRE(_Unwind_FindEnclosingFunction(behind) == reinterpret_cast<void *>(bail_25));
  collect();
  exit(0);
}
}

asm(".globl vector_count\n"
    "vector_count: movzbl %al, %eax\n"
    "  movq %rax, seen_count(%rip)\n"
    "  ret");

static void run_entry(int number) {
  long result = 0;
#define CALL(name) \
  if (number == atoi(#name)) result = entry_##name(cell);
  ENTRIES(CALL)
  REQUIRE(result == (number == 7 ? VALUE + 5 : VALUE));
  REQUIRE(moves > polls || number == 13 || number == 26);
}

int main(int, char **arguments) {
  gc_mlir_attach();
  gc_mlir_mutator.poll = 1;
  switch (int number = atoi(arguments[1])) {
  case 8:
    REQUIRE(apply_08(cell, [](long *environment) { return *environment; }) == VALUE);
    break;
  case 10:
    REQUIRE(spin_10(cell, 50'000'000) == VALUE && moves > 0);
    break;
  case 11:
    try {
      guarded_11(cell);
      REQUIRE(!"the exception is resumed");
    } catch (int) {
      REQUIRE(calls == 1 && *cell == 0);
    }
    break;
  case 12:
    // A cleanup runs only if there is a handler further out.
    try {
      REQUIRE(guarded_12(cell) == VALUE && calls == 1);
    } catch (int) {
      REQUIRE(!"the handler returns");
    }
    break;
  case 18:
  case 19:
    REQUIRE(first_unit_18(cell) == VALUE && second_unit_19(cell) == VALUE && moves >= 2);
    break;
  case 21:
    // Only its poll can end this loop.
    ends_at_last_poll = true;
    two_doors_21(arguments[2]);
    return 1;
  case 24:
    REQUIRE(fallback_24() == 85 && calls == 1);
    break;
  case 25:
    bail_25();
    return 1;
  default:
    run_entry(number);
  }
}
