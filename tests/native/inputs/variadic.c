#include <stdarg.h>

void gc_mlir_collect(void);

/* Adds up `count` pairs of a long and a double, after moving every object. */
double sum_pairs(int count, ...) {
  gc_mlir_collect();
  va_list arguments;
  va_start(arguments, count);
  double sum = 0;
  while (count--) {
    sum += va_arg(arguments, long);
    sum += va_arg(arguments, double);
  }
  va_end(arguments);
  return sum;
}
