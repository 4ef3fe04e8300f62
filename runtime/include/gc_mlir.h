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
  uint32_t version;                 /* the low 7 bits are 1 or 2; the manual says what 2 adds */
  uint32_t fixed_size;              /* bytes before the first element, the header included */
  uint32_t element_size;            /* 0 unless this is an array */
  uint32_t elements_are_references; /* 0 or 1 */
  uint32_t reference_count;
  uint32_t reference_offsets[];     /* of the fixed fields that are references */
} gc_mlir_layout;

/* Allocates an object, with `length` elements if it is an array. It may collect. */
void *gc_mlir_allocate(const gc_mlir_layout *layout, size_t length);

/* The name of an object's layout. It is empty for a descriptor of version 1. */
const char *gc_mlir_layout_name(const void *object);

/* A number that stays the same for an object wherever it moves, and differs from every other
 * object's. All its bits are mixed. It never collects. */
uint64_t gc_mlir_hash(const void *object);

/* Has `value` go into a queue once `object` has died. The value may be the object or refer to it,
 * which then lives on; null stands for the object. It never collects. */
void gc_mlir_finalize(void *object, void *value);

/* Takes the oldest value out of that queue. If there is none, it waits for one or returns null. */
void *gc_mlir_take_finalized(int wait);

/* Collects now. Every object may move, and only roots are updated: a pointer that native code
 * holds is stale afterwards, unless its object is pinned. */
void gc_mlir_collect(void);

/* The write barrier. Native code calls it before it stores a reference in `object`, or anything else
 * over one, with nothing that may collect between the two. It never collects. */
void gc_mlir_remember(void *object);

/* Threads. A thread may hold references and run managed code only while it is attached and not in
 * a native call. One that is alone attaches by itself. */

/* Puts the calling thread in that state, from any other. Calls nest. It may wait for a collection. */
void gc_mlir_attach(void);

/* Undoes the latest gc_mlir_attach. A thread that ends is detached. */
void gc_mlir_detach(void);

typedef struct gc_mlir_thread gc_mlir_thread;

/* Runs `body` on a new, attached thread. Its argument and its result are references. */
gc_mlir_thread *gc_mlir_spawn(void *(*body)(void *), void *argument);

/* Waits for the thread, frees it, and returns its result. Objects may move meanwhile. */
void *gc_mlir_join(gc_mlir_thread *thread);

/* Makes a native call from C: `function` may block without holding up a collection, and may touch
 * only pinned objects. The call also ends if the thread is cancelled, or `function` throws. */
void *gc_mlir_call_native(void *(*function)(void *), void *data);

/* Fibers: stacks that a thread switches between. Their frames are roots. */

typedef struct gc_mlir_fiber gc_mlir_fiber;

/* A fiber with a stack of `size` bytes, or of 256 KiB for 0. The first switch to it calls `body`.
 * When that returns, its result goes to the fiber that has last switched to this one, or else to
 * the thread's own. The argument and the result are references. */
gc_mlir_fiber *gc_mlir_new_fiber(void *(*body)(void *), size_t size);

/* Suspends the current fiber, and has `fiber` go on with the reference `value`. Returns what the
 * next switch back is given. A fiber stays on the thread that has first run it. */
void *gc_mlir_switch(gc_mlir_fiber *fiber, void *value);

/* The fiber that is running. A thread's own stack is one, until the thread detaches. */
gc_mlir_fiber *gc_mlir_current_fiber(void);

/* Whether its body has returned. */
int gc_mlir_fiber_has_ended(const gc_mlir_fiber *fiber);

/* Frees a fiber that is not running, or does nothing with null. None of its cleanups runs. */
void gc_mlir_drop_fiber(gc_mlir_fiber *fiber);

/* Handles: roots that native code holds. None of these functions collects. */

typedef struct gc_mlir_handle gc_mlir_handle;

/* Keeps an object alive. */
gc_mlir_handle *gc_mlir_hold(void *object);

/* Keeps an object alive, and where it is. */
gc_mlir_handle *gc_mlir_pin(void *object);

/* Follows an object, and becomes null when it is collected. */
gc_mlir_handle *gc_mlir_weak(void *object);

void *gc_mlir_get(const gc_mlir_handle *handle);
void gc_mlir_set(gc_mlir_handle *handle, void *object);

/* Frees a handle of any kind, or does nothing with null. Any thread may call it, in any state. */
void gc_mlir_release(gc_mlir_handle *handle);

/* Exceptions: what gc.throw and gc.catch call. Their personality is gc_mlir_personality. */

__attribute__((noreturn)) void gc_mlir_throw(void *object);
void *gc_mlir_catch(void *exception);

/* From now on an allocation that does not fit throws `heap`, and a stack that overflows throws
 * `stack`, on every thread. With null, that ends the program, as it does at first. */
void gc_mlir_throw_when_exhausted(void *heap, void *stack);

/* Code that is compiled at run time. */

/* Makes a section known, once it is relocated and before its code runs. Pass every section, the
 * code too. Returns null, or why it is refused. That text lasts until the thread's next call. */
const char *gc_mlir_register_section(const char *name, const void *start, size_t size);

/* The same for all sections of an ELF object file, whose section headers say where they were loaded,
 * as they do for a debugger. Stack traces get their names and lines from it. The bytes must last. */
const char *gc_mlir_register_object(const void *start, size_t size);

/* Forgets a section or an object, before it is freed. No frame of its code may be left on any stack. */
void gc_mlir_unregister_section(const void *start);

/* Forgets those of `count` registered objects to which no word of a stack, of the heap or of other
 * registered code leads, so that they can be freed. Writes null over the others. Returns how many
 * bytes it has looked at, with all threads stopped. It may collect. */
size_t gc_mlir_release_unused(const void **objects, size_t count);

/* Stack traces. Any thread may call these, in any state, and none of them collects. */

/* Stores the return addresses of the caller and of its callers, up to capacity. Returns how many. */
size_t gc_mlir_stack_trace(const void **addresses, size_t capacity);

/* Where a call stands. Without -g only the function is known: the file is empty, and the numbers 0. */
typedef struct gc_mlir_place {
  const char *function; /* empty if there is no symbol */
  const char *file;
  uint32_t line;
  uint32_t column;
} gc_mlir_place;

/* Describes the call that returns to `address`. Where functions have been inlined, it has a place in
 * each, the innermost at depth 0. Returns false past the last. The names last until the thread's next call. */
bool gc_mlir_find_place(const void *address, size_t depth, gc_mlir_place *place);

/* Prints the trace to standard error, as a fatal error does. */
void gc_mlir_print_stack_trace(void);

/* The census of the heap. Both functions collect first. */

typedef struct gc_mlir_census_row {
  const gc_mlir_layout *layout;
  const char *name; /* as gc_mlir_layout_name gives it */
  size_t objects;
  size_t bytes;
} gc_mlir_census_row;

/* Stores a row for each layout that has live objects, up to capacity, those with the most bytes first.
 * Returns how many such layouts there are. */
size_t gc_mlir_census(gc_mlir_census_row *rows, size_t capacity);

/* Prints all rows to standard error. */
void gc_mlir_print_census(void);

/* A collector of your own. The bundled one's functions are weak symbols, so yours may take their
 * names: gc_mlir_allocate_slow, gc_mlir_allocate, gc_mlir_collect, gc_mlir_remember, gc_mlir_copy
 * and gc_mlir_poll_slow. */

/* Passes every root through `forward`, and stores the answer; derived pointers follow their bases.
 * `forward` never gets null, a number or a tag. It may get an object twice, and addresses outside
 * its heap, which it must return as they are, like pinned objects. Weak handles count as roots, and
 * so does an object that has a hash or a finalizer. */
void gc_mlir_update_roots(void *(*forward)(void *object, void *data), void *data);

/* Calls `work` while all other threads are stopped, having emptied each thread's buffer. With
 * several threads, do a whole collection in it: gc_mlir_update_roots alone lets them go on.
 * `work` may call no other function of this header. */
void gc_mlir_stop_world(void (*work)(void *data), void *data);

/* Deopt state. */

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

/* What compiled code uses. */

typedef struct gc_mlir_mutator_state {
  char *cursor; /* the bytes from here to limit are free and zero */
  char *limit;
  uint64_t poll; /* not zero: call gc_mlir_poll_slow at the next poll */
  void *thread;  /* the runtime's own */
  void *exception; /* what the landing pad that is being entered gets */
  uint64_t selector;
  void *reserve[2]; /* the runtime's own */
} gc_mlir_mutator_state;

extern __thread gc_mlir_mutator_state gc_mlir_mutator;

/* A statepoint, for any object, such as one that does not fit before limit. It returns that many zero bytes, or
 * throws, or ends the program with status 1. */
void *gc_mlir_allocate_slow(size_t size);

/* A statepoint, for a poll that finds its word set. */
void gc_mlir_poll_slow(void);

/* What llvm.resume calls under gc_mlir_personality. */
__attribute__((noreturn)) void gc_mlir_resume(void *exception);

/* Says, before any code of a module runs, how its strategy tags words. */
void gc_mlir_use_tagging(uint64_t number_bits, uint64_t tag_bits);

/* The slow path of the write barrier, a leaf. */
void gc_mlir_remember_slow(void *object);

/* A statepoint, for an element-atomic memcpy or memmove. */
void gc_mlir_copy(void *to, size_t to_offset, const void *from, size_t from_offset, size_t length);

/* These stand around a native call, in one frame, and the second is never a tail call. The objects
 * in the list are pinned meanwhile. */
void gc_mlir_enter_native(void *const *pins, size_t count);
void gc_mlir_leave_native(void);

/* A leaf, which is called before an object goes into a pin of a stack map. */
void gc_mlir_expect_pins(void);

/* A leaf. It makes roots of `count` words of the calling thread's thread-local variables, `stride`
 * bytes apart, until the thread ends. */
void gc_mlir_add_thread_roots(void *start, size_t count, size_t stride);

#ifdef __cplusplus
}
#endif

#endif
