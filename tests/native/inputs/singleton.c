#include <gc_mlir.h>

static gc_mlir_handle *held;

void set_singleton(void *object) { held = gc_mlir_hold(object); }

void *singleton(void) { return gc_mlir_get(held); }
void *or_singleton(void *object) { return object ? object : singleton(); }
