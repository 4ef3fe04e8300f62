//! What happens before `main`, and at exit.

use crate::{
    maps::linked::linked,
    stack::walker,
    support::{error::Fatal, lock, settings::Settings, statistics},
    target::symbols::constructor,
    threads::Thread,
};

constructor!(start_up);

/// Refuses bad settings and bad stack maps before the program has done anything.
extern "C" fn start_up() {
    crate::target::overflow::install();
    if Settings::get().statistics {
        // SAFETY: the handler is a plain function, which may run at any time.
        unsafe { libc::atexit(print_statistics) };
    }
    let checked = lock(walker()).program.check();
    match checked {
        // That matters only to a program that collects, and is reported then.
        Ok(()) | Err(Fatal::UnreadableImage(_)) => {}
        Err(fatal) => fatal.exit(),
    }
}

extern "C" fn print_statistics() {
    if let Some(thread) = Thread::current() {
        statistics::count_allocated(-(thread.buffer().get().free() as isize));
    }
    statistics::print(linked().name());
}
