//! The C entry points. `include/gc_mlir.h` says what each does, and what its caller must ensure.

mod handles;
mod heap;
mod roots;
mod threads;

use crate::{error::Fatal, lock, roots::program, settings::Settings, statistics};

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = start_up;

/// Refuses bad settings and bad stack maps before the program has done anything.
extern "C" fn start_up() {
    if Settings::get().statistics {
        // SAFETY: the handler is a plain function, which may run at any time.
        unsafe { libc::atexit(statistics::print) };
    }
    let checked = lock(program()).check();
    match checked {
        // That matters only to a program that collects, and is reported then.
        Ok(()) | Err(Fatal::UnreadableImage { .. }) => {}
        Err(fatal) => fatal.exit(),
    }
}
