/* As much of WASI as a command needs: the standard streams, arguments, clocks, random numbers, sleeping
 * and exit. There are no files, no sockets and no environment. Each function returns WASI's errno. */

#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

enum { OK = 0, AGAIN = 6, BADF = 8, INVAL = 28, IO = 29, NOSPC = 51, PIPE = 64, SPIPE = 70 };
enum { BILLION = 1000000000, STREAMS = 3, CLOCKS = 4 };

static char **arguments;
static bool is_closed[STREAMS];
static const clockid_t clocks[CLOCKS] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID,
                                         CLOCK_THREAD_CPUTIME_ID};

void wasm_main(void);

int main(int count, char **given) {
  (void)count;
  arguments = given;
  signal(SIGPIPE, SIG_IGN);
  wasm_main();
}

void wasm_trap(const char *reason) {
  fprintf(stderr, "wasm trap: %s\n", reason);
  exit(1);
}

/* Every access of the module's memory goes through here. */
static uint8_t *bytes(memory *memory, uint64_t start, uint64_t count) {
  if (!memory || start + count > memory->size)
    wasm_trap("out of bounds memory access");
  return memory->start + start;
}

static uint64_t load(memory *memory, uint64_t address, size_t size) {
  uint64_t number = 0;
  memcpy(&number, bytes(memory, address, size), size);
  return number;
}

static int32_t store(memory *memory, uint64_t address, size_t size, uint64_t number) {
  memcpy(bytes(memory, address, size), &number, size);
  return OK;
}

static int32_t failure(void) {
  return errno == EAGAIN ? AGAIN : errno == EBADF ? BADF : errno == ENOSPC ? NOSPC : errno == EPIPE ? PIPE : IO;
}

int32_t wasi_args_sizes_get(memory *memory, uint32_t count_at, uint32_t size_at) {
  uint64_t count = 0, size = 0;
  for (; arguments[count]; count++)
    size += strlen(arguments[count]) + 1;
  store(memory, count_at, 4, count);
  return store(memory, size_at, 4, size);
}

int32_t wasi_args_get(memory *memory, uint32_t list, uint32_t texts) {
  for (uint64_t at = 0, text = texts; arguments[at]; at++) {
    size_t size = strlen(arguments[at]) + 1;
    store(memory, list + 4 * at, 4, text);
    memcpy(bytes(memory, text, size), arguments[at], size);
    text += size;
  }
  return OK;
}

int32_t wasi_environ_sizes_get(memory *memory, uint32_t count_at, uint32_t size_at) {
  store(memory, count_at, 4, 0);
  return store(memory, size_at, 4, 0);
}

int32_t wasi_environ_get(memory *memory, uint32_t list, uint32_t texts) { return OK; }

static uint64_t nanoseconds(int ask(clockid_t, struct timespec *), uint32_t clock) {
  struct timespec time;
  ask(clocks[clock], &time);
  return (uint64_t)time.tv_sec * BILLION + (uint64_t)time.tv_nsec;
}

int32_t wasi_clock_res_get(memory *memory, uint32_t clock, uint32_t result) {
  return clock < CLOCKS ? store(memory, result, 8, nanoseconds(clock_getres, clock)) : INVAL;
}

int32_t wasi_clock_time_get(memory *memory, uint32_t clock, uint64_t precision, uint32_t result) {
  return clock < CLOCKS ? store(memory, result, 8, nanoseconds(clock_gettime, clock)) : INVAL;
}

static bool is_open(uint32_t stream) { return stream < STREAMS && !is_closed[stream]; }

/* The stream stays open for the messages of traps. */
int32_t wasi_fd_close(memory *memory, uint32_t stream) {
  return is_open(stream) ? (is_closed[stream] = true, OK) : BADF;
}

int32_t wasi_fd_fdstat_get(memory *memory, uint32_t stream, uint32_t result) {
  enum { CHARACTER_DEVICE = 2, MAY_READ = 1 << 1, MAY_WRITE = 1 << 6 };
  if (!is_open(stream))
    return BADF;
  memset(bytes(memory, result, 24), 0, 24);
  store(memory, result, 1, isatty((int)stream) ? CHARACTER_DEVICE : 0);
  return store(memory, result + 8ull, 8, stream == 0 ? MAY_READ : MAY_WRITE);
}

/* No directory has been opened for the program. */
int32_t wasi_fd_prestat_get(memory *memory, uint32_t stream, uint32_t result) { return BADF; }

int32_t wasi_fd_seek(memory *memory, uint32_t stream, int64_t offset, uint32_t whence, uint32_t result) {
  return is_open(stream) ? SPIPE : BADF;
}

/* Reads into the first buffer that has room, since a second read could block. */
int32_t wasi_fd_read(memory *memory, uint32_t stream, uint32_t buffers, uint32_t count, uint32_t result) {
  if (stream != 0 || !is_open(stream))
    return BADF;
  for (uint64_t buffer = buffers; buffer < buffers + 8ull * count; buffer += 8) {
    uint64_t size = load(memory, buffer + 4, 4);
    if (size > 0) {
      ssize_t done = TEMP_FAILURE_RETRY(read(0, bytes(memory, load(memory, buffer, 4), size), size));
      return done < 0 ? failure() : store(memory, result, 4, (uint64_t)done);
    }
  }
  return store(memory, result, 4, 0);
}

/* Writes all of it, since some callers do not look at the count. */
int32_t wasi_fd_write(memory *memory, uint32_t stream, uint32_t buffers, uint32_t count, uint32_t result) {
  if (stream == 0 || !is_open(stream))
    return BADF;
  uint64_t total = 0;
  for (uint64_t buffer = buffers; buffer < buffers + 8ull * count; buffer += 8) {
    uint64_t left = load(memory, buffer + 4, 4);
    if (total + left > UINT32_MAX)
      break;
    for (uint8_t *next = bytes(memory, load(memory, buffer, 4), left); left > 0;) {
      ssize_t done = TEMP_FAILURE_RETRY(write((int)stream, next, left));
      if (done < 0)
        return total > 0 ? store(memory, result, 4, total) : failure();
      next += done, left -= (uint64_t)done, total += (uint64_t)done;
    }
  }
  return store(memory, result, 4, total);
}

enum { SUBSCRIPTION = 48, EVENT = 32, ON_CLOCK = 0, IS_ABSOLUTE = 1 };

/* How long a subscription has to wait. A stream counts as ready. */
static uint64_t delay_of(memory *memory, uint64_t subscription) {
  uint64_t clock = load(memory, subscription + 16, 4), time = load(memory, subscription + 24, 8);
  if (load(memory, subscription + 8, 1) != ON_CLOCK || clock >= CLOCKS)
    return 0;
  uint64_t now = load(memory, subscription + 40, 2) & IS_ABSOLUTE ? nanoseconds(clock_gettime, (uint32_t)clock) : 0;
  return time > now ? time - now : 0;
}

/* Reports the subscription that is due first. */
int32_t wasi_poll_oneoff(memory *memory, uint32_t subscriptions, uint32_t events, uint32_t count, uint32_t result) {
  if (count == 0)
    return INVAL;
  uint64_t first = subscriptions, delay = UINT64_MAX;
  for (uint64_t next = first; next < subscriptions + (uint64_t)count * SUBSCRIPTION; next += SUBSCRIPTION) {
    uint64_t own = delay_of(memory, next);
    if (own < delay)
      first = next, delay = own;
  }
  struct timespec left = {(time_t)(delay / BILLION), (long)(delay % BILLION)};
  TEMP_FAILURE_RETRY(nanosleep(&left, &left));
  uint64_t data = load(memory, first, 8), kind = load(memory, first + 8, 1), source = load(memory, first + 16, 4);
  uint64_t error = kind == ON_CLOCK ? (source < CLOCKS ? OK : INVAL) : is_open((uint32_t)source) ? OK : BADF;
  memset(bytes(memory, events, EVENT), 0, EVENT);
  store(memory, events, 8, data);
  store(memory, events + 8ull, 2, error);
  store(memory, events + 10ull, 1, kind);
  return store(memory, result, 4, 1);
}

void wasi_proc_exit(memory *memory, int32_t status) { exit(status); }

int32_t wasi_random_get(memory *memory, uint32_t start, uint32_t count) {
  for (uint8_t *next = bytes(memory, start, count), *end = next + count; next < end;) {
    ssize_t done = TEMP_FAILURE_RETRY(getrandom(next, (size_t)(end - next), 0));
    if (done < 0)
      return failure();
    next += done;
  }
  return OK;
}

int32_t wasi_sched_yield(memory *memory) { return OK; }
