//! Roots, weak references and the fields of objects.
//!
//! MMTk updates slots when it gets to them, but a derived pointer needs its base's old and new
//! address at once. So MMTk is given copies of the bases. When it has traced everything, the roots
//! are enumerated again and follow the forwarding pointers.

use std::{
    ffi::c_void,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use gc_mlir_heap::contract::{Strength, Tracer};
use mmtk::{
    Mutator,
    scheduler::GCWorker,
    util::{ObjectReference, VMWorkerThread},
    vm::{
        ObjectModel, ObjectTracer, ObjectTracerContext, ReferenceGlue, RootsWorkFactory, Scanning,
        SlotVisitor, slot::Slot as _,
    },
};

use crate::{
    Binding, host, instance, object_of,
    objects::{Slot, view},
};

/// How many roots one worker takes at a time.
const PACKET: usize = 4096;

/// The copies of this collection's strong roots.
static BASES: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static PINNED: Mutex<Vec<ObjectReference>> = Mutex::new(Vec::new());

/// Whether the roots have yet to follow their copies.
static ARE_ROOTS_OLD: AtomicBool = AtomicBool::new(false);

/// The objects that this collection has left where they are.
pub fn take_pinned() -> Vec<ObjectReference> {
    std::mem::take(&mut PINNED.lock().expect("a panic aborts"))
}

/// Passes an address through `forward` if it is an object's.
fn forwarded(
    address: usize,
    forward: impl FnOnce(ObjectReference) -> Option<ObjectReference>,
) -> usize {
    let raw = |object: ObjectReference| object.to_raw_address().as_usize();
    object_of(address).map_or(address, |object| forward(object).map_or(0, raw))
}

/// Replaces each root that is an object with what `forward` makes of it.
fn update_roots<F>(strength: Strength, mut forward: F)
where
    F: FnMut(ObjectReference) -> Option<ObjectReference>,
{
    unsafe extern "C" fn step<F>(address: usize, forward: *mut c_void) -> usize
    where
        F: FnMut(ObjectReference) -> Option<ObjectReference>,
    {
        // SAFETY: this is the closure below, which nothing else uses meanwhile.
        forwarded(address, unsafe { &mut *forward.cast::<F>() })
    }
    // SAFETY: MMTk scans only while the world is stopped, and `step` gets the data that it expects.
    unsafe { (host().update_roots)(strength, step::<F>, (&raw mut forward).cast()) };
}

/// Has the runtime settle what is weak, and says whether there is more to trace.
fn settle<T: ObjectTracer>(tracer: &mut T) -> bool {
    extern "C" fn survivor(address: usize, _: *mut c_void) -> usize {
        forwarded(address, |object| survives(object).then(|| new_address(object)))
    }
    unsafe extern "C" fn trace<T: ObjectTracer>(address: usize, tracer: *mut c_void) -> usize {
        // SAFETY: this is the tracer below, which nothing else uses meanwhile.
        forwarded(address, |object| Some(unsafe { &mut *tracer.cast::<T>() }.trace_object(object)))
    }
    let plan = instance().get_plan().generational();
    let everything = !plan.is_some_and(|plan| plan.is_current_gc_nursery());
    let data = std::ptr::from_mut(tracer).cast();
    // SAFETY: the world is stopped, and `trace` gets the data that it expects.
    unsafe { (host().settle)(&Tracer { survivor, trace: trace::<T>, data, everything }) }
}

/// Gives `visit` the strong slots of an object that stays where it is for the rest of the collection.
#[inline(always)]
fn scan(object: ObjectReference, mut visit: impl FnMut(Slot)) {
    let contents = view(object);
    // SAFETY: the object stays.
    contents.for_each_slot(|address| visit(unsafe { Slot::at(address) }));
    if contents.has_weak_slots() {
        // SAFETY: as above.
        unsafe { (host().note_weak)(object.to_raw_address().as_usize()) };
    }
}

fn new_address(object: ObjectReference) -> ObjectReference {
    object.get_forwarded_object().unwrap_or(object)
}

/// MMTk calls a young large object reachable even if nothing has reached it. But every survivor is
/// old by now, and has the barrier's bit.
fn survives(object: ObjectReference) -> bool {
    object.is_reachable()
        && Binding::GLOBAL_LOG_BIT_SPEC
            .is_unlogged::<Binding>(new_address(object), Ordering::Relaxed)
}

impl Scanning<Binding> for Binding {
    fn scan_object<V: SlotVisitor<Slot>>(_: VMWorkerThread, object: ObjectReference, to: &mut V) {
        scan(object, |slot| to.visit_slot(slot));
    }

    /// Tracing a field at once saves a queue of slots, and a second visit to the object.
    fn support_slot_enqueuing(_: VMWorkerThread, _: ObjectReference) -> bool {
        false
    }

    fn scan_object_and_trace_edges<T: ObjectTracer>(
        _: VMWorkerThread,
        object: ObjectReference,
        tracer: &mut T,
    ) {
        scan(object, |slot| {
            if let Some(old) = slot.load() {
                let new = tracer.trace_object(old);
                if new != old {
                    slot.store(new);
                }
            }
        });
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, mut factory: impl RootsWorkFactory<Slot>) {
        let mut pinned = Vec::new();
        update_roots(Strength::Pinned, |object| {
            pinned.push(object);
            Some(object)
        });
        PINNED.lock().expect("a panic aborts").clone_from(&pinned);
        if !pinned.is_empty() {
            factory.create_process_pinning_roots_work(pinned);
        }

        let mut bases = BASES.lock().expect("a panic aborts");
        bases.clear();
        ARE_ROOTS_OLD.store(true, Ordering::Relaxed);
        update_roots(Strength::Strong, |object| {
            bases.push(object.to_raw_address().as_usize());
            Some(object)
        });
        for packet in bases.chunks_mut(PACKET) {
            // SAFETY: the list is not touched again until the next collection.
            let slots = packet.iter_mut().map(|base| unsafe { Slot::at(base) });
            factory.create_process_roots_work(slots.collect());
        }
    }

    fn process_weak_refs(
        worker: &mut GCWorker<Binding>,
        context: impl ObjectTracerContext<Binding>,
    ) -> bool {
        if ARE_ROOTS_OLD.swap(false, Ordering::Relaxed) {
            update_roots(Strength::Strong, |object| Some(new_address(object)));
        }
        context.with_tracer(worker, settle)
    }

    /// The runtime enumerates all stacks together, with the other roots.
    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        _: &'static mut Mutator<Binding>,
        _: impl RootsWorkFactory<Slot>,
    ) {
    }

    fn notify_initial_thread_scan_complete(_: bool, _: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }

    fn prepare_for_roots_re_scanning() {}
}

/// The runtime settles what is weak, so MMTk's reference objects are turned off.
impl ReferenceGlue<Binding> for Binding {
    type FinalizableType = ObjectReference;

    fn clear_referent(_: ObjectReference) {
        unreachable!("there are no reference objects")
    }

    fn get_referent(_: ObjectReference) -> Option<ObjectReference> {
        unreachable!("there are no reference objects")
    }

    fn set_referent(_: ObjectReference, _: ObjectReference) {
        unreachable!("there are no reference objects")
    }

    fn enqueue_references(_: &[ObjectReference], _: VMWorkerThread) {
        unreachable!("there are no reference objects")
    }
}
