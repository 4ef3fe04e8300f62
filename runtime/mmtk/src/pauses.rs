//! What happens while the world is stopped.
//!
//! A derived pointer needs its base's old and new address at once, and MMTk lends out a tracer only
//! for weak references. So it is given just the pinned roots, and all else is traced from there.

use std::{
    collections::HashSet,
    ffi::c_void,
    mem,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use gc_mlir_heap::contract::{Strength, Tracer};
use mmtk::{
    Mutator,
    scheduler::GCWorker,
    util::{
        ObjectReference, VMMutatorThread, VMThread, VMWorkerThread, alloc::AllocationError,
        heap::GCTriggerPolicy,
    },
    vm::{
        ActivePlan, Collection, GCThreadContext, ObjectTracer, ObjectTracerContext,
        RootsWorkFactory, Scanning, SlotVisitor,
    },
};

use crate::{
    Binding,
    barrier::{self, Log},
    host, instance, lock,
    marking::{self, Edge},
    memory,
    objects::{self, Heap, address_of, set_unlogged, view},
    options, poison,
    sizing::{self, Collected},
    tracing::{self, Proof, Walk},
    workers,
};

/// The number of MMTk's `Pause::InitialMark`, whose type is private.
const INITIAL_MARK: u8 = 2;

/// What the pause that is under way has come to.
struct Progress {
    /// None for the pause that begins a marking.
    kind: Option<Collected>,
    pinned: Vec<ObjectReference>,
    stage: Stage,
    proof: Proof,
}

/// What is due once all that has been found so far is traced.
#[derive(Clone, Copy)]
enum Stage {
    Begin,
    Retrace,
    Check,
    Settle,
}

static PROGRESS: Mutex<Progress> = Mutex::new(Progress {
    kind: None,
    pinned: Vec::new(),
    stage: Stage::Begin,
    proof: Proof::Mark,
});
static FULL_COLLECTIONS: AtomicUsize = AtomicUsize::new(0);

/// How many pauses have found all that was unreachable.
pub fn full_collections() -> usize {
    FULL_COLLECTIONS.load(Relaxed)
}

fn kind() -> Option<Collected> {
    let plan = instance().get_plan();
    let concurrent = plan.concurrent().and_then(|plan| plan.current_pause());
    match plan.generational().is_some_and(|plan| plan.is_current_gc_nursery()) {
        true => Some(Collected::Young),
        false if marking::is_on() => Some(Collected::Snapshot),
        false if concurrent.is_some_and(|pause| pause as u8 == INITIAL_MARK) => None,
        false => Some(Collected::Everything),
    }
}

/// Passes an address through `forward` if it is an object's.
fn forwarded(
    address: usize,
    forward: impl FnOnce(ObjectReference) -> Option<ObjectReference>,
) -> usize {
    Heap::get().object_at(address).map_or(address, |object| forward(object).map_or(0, address_of))
}

/// Replaces each root that is an object with what `forward` makes of it.
fn update_roots<F: FnMut(ObjectReference) -> ObjectReference>(strength: Strength, mut forward: F) {
    unsafe extern "C" fn step<F>(address: usize, forward: *mut c_void) -> usize
    where
        F: FnMut(ObjectReference) -> ObjectReference,
    {
        // SAFETY: this is the closure below, which nothing else uses meanwhile.
        forwarded(address, |object| Some(unsafe { &mut *forward.cast::<F>() }(object)))
    }
    // SAFETY: the world is stopped, and `step` gets the data that it expects.
    unsafe { (host().update_roots)(strength, step::<F>, (&raw mut forward).cast()) };
}

fn roots(strengths: &[Strength]) -> Vec<ObjectReference> {
    let mut all = Vec::new();
    for &strength in strengths {
        update_roots(strength, |object| *all.push_mut(object));
    }
    all
}

/// Starts the trace of a pause in which objects may move.
fn begin_moving(walk: &mut Walk<impl ObjectTracer>, kind: Collected, pinned: &[ObjectReference]) {
    let written = barrier::written();
    if kind == Collected::Young {
        // An old large object without its bit would be taken for a young one.
        written.iter().copied().for_each(set_unlogged);
        written.iter().for_each(|&object| _ = walk.scan(object));
    }
    pinned.iter().for_each(|&object| _ = walk.scan(object));
    update_roots(Strength::Strong, |object| walk.trace(object));
}

/// A weak reference may have given the program an object that the marker could not reach, with no
/// barrier. That can only lie in a root, a written object or a new one, so those are traced again.
fn retrace(walk: &mut Walk<impl ObjectTracer>, mut written: Vec<ObjectReference>) {
    walk.proof = Proof::Scan;
    written.retain(|&object| walk.heap.is_marked(object));
    for object in written.into_iter().chain(roots(&[Strength::Pinned, Strength::Strong])) {
        walk.trace(object);
    }
}

/// A marking moves and poisons nothing, so under stress this is what shows a missing barrier.
fn check_marks(heap: Heap) {
    let (mut open, mut seen) = (roots(&[Strength::Pinned, Strength::Strong]), HashSet::new());
    while let Some(object) = open.pop() {
        assert!(
            heap.is_marked(object),
            "the marker has missed the object at {object}; call gc_mlir_remember before any write \
             over a reference"
        );
        if seen.insert(object) {
            heap.for_each_child(view(object), |child| open.push(child));
        }
    }
}

/// Has the runtime settle what is weak, and says whether there is more to trace.
fn settle<T: ObjectTracer>(walk: &mut Walk<T>, everything: bool) -> bool {
    unsafe extern "C" fn survivor<T: ObjectTracer>(address: usize, walk: *mut c_void) -> usize {
        // SAFETY: this is the walk below, which nothing else uses meanwhile.
        let walk = unsafe { &*walk.cast::<Walk<T>>() };
        forwarded(address, |object| walk.proof.survivor(walk.heap, object))
    }
    unsafe extern "C" fn trace<T: ObjectTracer>(address: usize, walk: *mut c_void) -> usize {
        // SAFETY: as above.
        forwarded(address, |object| Some(unsafe { &mut *walk.cast::<Walk<T>>() }.trace(object)))
    }
    let data = std::ptr::from_mut(walk).cast();
    let tracer = Tracer { survivor: survivor::<T>, trace: trace::<T>, data, everything };
    // SAFETY: the world is stopped, and both functions get the data that they expect.
    unsafe { (host().settle)(&tracer) }
}

impl Progress {
    /// Does what is due, and says whether more will be.
    fn step(&mut self, walk: &mut Walk<impl ObjectTracer>) -> bool {
        let kind = self.kind.expect("a marking begins without weak references");
        self.stage = match self.stage {
            Stage::Begin if kind == Collected::Snapshot => {
                marking::end().into_iter().for_each(|object| _ = walk.trace(object));
                Stage::Retrace
            }
            Stage::Begin => {
                begin_moving(walk, kind, &self.pinned);
                Stage::Settle
            }
            Stage::Retrace => {
                let written = barrier::written();
                objects::HAS_WEAK.load(Relaxed).then(|| retrace(walk, written));
                Stage::Check
            }
            Stage::Check => {
                options().stress.then(|| check_marks(walk.heap));
                Stage::Settle
            }
            Stage::Settle if settle(walk, kind != Collected::Young) => Stage::Settle,
            Stage::Settle => {
                memory::sweep_large(|object| walk.proof.holds(walk.heap, object));
                poison::fill_dead(walk.heap);
                return false;
            }
        };
        self.proof = walk.proof;
        true
    }
}

impl Scanning<Binding> for Binding {
    #[inline(always)]
    fn scan_object<V: SlotVisitor<Edge>>(_: VMWorkerThread, object: ObjectReference, to: &mut V) {
        if marking::is_on() {
            marking::scan(object, to);
        }
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, mut factory: impl RootsWorkFactory<Edge>) {
        let Progress { kind, pinned, .. } = &mut *lock(&PROGRESS);
        *pinned = roots(&[Strength::Pinned]);
        if kind.is_none() {
            objects::HAS_WEAK.store(!roots(&[Strength::Weak]).is_empty(), Relaxed);
            marking::begin([roots(&[Strength::Strong]), pinned.clone()].concat(), factory);
        } else if !pinned.is_empty() {
            factory.create_process_pinning_roots_work(pinned.clone());
        }
    }

    fn process_weak_refs(
        worker: &mut GCWorker<Binding>,
        context: impl ObjectTracerContext<Binding>,
    ) -> bool {
        let mut progress = lock(&PROGRESS);
        let rest = context.with_tracer(worker, |tracer| {
            let mut walk = Walk::new(tracer, progress.proof);
            // A small trace ends here, and wakes no other worker.
            while walk.frontier.is_empty() && progress.step(&mut walk) {
                walk.advance();
            }
            walk.end()
        });
        let goes_on = !rest.is_empty();
        rest.schedule(&context, progress.proof);
        goes_on
    }

    /// The runtime enumerates all stacks together, with the other roots.
    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        _: &'static mut Mutator<Binding>,
        _: impl RootsWorkFactory<Edge>,
    ) {
    }

    fn notify_initial_thread_scan_complete(_: bool, _: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }

    fn prepare_for_roots_re_scanning() {}
}

impl Collection<Binding> for Binding {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Binding>)>(_: VMWorkerThread, visit: F) {
        objects::set_tagging((host().stop_world)());
        let proof = if kind() == Some(Collected::Young) { Proof::Age } else { Proof::Mark };
        *lock(&PROGRESS) =
            Progress { kind: kind(), pinned: Vec::new(), stage: Stage::Begin, proof };
        sizing::before_pause();
        Self::mutators().for_each(visit);
    }

    fn resume_mutators(_: VMWorkerThread) {
        let Progress { kind, pinned, .. } = &mut *lock(&PROGRESS);
        // Whoever has pinned an object may write it through a plain pointer, with no barrier.
        let log = Log::new();
        mem::take(pinned).into_iter().for_each(|object| log.add(object));
        let copied = tracing::take_copied();
        if let Some(kind) = *kind {
            FULL_COLLECTIONS.fetch_add((kind == Collected::Everything).into(), Relaxed);
            sizing::after_collection(kind, tracing::take_scanned(), copied);
        }
        (host().resume_world)(copied);
    }

    /// `requests` waits, once it has let go of its lock.
    fn block_for_gc(_: VMMutatorThread) {}

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Binding>) {
        workers::spawn(worker);
    }

    fn out_of_memory(_: VMThread, _: AllocationError) {
        (host().out_of_memory)();
    }

    fn create_gc_trigger() -> Box<dyn GCTriggerPolicy<Binding>> {
        Box::new(sizing::Trigger)
    }
}
