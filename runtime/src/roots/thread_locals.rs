//! Thread-local variables that hold references, and those of code that is compiled at run time, for
//! which the C library has no room. Both last until their thread ends, whether or not it is attached.

use std::{
    cell::Cell,
    ffi::c_void,
    ops::Range,
    ptr,
    sync::{
        LazyLock, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use hashbrown::HashMap;

use crate::{maps::Run, support::lock};

/// What each thread's copy of some variables starts as. It is libgcc's `__emutls_object`.
#[repr(C)]
pub struct Template {
    size: usize,
    alignment: usize,
    /// It is 0 until a copy is made. No two templates get the same, even at one address.
    number: AtomicUsize,
    /// The address of `size` bytes, or 0 for zeros.
    contents: usize,
}

impl Template {
    #[allow(clippy::declare_interior_mutable_const, reason = "it starts a static")]
    pub const NONE: Self = Self { size: 0, alignment: 1, number: AtomicUsize::new(0), contents: 0 };
}

struct Copy {
    template: usize,
    /// They lie in the memory, aligned.
    addresses: Range<usize>,
    _memory: Vec<u8>,
}

/// What one thread has.
#[derive(Default)]
struct Own {
    runs: Vec<Run>,
    /// By the numbers of their templates.
    copies: HashMap<usize, Copy>,
}

static THREADS: LazyLock<Mutex<HashMap<libc::pthread_t, Own>>> = LazyLock::new(Mutex::default);

thread_local! {
    /// The numbers and the addresses of the latest copies, which spare a thread the lock.
    static LATEST: [Cell<[usize; 2]>; 4] = const { [const { Cell::new([0; 2]) }; _] };
}

/// Its destructor runs while the thread still has its variables, and never for the main thread.
static AT_THREAD_EXIT: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    extern "C" fn forget(thread: *mut c_void) {
        LATEST.with(|latest| latest.iter().for_each(|entry| _ = entry.take()));
        lock(&THREADS).remove(&(thread.addr() as libc::pthread_t));
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and the destructor only compares its argument.
    assert_eq!(unsafe { libc::pthread_key_create(&raw mut key, Some(forget)) }, 0);
    key
});

fn with_own<T>(work: impl FnOnce(&mut Own) -> T) -> T {
    // SAFETY: the first call has no preconditions, and the key exists.
    let thread = unsafe {
        let thread = libc::pthread_self();
        libc::pthread_setspecific(*AT_THREAD_EXIT, thread as *const c_void);
        thread
    };
    work(lock(&THREADS).entry(thread).or_default())
}

/// Makes roots of some of the calling thread's own variables.
pub fn add(run: Run) {
    with_own(|own| own.runs.push(run));
}

/// Gives `visit` the address of each root. No thread can end meanwhile.
pub fn for_each(visit: impl FnMut(*mut usize)) {
    lock(&THREADS).values().flat_map(|own| &own.runs).flat_map(|run| run.slots()).for_each(visit);
}

/// The address of the calling thread's copy of a template.
pub fn own_copy(template: &Template) -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    if template.number.load(Relaxed) == 0 {
        _ = template.number.compare_exchange(0, COUNT.fetch_add(1, Relaxed), Relaxed, Relaxed);
    }
    let number = template.number.load(Relaxed);
    LATEST.with(|latest| {
        let entry = &latest[number % latest.len()];
        if entry.get()[0] != number {
            let copy = |own: &mut Own| {
                own.copies.entry(number).or_insert_with(|| Copy::of(template)).addresses.start
            };
            entry.set([number, with_own(copy)]);
        }
        entry.get()[1]
    })
}

/// Frees all copies of the templates at some addresses, with the roots in them.
pub fn free(is_gone: impl Fn(usize) -> bool) {
    for Own { runs, copies } in lock(&THREADS).values_mut() {
        for (_, copy) in copies.extract_if(|_, copy| is_gone(copy.template)) {
            runs.retain(|run| !copy.addresses.contains(&run.start));
        }
    }
}

impl Copy {
    fn of(template: &Template) -> Self {
        let mut memory = vec![0; template.size + template.alignment];
        let start = (memory.as_mut_ptr() as usize).next_multiple_of(template.alignment.max(1));
        if template.contents != 0 {
            // SAFETY: the template has that many bytes, and so has the memory from there on.
            unsafe { (start as *mut u8).copy_from(template.contents as _, template.size) };
        }
        let addresses = start..start + template.size;
        Self { template: ptr::from_ref(template).addr(), addresses, _memory: memory }
    }
}
