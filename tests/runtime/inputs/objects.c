/* Weak references, fibers and recovery at their edges. The argument names a case. */

#include <assert.h>
#include <gc_mlir.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

typedef struct { void *header, *next; long number; } node;
typedef struct { void *header, *key, *value, *next; } entry;
typedef struct { void *header; size_t length; node *elements[]; } array;
typedef void *work(void *);

const gc_mlir_layout *node_layout(void), *entry_layout(void), *weak_array_layout(void);
int is_any(void *);
work hoard, recurse, leap;
void *finally(work *, void *), *try(work *, void *), *hold(void (*)(void), void *);
extern void *error[];

static node *new_node(long number) {
  node *object = gc_mlir_allocate(node_layout(), 0);
  object->number = number;
  return object;
}

/* Each value is the key of the next entry, and the list has them in the worst order. */
static void chain(void) {
  enum { LINKS = 200000 };
  gc_mlir_handle *first = gc_mlir_hold(new_node(0)), *key = gc_mlir_hold(gc_mlir_get(first));
  gc_mlir_handle *list = gc_mlir_hold(NULL), *value = gc_mlir_hold(NULL);
  for (long link = 1; link <= LINKS; link++) {
    gc_mlir_set(value, new_node(link));
    entry *new = gc_mlir_allocate(entry_layout(), 0);
    *new = (entry){new->header, gc_mlir_get(key), gc_mlir_get(value), gc_mlir_get(list)};
    gc_mlir_set(list, new);
    gc_mlir_set(key, new->value);
  }
  gc_mlir_release(key);
  gc_mlir_release(value);
  gc_mlir_collect();
  long link = LINKS;
  for (entry *it = gc_mlir_get(list); it; it = it->next, link--)
    assert(((node *)it->value)->number == link && ((node *)it->key)->number == link - 1);
  gc_mlir_release(first);
  gc_mlir_collect();
  for (entry *it = gc_mlir_get(list); it; it = it->next) assert(!it->key && !it->value);
}

/* An old array of weak references is given young objects. */
static void weak_elements(void) {
  gc_mlir_handle *holder = gc_mlir_hold(gc_mlir_allocate(weak_array_layout(), 2));
  gc_mlir_collect();
  gc_mlir_handle *kept = gc_mlir_hold(new_node(7));
  node *lost = new_node(8);
  array *both = gc_mlir_get(holder);
  gc_mlir_remember(both);
  both->elements[0] = gc_mlir_get(kept);
  both->elements[1] = lost;
  while (((array *)gc_mlir_get(holder))->elements[1]) new_node(0);
  both = gc_mlir_get(holder);
  assert(both->elements[0] == gc_mlir_get(kept) && both->elements[0]->number == 7);
}

static void *await_one(void *unused) { return gc_mlir_take_finalized(1); }

/* An object comes back with its hash and what it refers to, but not in a weak handle. */
static void revival(void) {
  gc_mlir_thread *waiter = gc_mlir_spawn(await_one, NULL);
  gc_mlir_handle *inner = gc_mlir_hold(new_node(2));
  node *outer = new_node(1);
  outer->next = gc_mlir_get(inner);
  gc_mlir_release(inner);
  uint64_t hash = gc_mlir_hash(outer);
  assert(hash != gc_mlir_hash(outer->next));
  gc_mlir_finalize(outer, NULL);
  gc_mlir_handle *weak = gc_mlir_weak(outer);
  gc_mlir_collect();
  outer = gc_mlir_join(waiter);
  assert(gc_mlir_hash(outer) == hash && ((node *)outer->next)->number == 2 && !gc_mlir_get(weak));
  gc_mlir_collect();
  assert(!gc_mlir_take_finalized(0));
}

/* A descriptor of version 1 has no name, and extends nothing. */
static void old_layout(void) {
  static const _Alignas(8) uint32_t layout[] = {1, 8, 0, 0, 0};
  void *object = gc_mlir_allocate((const gc_mlir_layout *)layout, 0);
  assert(!is_any(object) && !*gc_mlir_layout_name(object));
  assert(is_any(error) && !strcmp(gc_mlir_layout_name(error), "Error"));
}

static int cleanups;
void clean_up(node *object) {
  cleanups += object->number;
  gc_mlir_collect();
}
static void clean_up_in_c(int *unused) { cleanups += 100; }
static void *throw(void *object) { gc_mlir_throw(object); }
static void *inner(void *object) { return finally(throw, object); }
static void *outer(void *object) { return finally(inner, object); }
static void *through_c(void *object) {
  __attribute__((cleanup(clean_up_in_c))) int guard = 0;
  return outer(object);
}
static void *around_c(void *object) { return finally(through_c, object); }

/* Cleanups collect, with and without a frame of another personality among them. */
static void unwinding(void) {
  assert(((node *)try(outer, new_node(1)))->number == 1 && cleanups == 2);
  assert(((node *)try(around_c, new_node(10)))->number == 10 && cleanups == 132);
}

void *recurse_in_c(void *object) {
  char text[32];
  snprintf(text, sizeof text, "%p", object);
  return text[0] ? recurse(object) : NULL;
}

static void full_heap(void) {
  gc_mlir_throw_when_exhausted(error, NULL);
  for (int round = 0; round < 3; round++) assert(try(hoard, NULL) == error && new_node(0));
  puts("before");
  hoard(NULL);
}

static void *overflow(void *unused) {
  assert(gc_mlir_take_finalized(1));
  for (int round = 0; round < 3; round++) assert(try(recurse, NULL) == error);
  return NULL;
}

/* The other thread is there before it is asked to keep a reserve. */
static void full_stack(void) {
  gc_mlir_thread *other = gc_mlir_spawn(overflow, NULL);
  gc_mlir_finalize(new_node(0), NULL);
  gc_mlir_throw_when_exhausted(NULL, error);
  gc_mlir_collect();
  gc_mlir_join(other);
  puts("before");
  recurse(NULL);
}

static void fiber_overflow(void) {
  puts("before");
  gc_mlir_switch(gc_mlir_new_fiber(recurse, 0), NULL);
}

void fill(char *frame) { *frame = 1; }

/* Other stacks lie where the frame would end. */
static void large_frame(void) {
  gc_mlir_fiber *fibers[9];
  for (int at = 0; at < 9; at++) fibers[at] = gc_mlir_new_fiber(leap, 0);
  gc_mlir_switch(fibers[4], NULL);
}

static gc_mlir_fiber *home, *away;
static void leave(void) { gc_mlir_switch(home, NULL); }
static void *suspend(void *object) { return hold(leave, object); }
static void *steal(void *unused) { return gc_mlir_switch(away, NULL); }

/* A fiber's frames are roots until it is dropped. */
static void dropping(void) {
  home = gc_mlir_current_fiber();
  away = gc_mlir_new_fiber(suspend, 0);
  gc_mlir_handle *weak = gc_mlir_weak(new_node(5));
  gc_mlir_switch(away, gc_mlir_get(weak));
  gc_mlir_collect();
  assert(((node *)gc_mlir_get(weak))->number == 5);
  gc_mlir_drop_fiber(away);
  gc_mlir_collect();
  assert(!gc_mlir_get(weak));
}

static void ended(void) {
  away = gc_mlir_new_fiber(suspend, 0);
  for (home = gc_mlir_current_fiber();;) gc_mlir_switch(away, NULL);
}

static void stolen(void) {
  home = gc_mlir_current_fiber();
  gc_mlir_switch(away = gc_mlir_new_fiber(suspend, 0), NULL);
  gc_mlir_join(gc_mlir_spawn(steal, NULL));
}

static void *drop_self(void *unused) { gc_mlir_drop_fiber(away); return NULL; }
static void running(void) { gc_mlir_switch(away = gc_mlir_new_fiber(drop_self, 0), NULL); }

static ucontext_t here, there;
static void come_back(void) { swapcontext(&there, &here); }
static void native_body(void) { come_back(); puts("native"); }
static void managed_body(void) { hold(come_back, error); }

static void collect_beside(void (*body)(void)) {
  static _Alignas(16) char stack[1 << 18];
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  there.uc_link = &here;
  makecontext(&there, body, 0);
  swapcontext(&here, &there);
  gc_mlir_collect();
  swapcontext(&here, &there);
}

static void contexts(void) {
  new_node(0);
  collect_beside(native_body);
  collect_beside(managed_body);
}

static void two_taggings(void) {
  gc_mlir_use_tagging(1, 6);
  gc_mlir_use_tagging(3, 0);
}

int main(int count, char **arguments) {
#define CASE(name) if (!strcmp(arguments[1], #name)) return name(), 0
  CASE(chain); CASE(weak_elements); CASE(revival); CASE(old_layout); CASE(unwinding);
  CASE(full_heap); CASE(full_stack); CASE(fiber_overflow); CASE(large_frame);
  CASE(dropping); CASE(ended); CASE(stolen); CASE(running); CASE(contexts); CASE(two_taggings);
  return 2;
}
