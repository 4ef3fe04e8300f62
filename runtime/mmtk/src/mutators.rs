//! Each thread's allocator and barrier, and how MMTk stops the threads.

use std::{
    ptr,
    sync::{Mutex, MutexGuard, atomic::Ordering},
    thread,
};

use gc_mlir_heap::{
    WORD,
    contract::{Allocator, Buffer},
};
use mmtk::{
    AllocationSemantics, Mutator, MutatorContext, memory_manager,
    plan::STICKY_IMMIX_CONSTRAINTS,
    util::{
        Address, ObjectReference, OpaquePointer, VMMutatorThread, VMThread, VMWorkerThread,
        alloc::{AllocationError, AllocatorSelector, BumpPointer, ImmixAllocator},
        heap::GCTriggerPolicy,
    },
    vm::{ActivePlan, Collection, GCThreadContext, ObjectModel},
};

use crate::{Binding, host, instance, object_of, objects, options, sizing::Sizing};

/// Larger objects get pages of their own. No buffer is larger, so compiled code need not ask.
const LARGEST_SMALL: usize = STICKY_IMMIX_CONSTRAINTS.max_non_los_default_alloc_bytes;

/// The address of each thread's [`Context`]. Only a running thread changes the list.
static CONTEXTS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// What an [`Allocator`] points to. MMTk knows the thread by that address, and workers by zero.
type Context = Option<Box<Mutator<Binding>>>;

fn contexts() -> MutexGuard<'static, Vec<usize>> {
    CONTEXTS.lock().expect("a panic aborts")
}

fn thread_of(allocator: Allocator) -> VMMutatorThread {
    VMMutatorThread(VMThread(OpaquePointer::from_address(Address::from_mut_ptr(allocator))))
}

/// # Safety
///
/// `allocator` must be attached, and be the caller's own unless the world is stopped.
unsafe fn mutator(allocator: Allocator) -> &'static mut Mutator<Binding> {
    // SAFETY: `attach` made it from a box, and the caller vouches that nobody else is using it.
    unsafe { &mut *allocator.cast::<Context>() }.as_mut().expect("`attach` has filled it")
}

pub extern "C" fn attach() -> Allocator {
    let context: &mut Context = Box::leak(Box::new(None));
    let allocator = ptr::from_mut(context).cast();
    let bound = memory_manager::bind_mutator(instance(), thread_of(allocator));
    // SAFETY: this is the box above, which nobody else has yet.
    unsafe { *allocator.cast::<Context>() = Some(bound) };
    contexts().push(allocator as usize);
    allocator
}

pub unsafe extern "C" fn detach(allocator: Allocator) {
    contexts().retain(|&other| other != allocator as usize);
    // SAFETY: the thread gives up its own allocator, which `attach` made from a box.
    unsafe {
        memory_manager::destroy_mutator(mutator(allocator));
        drop(Box::from_raw(allocator.cast::<Context>()));
    }
}

/// The free run of lines that the thread's allocator is filling.
fn bump_pointer(mutator: &mut Mutator<Binding>) -> &mut BumpPointer {
    // SAFETY: this is the plan's default allocator, which every mutator has, and has this type.
    &mut unsafe {
        mutator.allocator_impl_mut::<ImmixAllocator<Binding>>(AllocatorSelector::Immix(0))
    }
    .bump_pointer
}

pub unsafe extern "C" fn allocate(allocator: Allocator, size: usize, buffer: &mut Buffer) -> usize {
    // SAFETY: the running thread passes its own allocator.
    let mutator = unsafe { mutator(allocator) };
    let run = bump_pointer(mutator);
    if buffer.limit == run.cursor.as_usize() {
        run.cursor -= buffer.limit - buffer.cursor;
    }
    *buffer = Buffer::default();
    if size > options().heap_limit {
        return 0;
    }
    let semantics = match size {
        ..=LARGEST_SMALL => AllocationSemantics::Default,
        _ => AllocationSemantics::Los,
    };
    let address = memory_manager::alloc(mutator, size, WORD, 0, semantics).as_usize();
    let Some(object) = object_of(address) else { return 0 };
    // Only large objects have anything to set up, so compiled code leaves this out.
    memory_manager::post_alloc(mutator, object, size, semantics);

    let run = bump_pointer(mutator);
    let cursor = run.cursor.as_usize();
    run.cursor = run.limit.min(run.cursor + LARGEST_SMALL);
    *buffer = Buffer { cursor, limit: run.cursor.as_usize() };
    address
}

pub unsafe extern "C" fn remember(allocator: Allocator, object: usize) {
    let Some(object) = object_of(object) else { return };
    // The barrier's bits are set a byte at a time, so also for words inside an old object. Compiled
    // code may pass one of those, if its caller has remembered the object. Only a start is marked.
    if object.is_movable()
        && !Binding::LOCAL_MARK_BIT_SPEC.is_marked::<Binding>(object, Ordering::Relaxed)
    {
        return Binding::GLOBAL_LOG_BIT_SPEC.clear::<Binding>(object, Ordering::Relaxed);
    }
    // SAFETY: the running thread passes its own allocator.
    log(unsafe { mutator(allocator) }, object);
}

fn log(mutator: &mut Mutator<Binding>, object: ObjectReference) {
    // SAFETY: this barrier ignores the slot.
    let slot = unsafe { objects::Slot::at(object.to_raw_address().to_mut_ptr()) };
    mutator.barrier().object_reference_write_post(object, slot, None);
}

pub unsafe extern "C" fn collect(allocator: Allocator, everything: bool) {
    // A collection that another thread has asked for may be one of the young objects alone.
    let was_full =
        || instance().get_plan().generational().is_some_and(|it| it.last_collection_full_heap());
    while {
        instance().handle_user_collection_request(thread_of(allocator), true, everything);
        everything && !was_full()
    } {}
}

impl ActivePlan<Binding> for Binding {
    fn is_mutator(thread: VMThread) -> bool {
        !thread.0.is_null()
    }

    fn mutator(thread: VMMutatorThread) -> &'static mut Mutator<Binding> {
        // SAFETY: MMTk asks for a thread's mutator only on that thread, or while it is stopped.
        unsafe { mutator(thread.0.0.to_address().to_mut_ptr()) }
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Binding>> + 'a> {
        // SAFETY: MMTk asks for them only while the world is stopped.
        let each = |context| -> &'a mut _ { unsafe { mutator(context as Allocator) } };
        Box::new(contexts().clone().into_iter().map(each))
    }

    fn number_of_mutators() -> usize {
        contexts().len()
    }
}

impl Collection<Binding> for Binding {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Binding>)>(_: VMWorkerThread, visit: F) {
        crate::set_tagging((host().stop_world)());
        Self::mutators().for_each(visit);
    }

    fn resume_mutators(_: VMWorkerThread) {
        // Whoever has pinned an object may write it through a plain pointer, with no barrier.
        if let Some(mutator) = Self::mutators().next() {
            crate::scanning::take_pinned().into_iter().for_each(|object| log(mutator, object));
        }
        (host().resume_world)(objects::take_copied());
    }

    fn block_for_gc(_: VMMutatorThread) {
        (host().await_collection)();
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Binding>) {
        let work = move || {
            objects::count_copies();
            memory_manager::start_worker(
                instance(),
                VMWorkerThread(VMThread::UNINITIALIZED),
                worker,
            );
        };
        if thread::Builder::new().name("gc-mlir worker".into()).spawn(work).is_err() {
            (host().out_of_memory)();
        }
    }

    /// An allocation that only the limit refuses gives 0.
    fn out_of_memory(_: VMThread, error: AllocationError) {
        if !matches!(error, AllocationError::HeapOutOfMemory) {
            (host().out_of_memory)();
        }
    }

    fn create_gc_trigger() -> Box<dyn GCTriggerPolicy<Binding>> {
        Box::new(Sizing::new(options().heap_limit))
    }
}
