/* An element-atomic copy that collects after each element, as LLVM's contract allows. It keeps its
 * objects in roots meanwhile. */
#include <stddef.h>

void gc_mlir_collect(void);
static char *volatile roots[2] __attribute__((section("gc_mlir_roots"), used));

void __llvm_memcpy_element_unordered_atomic_safepoint_8(char *to, size_t to_offset, char *from,
                                                        size_t from_offset, unsigned length) {
  roots[0] = to;
  roots[1] = from;
  for (size_t done = 0; done < length; done += 8) {
    *(long *)(roots[0] + to_offset + done) = *(long *)(roots[1] + from_offset + done);
    gc_mlir_collect();
  }
}
