//! What happens before `main`, and at exit.

use crate::{
    inspect::{census, trace},
    maps::linked::linked,
    stack::walker,
    support::{
        error::{DETAILS, Fatal},
        lock,
        settings::Settings,
        statistics,
    },
    target::{anchor::with_anchor, overflow, symbols::constructor},
    threads::Thread,
};

/// How many layouts are shown when the heap is full.
const LARGEST_LAYOUTS: usize = 10;

constructor!(start_up);

/// Refuses bad settings and bad stack maps before the program has done anything.
extern "C" fn start_up() {
    overflow::install(trace::to_text);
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
    DETAILS.get_or_init(|| details);
}

fn details(fatal: &Fatal) -> String {
    // SAFETY: the anchor's frame is that of a caller of the closure.
    let mut text = with_anchor(|anchor| unsafe { trace::to_text(anchor) });
    if let Fatal::SemispaceFull { .. } | Fatal::HeapFull(_) = fatal
        && let Some(thread) = Thread::current().filter(|thread| !thread.is_safe())
    {
        text += &census::to_text(&census::take(thread), LARGEST_LAYOUTS);
    }
    text
}

extern "C" fn print_statistics() {
    if let Some(thread) = Thread::current() {
        statistics::count_allocated(-(thread.buffer().get().free() as isize));
    }
    statistics::print(linked().name());
}
