//! MMTk as a collector of gc-mlir's runtime.
//!
//! The plan is Sticky Immix. It is generational and copies the young objects, and unlike the plans
//! with a nursery of their own it can pin one.
//!
//! This is a static library of its own, so that MMTk is optimised as a whole, and not again when the
//! runtime changes. It exports two symbols: [`gc_mlir_mmtk`] for the runtime, and
//! [`gc_mlir_barrier`] for compiled code.

#![cfg(feature = "mmtk")]
#![allow(unsafe_code)]

mod mutators;
mod objects;
mod scanning;
mod sizing;

use std::{
    ops::Range,
    panic, process,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use gc_mlir_heap::{
    Tagging, WORD,
    contract::{Collector, Host, Options},
};
use mmtk::{
    MMTK, MMTKBuilder, memory_manager,
    util::{
        Address, ObjectReference, VMThread,
        metadata::side_metadata::global_side_metadata_vm_base_address,
        options::{GCTriggerSelector, PlanSelector},
    },
    vm::{VMBinding, slot::UnimplementedMemorySlice},
};

/// The type that MMTk is instantiated with. It implements all that MMTk asks of a language.
#[derive(Default)]
struct Binding;

impl VMBinding for Binding {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = objects::Slot;
    // The barrier remembers whole objects, also for a copy.
    type VMMemorySlice = UnimplementedMemorySlice<objects::Slot>;

    const ALIGNMENT_VALUE: u8 = 0;
    const MIN_ALIGNMENT: usize = WORD;
    const MAX_ALIGNMENT: usize = WORD;
    const USE_ALLOCATION_OFFSET: bool = false;
    const ALLOC_END_ALIGNMENT: usize = WORD;
}

/// What the runtime calls.
#[unsafe(no_mangle)]
pub static gc_mlir_mmtk: Collector = Collector {
    start,
    attach: mutators::attach,
    detach: mutators::detach,
    allocate: mutators::allocate,
    remember: mutators::remember,
    collect: mutators::collect,
};

/// What the inlined write barrier reads. `src/model/runtime/mmtk.mlir` is the other side.
#[repr(C)]
pub struct Barrier {
    heap_start: AtomicUsize,
    /// It is zero until there is a heap.
    heap_size: AtomicUsize,
    /// One bit for each word of the address space. It is set for an old object that has not been
    /// remembered since the last collection.
    unlogged_bits: AtomicUsize,
}

/// The barrier's view of this heap.
#[unsafe(no_mangle)]
pub static gc_mlir_barrier: Barrier = Barrier {
    heap_start: AtomicUsize::new(0),
    heap_size: AtomicUsize::new(0),
    unlogged_bits: AtomicUsize::new(0),
};

static HOST: OnceLock<(&Host, Options)> = OnceLock::new();
static INSTANCE: OnceLock<Box<MMTK<Binding>>> = OnceLock::new();

fn host() -> &'static Host {
    HOST.get().expect("`start` comes first").0
}

fn options() -> &'static Options {
    &HOST.get().expect("`start` comes first").1
}

fn instance() -> &'static MMTK<Binding> {
    INSTANCE.get().expect("`start` comes first")
}

/// The masks of the [`Tagging`] of the latest collection.
static TAGGING: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

#[inline]
fn tagging() -> Tagging {
    let [number_bits, tag_bits] = TAGGING.each_ref().map(|mask| mask.load(Ordering::Relaxed));
    Tagging { number_bits, tag_bits }
}

fn set_tagging(Tagging { number_bits, tag_bits }: Tagging) {
    TAGGING[0].store(number_bits, Ordering::Relaxed);
    TAGGING[1].store(tag_bits, Ordering::Relaxed);
}

/// The object at an address, unless that is null, odd or outside the heap.
#[inline]
fn object_of(address: usize) -> Option<ObjectReference> {
    let [start, size] = [&gc_mlir_barrier.heap_start, &gc_mlir_barrier.heap_size]
        .map(|word| word.load(Ordering::Relaxed));
    // SAFETY: an even address in the heap is the start of an object, so it is aligned and not zero.
    let object =
        || unsafe { ObjectReference::from_raw_address_unchecked(Address::from_usize(address)) };
    (address.wrapping_sub(start) < size && address & 1 == 0).then(object)
}

extern "C" fn start(host: &'static Host, options: Options) {
    HOST.get_or_init(|| (host, options));
    // MMTk panics when the system refuses it address space. This library's `std` is its own.
    panic::set_hook(Box::new(|panic| {
        eprintln!("gc-mlir: MMTk cannot go on: {}", panic.payload_as_str().unwrap_or_default());
        process::exit(1);
    }));
    // MMTk's own variables could choose a plan that the inlined code is wrong for.
    let mut builder = MMTKBuilder::new_no_env_vars();
    let chosen = &mut builder.options;
    let accepted = [
        chosen.plan.set(PlanSelector::StickyImmix),
        chosen.gc_trigger.set(GCTriggerSelector::Delegated),
        chosen.nursery.set(sizing::NURSERY),
        chosen.threads.set(options.workers),
        chosen.no_finalizer.set(true),
        chosen.no_reference_types.set(true),
        chosen.transparent_hugepages.set(!options.stress),
        chosen.immix_always_defrag.set(options.stress),
        chosen.immix_defrag_every_block.set(options.stress),
    ];
    assert!(!accepted.contains(&false), "MMTk refused an option: {accepted:?}");
    let instance = INSTANCE.get_or_init(|| memory_manager::mmtk_init(&builder));

    let heap: Range<usize> = memory_manager::starting_heap_address().as_usize()
        ..memory_manager::last_heap_address().as_usize();
    let bits = global_side_metadata_vm_base_address().as_usize();
    gc_mlir_barrier.unlogged_bits.store(bits, Ordering::Relaxed);
    gc_mlir_barrier.heap_start.store(heap.start, Ordering::Relaxed);
    gc_mlir_barrier.heap_size.store(heap.len(), Ordering::Release);
    memory_manager::initialize_collection(instance, VMThread::UNINITIALIZED);
}
