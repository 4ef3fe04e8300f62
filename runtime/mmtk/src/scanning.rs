//! Roots, weak references and the fields of objects.
//!
//! MMTk updates slots when it gets to them, but a derived pointer needs its base's old and new
//! address at once. So MMTk is given copies of the bases. When it has traced everything, the roots
//! are enumerated again and follow the forwarding pointers.

use std::{
    ffi::c_void,
    sync::{Mutex, atomic::Ordering},
};

use gc_mlir_heap::contract::Strength;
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
    Binding, host, object_of,
    objects::{Slot, view},
};

/// How many roots one worker takes at a time.
const PACKET: usize = 4096;

/// The copies of this collection's strong roots.
static BASES: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static PINNED: Mutex<Vec<ObjectReference>> = Mutex::new(Vec::new());

/// The objects that this collection has left where they are.
pub fn take_pinned() -> Vec<ObjectReference> {
    std::mem::take(&mut PINNED.lock().expect("a panic aborts"))
}

/// Replaces each root that is an object with what `forward` makes of it.
fn update_roots<F>(strength: Strength, mut forward: F)
where
    F: FnMut(ObjectReference) -> Option<ObjectReference>,
{
    unsafe extern "C" fn step<F>(reference: usize, forward: *mut c_void) -> usize
    where
        F: FnMut(ObjectReference) -> Option<ObjectReference>,
    {
        // SAFETY: this is the closure below, which nothing else uses meanwhile.
        let forward = unsafe { &mut *forward.cast::<F>() };
        let address = |object: ObjectReference| object.to_raw_address().as_usize();
        object_of(reference).map_or(reference, |object| forward(object).map_or(0, address))
    }
    // SAFETY: MMTk scans only while the world is stopped, and `step` gets the data that it expects.
    unsafe { (host().update_roots)(strength, step::<F>, (&raw mut forward).cast()) };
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
        view(object).for_each_slot(|address| {
            // SAFETY: MMTk scans an object where it stays for the rest of the collection.
            to.visit_slot(unsafe { Slot::at(address) });
        });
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
        view(object).for_each_slot(|address| {
            // SAFETY: the slot is not kept.
            let slot = unsafe { Slot::at(address) };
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

    fn process_weak_refs(_: &mut GCWorker<Binding>, _: impl ObjectTracerContext<Binding>) -> bool {
        update_roots(Strength::Strong, |object| Some(new_address(object)));
        update_roots(Strength::Weak, |object| survives(object).then(|| new_address(object)));
        false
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

/// Weak references are handles, so MMTk's reference objects are turned off.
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
