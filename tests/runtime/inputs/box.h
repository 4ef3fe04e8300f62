/* What box.mlir defines. */

#include <stdio.h>

#include "../../../runtime/include/gc_mlir.h"

extern long *kept;
long sum_across(long first, long second, void (*work)(void));
