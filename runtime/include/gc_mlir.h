/* The runtime that programs built by gc-mlir link with. docs/runtime.md describes it. */

#ifndef GC_MLIR_H
#define GC_MLIR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The first word of every object points to one of these. The compiler emits one for each
 * gc.layout. An array's second word is its length. */
typedef struct gc_mlir_layout {
  uint32_t version;                 /* 1 */
  uint32_t fixed_size;              /* bytes before the first element, the header included */
  uint32_t element_size;            /* 0 unless this is an array */
  uint32_t elements_are_references; /* 0 or 1 */
  uint32_t reference_count;
  uint32_t reference_offsets[];     /* of the fixed fields that are references */
} gc_mlir_layout;

/* What the inlined fast paths read and write. */
typedef struct gc_mlir_mutator_state {
  char *cursor; /* the bytes from here to limit are free and zero */
  char *limit;
  uint64_t poll; /* not zero: call gc_mlir_poll_slow at the next poll */
} gc_mlir_mutator_state;

extern __thread gc_mlir_mutator_state gc_mlir_mutator;

/* Compiled code calls this, as a statepoint, when an object does not fit before limit. It returns
 * that many zero bytes, or ends the program with status 1. */
void *gc_mlir_allocate_slow(size_t size);

/* Compiled code calls this, as a statepoint, when a poll finds its word set. */
void gc_mlir_poll_slow(void);

/* Collects now. Every object may move, and only managed frames and global roots are updated. */
void gc_mlir_collect(void);

#ifdef __cplusplus
}
#endif

#endif
