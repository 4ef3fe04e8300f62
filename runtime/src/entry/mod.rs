//! The C entry points. `include/gc_mlir.h` says what each does, and what its caller must ensure.

mod code;
mod exceptions;
mod fibers;
mod handles;
mod heap;
mod inspection;
mod objects;
mod personality;
mod roots;
mod start_up;
mod threads;
