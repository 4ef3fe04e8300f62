#include <pthread.h>
#include <stdio.h>

#include "../../../runtime/include/gc_mlir.h"

struct cell { void *header; long value; struct cell *next; };
struct array { void *header; size_t length; struct cell *elements[]; };

static const _Alignas(8) uint32_t cell_layout[] = {1, 24, 0, 0, 1, 16};
static const _Alignas(8) uint32_t array_layout[] = {1, 16, 8, 1, 0};

static struct cell *cell(long value) {
  struct cell *new = gc_mlir_allocate((const gc_mlir_layout *)cell_layout, 0);
  new->value = value;
  return new;
}

static struct cell *get(gc_mlir_handle *handle) { return gc_mlir_get(handle); }

static void link_to_new(gc_mlir_handle *handle, long value) {
  struct cell *next = cell(value);
  gc_mlir_remember(get(handle));
  get(handle)->next = next;
}

/* Allocates enough for any collector to collect its young objects, and to reuse their memory. */
static void churn(void) {
  for (int i = 0; i < 200; i++) {
    gc_mlir_allocate((const gc_mlir_layout *)array_layout, 100000);
    cell(-1);
  }
}

static void pins(void) {
  struct cell *address = cell(2);
  gc_mlir_handle *pin = gc_mlir_pin(address), *again = gc_mlir_pin(address);
  gc_mlir_handle *held = gc_mlir_hold(address);
  link_to_new(pin, 3);
  churn();
  gc_mlir_release(again);
  gc_mlir_collect();
  printf("pinned: %ld, %s, its child %ld\n", address->value,
         get(held) == address ? "in place" : "moved", address->next->value);
  gc_mlir_release(pin);
  gc_mlir_collect();
  churn();
  printf("unpinned: %ld, its child %ld\n", get(held)->value, get(held)->next->value);
}

static void weak_references(void) {
  gc_mlir_handle *held = gc_mlir_hold(cell(4)), *weak = gc_mlir_weak(get(held));
  churn();
  gc_mlir_collect();
  churn();
  printf("weak while held: %s\n", get(weak) == get(held) ? "same" : "different");
  gc_mlir_release(held);
  gc_mlir_collect();
  printf("weak when dropped: %s\n", get(weak) ? "alive" : "null");

  gc_mlir_set(weak, gc_mlir_allocate((const gc_mlir_layout *)array_layout, 9000));
  gc_mlir_handle *small = gc_mlir_weak(cell(0));
  churn();
  printf("weak to young objects: %s\n", get(weak) || get(small) ? "alive" : "null");
}

static void other_words(void) {
  static struct cell constant;
  gc_mlir_handle *holder = gc_mlir_hold(cell(0)), *other = gc_mlir_hold(cell(0));
  /* This integer looks like an address in the heap. */
  void *odd = (char *)get(holder) + 1;
  gc_mlir_handle *root = gc_mlir_hold(odd), *weak = gc_mlir_weak(&constant);
  get(holder)->next = odd;
  get(other)->next = &constant;
  gc_mlir_remember(&constant);
  gc_mlir_collect();
  bool kept = get(root) == odd && get(holder)->next == odd && get(weak) == &constant &&
              get(other)->next == &constant;
  printf("odd and foreign words: %s\n", kept ? "kept" : "changed");
}

static void old_to_young(void) {
  gc_mlir_handle *old = gc_mlir_hold(cell(0));
  gc_mlir_handle *large = gc_mlir_hold(gc_mlir_allocate((const gc_mlir_layout *)array_layout, 9000));
  gc_mlir_collect();
  link_to_new(old, 5);
  struct cell *young = cell(6);
  struct array *array = gc_mlir_get(large);
  gc_mlir_remember(array);
  array->elements[8999] = young;
  churn();
  array = gc_mlir_get(large);
  printf("young in old: %ld, in a large array: %ld\n", get(old)->next->value,
         array->elements[8999]->value);
  gc_mlir_release(large);
}

static void many(void) {
  gc_mlir_handle *handles[2000];
  long sum = 0;
  for (int i = 0; i < 2000; i++)
    handles[i] = gc_mlir_hold(cell(i / 2));
  for (int i = 0; i < 2000; i += 2)
    gc_mlir_release(handles[i]);
  gc_mlir_collect();
  for (int i = 1; i < 2000; i += 2) {
    sum += get(handles[i])->value;
    gc_mlir_release(handles[i]);
  }
  printf("many: %ld\n", sum);
}

/* Each of these is pinned between other collections, and so in other memory. */
static void many_pins(void) {
  struct cell *cells[50];
  gc_mlir_handle *pins[50];
  for (int i = 0; i < 50; i++) {
    pins[i] = gc_mlir_pin(cells[i] = cell(i));
    gc_mlir_remember(cells[i]);
    cells[i]->next = i ? cells[i - 1] : 0;
    gc_mlir_collect();
  }
  for (int i = 0; i < 49; i++) {
    gc_mlir_release(pins[i * 11 % 49]);
    gc_mlir_collect();
  }
  long sum = 0;
  for (struct cell *at = cells[49]; at; at = at->next)
    sum += at->value;
  printf("many pins: %ld\n", sum);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *lock(void *unused) {
  pthread_mutex_lock(&mutex);
  return unused;
}

static void *blocked(void *argument) {
  gc_mlir_handle *held = gc_mlir_hold(argument);
  gc_mlir_call_native(lock, 0);
  return cell(get(held)->value + 1);
}

int main(void) {
  struct cell *address = cell(1);
  gc_mlir_handle *held = gc_mlir_hold(address);
  churn();
  gc_mlir_collect();
  printf("held: %ld\n", get(held)->value);
  pins();
  weak_references();
  other_words();
  old_to_young();
  many();
  many_pins();

  lock(0);
  gc_mlir_thread *thread = gc_mlir_spawn(blocked, cell(7));
  churn();
  pthread_mutex_unlock(&mutex);
  printf("after a blocked thread: %ld\n", ((struct cell *)gc_mlir_join(thread))->value);
}
