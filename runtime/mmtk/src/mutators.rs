//! Each thread's allocator.

use std::{collections::BTreeSet, mem::MaybeUninit, ptr, sync::Mutex};

use gc_mlir_heap::{
    WORD,
    contract::{Allocator, Buffer},
};
use mmtk::{
    AllocationSemantics, Mutator, memory_manager,
    util::{
        VMMutatorThread, VMThread,
        alloc::{AllocationOptions, AllocatorSelector, BumpPointer, ImmixAllocator},
    },
    vm::ActivePlan,
};

use crate::{
    Binding,
    barrier::Log,
    instance, lock, marking,
    memory::{self, BLOCK, LARGEST_SMALL},
    objects::{Heap, LOG_BITS},
    options, poison,
    requests::{self, thread_of},
    sizing,
};

/// A larger object that does not fit the run goes into a block of such, and the run is kept.
const LINE: usize = 256;
/// `requests` asks for all collections.
const NEVER_WAITS: AllocationOptions =
    AllocationOptions { allow_overcommit: true, at_safepoint: false, allow_oom_call: false };

/// The address of each thread's [`Context`]. Only a running thread changes the set.
static CONTEXTS: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// What an [`Allocator`] points to.
struct Context {
    mutator: Box<Mutator<Binding>>,
    log: Log,
}

/// # Safety
///
/// `allocator` must be attached, and be the caller's own unless the world is stopped.
unsafe fn context(allocator: Allocator) -> &'static mut Context {
    // SAFETY: `attach` made it from a box, and the caller vouches that nobody else is using it.
    unsafe { &mut *allocator.cast() }
}

pub extern "C" fn attach() -> Allocator {
    let place = Box::leak(Box::new(MaybeUninit::<Context>::uninit()));
    let mutator = memory_manager::bind_mutator(instance(), thread_of(place.as_mut_ptr().cast()));
    let allocator = ptr::from_mut(place.write(Context { mutator, log: Log::new() }));
    lock(&CONTEXTS).insert(allocator as usize);
    allocator.cast()
}

pub unsafe extern "C" fn detach(allocator: Allocator) {
    lock(&CONTEXTS).remove(&(allocator as usize));
    // SAFETY: the thread gives up its own allocator, which `attach` made from a box.
    let mut context = unsafe { Box::from_raw(allocator.cast::<Context>()) };
    memory_manager::destroy_mutator(&mut context.mutator);
}

pub unsafe extern "C" fn remember(allocator: Allocator, object: usize) {
    // SAFETY: the running thread passes its own allocator.
    Heap::get().object_at(object).inspect(|&object| unsafe { context(allocator) }.log.add(object));
}

pub unsafe extern "C" fn allocate(allocator: Allocator, size: usize, buffer: &mut Buffer) -> usize {
    // SAFETY: the running thread passes its own allocator, and lets go of it before each pause.
    let own = || unsafe { context(allocator) };
    let run = own().run();
    if buffer.limit == run.cursor.as_usize() {
        run.cursor -= buffer.free();
    }
    *buffer = Buffer::default();
    if size > options().heap_limit {
        return 0;
    } else if size > run.limit - run.cursor {
        requests::routine(allocator, size);
    }
    let mut tries = 0;
    let address = loop {
        match own().take(size) {
            Some(address) => break address,
            None if requests::make_room(allocator, size, &mut tries) => {}
            None => return 0,
        }
    };
    if size <= LARGEST_SMALL {
        poison::watch(address..address + size);
    }
    let run = own().run();
    let cursor = run.cursor.as_usize();
    run.cursor = run.limit.min(run.cursor + LARGEST_SMALL);
    *buffer = Buffer { cursor, limit: run.cursor.as_usize() };
    address
}

impl Context {
    /// The free lines that the thread is filling.
    fn run(&mut self) -> &mut BumpPointer {
        let selector = AllocatorSelector::Immix(0);
        // SAFETY: this is each plan's default allocator, which every mutator has, and has this type.
        &mut unsafe { self.mutator.allocator_impl_mut::<ImmixAllocator<Binding>>(selector) }
            .bump_pointer
    }

    /// That many zero bytes, unless the limit forbids it.
    fn take(&mut self, size: usize) -> Option<usize> {
        let run = self.run();
        if size > LARGEST_SMALL {
            return self.take_pages(size);
        } else if size <= run.limit - run.cursor {
            run.cursor += size;
            return Some(run.cursor.as_usize() - size);
        }
        let take = match size <= LINE && sizing::spares_holes() {
            true => memory_manager::alloc_slow_with_options,
            false => memory_manager::alloc_with_options,
        };
        let start =
            take(&mut self.mutator, size, WORD, 0, AllocationSemantics::Default, NEVER_WAITS);
        if start.is_zero() {
            return None;
        }
        let taken = if size <= LINE { self.run().limit - start } else { size };
        // Whether there is a hole shows only afterwards. The next collection frees the block.
        if start.is_aligned_to(BLOCK) && (size > LINE || taken == BLOCK) {
            memory::add_block(start.as_usize());
            if !sizing::admits(0) {
                *self.run() = BumpPointer::default();
                return None;
            }
        }
        sizing::count(taken);
        if marking::is_on() {
            LOG_BITS.bzero_metadata(start, taken);
        }
        Some(start.as_usize())
    }

    fn take_pages(&mut self, size: usize) -> Option<usize> {
        sizing::admits(size).then_some(())?;
        let (mutator, large) = (&mut self.mutator, AllocationSemantics::Los);
        let start = memory_manager::alloc_with_options(mutator, size, WORD, 0, large, NEVER_WAITS);
        let object = Heap::get().object_at(start.as_usize())?;
        // Only large objects have anything to set up, so compiled code leaves this out.
        memory_manager::post_alloc(mutator, object, size, large);
        memory::add_large(object, size);
        sizing::count(size);
        Some(start.as_usize())
    }
}

impl ActivePlan<Binding> for Binding {
    fn is_mutator(thread: VMThread) -> bool {
        !thread.0.is_null()
    }

    fn mutator(thread: VMMutatorThread) -> &'static mut Mutator<Binding> {
        // SAFETY: MMTk asks for a thread's mutator only on that thread, or while it is stopped.
        &mut unsafe { context(thread.0.0.to_address().to_mut_ptr()) }.mutator
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Binding>> + 'a> {
        // SAFETY: MMTk asks for them only while the world is stopped.
        let each = |own| -> &'a mut _ { &mut *unsafe { context(own as Allocator) }.mutator };
        Box::new(Vec::from_iter(lock(&CONTEXTS).iter().copied()).into_iter().map(each))
    }

    fn number_of_mutators() -> usize {
        lock(&CONTEXTS).len()
    }
}
