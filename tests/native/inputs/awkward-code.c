#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#include "../../../runtime/include/gc_mlir.h"

long from_raw_memory(void), masked(void *), even_turn(void *, long, void *), assembly(void *);
long constant_in_a_handler(void *, bool);
int counts_of_vector_registers(void);
void last_call(void);

void *raw_box(long value) {
  static const gc_mlir_layout layout = {.version = 1, .fixed_size = 16};
  long *box = gc_mlir_allocate(&layout, 0);
  box[1] = value;
  return box;
}

__asm__(".globl vector_registers\n"
        "vector_registers: movzbl %al, %eax\n"
        "  ret");

void give_up(void) {
  gc_mlir_collect();
  /* The search looks at the byte before the address that it is given. */
  void *function = _Unwind_FindEnclosingFunction((char *)__builtin_return_address(0) + 1);
  printf("last call inside its function %d\n", function == (void *)last_call);
  exit(0);
}

int main(void) {
  printf("from raw memory %ld\n", from_raw_memory());
  printf("masked %ld\n", masked(raw_box(12)));
  printf("tail calls %ld\n", even_turn(raw_box(13), 100, NULL));
  printf("assembly %ld\n", assembly(raw_box(14)));
  printf("constant in a handler %ld\n", constant_in_a_handler(raw_box(15), true));
  printf("vector registers %d\n", counts_of_vector_registers());
  last_call();
}
