#include <gc_mlir.h>
#include <stdarg.h>

__attribute__((ms_abi)) long windows_sum(long count, ...) {
  __builtin_ms_va_list list;
  double sum = 0;
  gc_mlir_collect();
  __builtin_ms_va_start(list, count);
  while (count--)
    sum += va_arg(list, double);
  __builtin_ms_va_end(list);
  return sum;
}

long plain_sum(long count, ...) {
  va_list list;
  double sum = 0;
  gc_mlir_collect();
  va_start(list, count);
  while (count--)
    sum += va_arg(list, double);
  va_end(list);
  return sum;
}

long *counted(void *arena, void *kind, long size) {
  static long memory[2];
  memory[0] = size;
  return memory;
}

void check_alignment(void) {
  volatile unsigned long frame = (unsigned long)__builtin_frame_address(0);
  if (frame % 16)
    __builtin_trap();
}
