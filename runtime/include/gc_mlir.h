/* The runtime that programs built by gc-mlir link with. docs/runtime.md describes it. */

#ifndef GC_MLIR_H
#define GC_MLIR_H

#include <stdbool.h>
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

/* Compiled code calls this, as a statepoint, for an element-atomic memcpy or memmove. */
void gc_mlir_copy(void *to, size_t to_offset, const void *from, size_t from_offset, size_t length);

/* The statepoint that a managed frame is stopped at. */
typedef struct gc_mlir_frame {
  uint64_t id;
  size_t count; /* of its deopt values */
} gc_mlir_frame;

/* One deopt value. A reference in it is good until the next collection. */
typedef struct gc_mlir_value {
  size_t size;         /* in bytes; 0 for a live-in value whose register the call has reused */
  uint64_t bits;       /* the first 8 bytes; a constant is sign-extended to 8 */
  const void *address; /* of the whole value if it is in the frame, or null */
} gc_mlir_value;

/* Describes a managed frame of this thread, the innermost being at depth 0, and stores at most
 * capacity of its deopt values. Returns false if there is no such frame. It never collects. */
bool gc_mlir_read_frame(size_t depth, gc_mlir_frame *frame, gc_mlir_value *values, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
