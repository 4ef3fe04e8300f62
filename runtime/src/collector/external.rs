//! Drives a collector that is a library of its own, as MMTk's is.

use std::{
    ffi::c_void,
    ops::Range,
    sync::{
        Mutex, Once,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use gc_mlir_heap::{
    Object, Tagging,
    contract::{self, Allocator, Buffer, Forward, Host, Options, Strength},
};

use super::interface::Collector;
use crate::{
    maps::linked::{Kind, linked},
    roots::Pause,
    support::{caller::without_cancellation, error::Fatal, lock, settings::Settings},
    threads::{Thread, WORLD},
    weak::{Settlement, Tracer},
};

pub struct External {
    library: &'static contract::Collector,
    started: Once,
}

impl External {
    pub fn new(library: &'static contract::Collector) -> Self {
        Self { library, started: Once::new() }
    }

    fn start(&self) {
        let settings = Settings::get();
        let (heap_limit, workers) = (settings.heap_limit(), settings.workers());
        let (stress, is_concurrent) = (settings.stress, linked() == Kind::MmtkConcurrent);
        (self.library.start)(&HOST, Options { heap_limit, workers, stress, is_concurrent });
    }

    fn allocator(&self, thread: Thread) -> Allocator {
        if thread.allocator().get().is_null() {
            self.started.call_once(|| without_cancellation(|| self.start()));
            // SAFETY: the library takes back its own allocator, and this is the thread's only one.
            unsafe { thread.own_allocator((self.library.attach)(), self.library.detach) };
        }
        thread.allocator().get()
    }
}

impl Collector for External {
    fn allocate(&self, thread: Thread, size: usize) -> Result<usize, Fatal> {
        let stress = Settings::get().stress;
        if stress {
            self.stress(thread);
        }
        let mut buffer = thread.replace_buffer(Default::default());
        // SAFETY: the running thread passes its own allocator, and the buffer that came from that.
        let object = unsafe { (self.library.allocate)(self.allocator(thread), size, &mut buffer) };
        // Without a buffer, the next allocation comes back here.
        if !stress {
            thread.replace_buffer(buffer);
        }
        if object == 0 { Err(heap_full()) } else { Ok(object) }
    }

    fn collect(&self, thread: Thread) {
        // SAFETY: the running thread passes its own allocator.
        unsafe { (self.library.collect)(self.allocator(thread)) };
    }

    fn stress(&self, thread: Thread) {
        // SAFETY: the running thread passes its own allocator.
        unsafe { (self.library.stress)(self.allocator(thread)) };
        thread.stop_if_asked();
    }

    fn extents(&self) -> Vec<Range<usize>> {
        let Buffer { cursor, limit } = (self.library.extent)();
        Vec::from_iter(Some(cursor..limit))
    }

    fn remember(&self, thread: Thread, object: usize) {
        // SAFETY: the running thread passes its own allocator.
        unsafe { (self.library.remember)(self.allocator(thread), object) };
    }
}

static HOST: Host = Host {
    stop_world,
    resume_world,
    await_collection,
    update_roots,
    root_work,
    note_weak,
    settle,
    out_of_memory,
    bad_object,
};

/// The collector's threads begin it, use it and end it, each perhaps a different one.
static PAUSE: Mutex<Option<Pause>> = Mutex::new(None);

/// When the first thread began to wait for the pause that is coming. The pause counts from there.
static AWAITED_SINCE: Mutex<Option<Instant>> = Mutex::new(None);
static ROOT_WORK: AtomicUsize = AtomicUsize::new(0);

/// The weak objects that workers have met, and that the settlement has not been told of.
static NOTED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static SETTLEMENT: Mutex<Option<Settlement>> = Mutex::new(None);

extern "C" fn stop_world() -> Tagging {
    let pause = Pause::begin();
    *lock(&SETTLEMENT) = Some(Settlement::new(&pause));
    lock(&PAUSE).insert(pause).tagging
}

extern "C" fn resume_world(copied: usize) {
    let mut pause = lock(&PAUSE).take().expect("the world is stopped");
    lock(&AWAITED_SINCE).take().inspect(|&since| pause.count_from(since));
    pause.end(Some(copied));
}

extern "C" fn await_collection() {
    lock(&AWAITED_SINCE).get_or_insert_with(Instant::now);
    let stops = WORLD.stops();
    let thread = Thread::current().expect("it has an allocator");
    thread.while_safe(|| WORLD.await_stop_after(stops));
}

unsafe extern "C" fn update_roots(strength: Strength, forward: Forward, data: *mut c_void) {
    // SAFETY: the collector gave the function together with its data.
    let forward = &mut |object| unsafe { forward(object, data) };
    let pause = lock(&PAUSE);
    let pause = pause.as_ref().expect("the world is stopped");
    pause.update_roots(strength, forward);
    if strength == Strength::Strong {
        ROOT_WORK.store(pause.work(), Relaxed);
    }
}

extern "C" fn root_work() -> usize {
    ROOT_WORK.load(Relaxed)
}

unsafe extern "C" fn note_weak(object: usize) {
    lock(&NOTED).push(object);
}

/// The functions of a library's tracer, which accept its data.
struct Foreign<'a>(&'a contract::Tracer);

impl Tracer for Foreign<'_> {
    fn survivor(&mut self, object: usize) -> usize {
        // SAFETY: the collector gave the function together with its data.
        unsafe { (self.0.survivor)(object, self.0.data) }
    }

    fn trace(&mut self, object: usize) -> usize {
        // SAFETY: as above.
        unsafe { (self.0.trace)(object, self.0.data) }
    }
}

unsafe extern "C" fn settle(tracer: &contract::Tracer) -> bool {
    let (pause, mut settlement) = (lock(&PAUSE), lock(&SETTLEMENT));
    let (pause, settlement) =
        pause.as_ref().zip(settlement.as_mut()).expect("the world is stopped");
    for object in std::mem::take(&mut *lock(&NOTED)) {
        // SAFETY: the collector has scanned it there, so it is whole and has a plain header.
        settlement.note(unsafe { Object::copied(object) });
    }
    settlement.advance(pause, &mut Foreign(tracer), tracer.everything)
}

fn heap_full() -> Fatal {
    Fatal::HeapFull(Settings::get().heap_limit())
}

extern "C" fn out_of_memory() -> ! {
    heap_full().exit()
}

extern "C" fn bad_object(address: usize) -> ! {
    Fatal::BadObject(address).exit()
}
