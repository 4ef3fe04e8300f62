//! MMTk as a collector of gc-mlir's runtime, with two of its plans.
//!
//! Sticky Immix is generational and copies the young objects. Unlike the plans with a nursery of their
//! own, it can pin one. Concurrent Immix marks while the program runs.
//!
//! | Module | Job |
//! |---|---|
//! | `mutators` | Each thread's allocator |
//! | `requests` | Asks for pauses |
//! | `pauses` | What happens in one |
//! | `marking` | Feeds the marker that runs beside the program, and sees when it is done |
//! | `tracing` | The order in which a pause visits objects |
//! | `sizing` | When to collect |
//! | `barrier` | The slow path of the write barrier |
//! | `poison` | Shows a missing barrier, under stress |
//! | `workers` | MMTk's threads, also across a `fork` |
//! | `objects`, `memory` | The object model; address space and pages |
//!
//! This is a static library of its own, so that MMTk is optimised as a whole, and not again when the
//! runtime changes. The runtime calls [`gc_mlir_mmtk`].

#![cfg(feature = "mmtk")]
#![allow(unsafe_code)]

mod barrier;
mod marking;
mod memory;
mod mutators;
mod objects;
mod pauses;
mod poison;
mod requests;
mod sizing;
mod tracing;
mod workers;

use std::{
    panic, process,
    sync::{Mutex, MutexGuard, OnceLock},
};

use gc_mlir_heap::{
    WORD,
    contract::{Collector, Host, Options},
};
use mmtk::{
    MMTK, MMTKBuilder, memory_manager,
    util::{
        constants::BYTES_IN_PAGE,
        options::{GCTriggerSelector, NurserySize, PlanSelector},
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
    type VMSlot = marking::Edge;
    type VMMemorySlice = UnimplementedMemorySlice<marking::Edge>;

    const ALIGNMENT_VALUE: u8 = 0;
    const MIN_ALIGNMENT: usize = WORD;
    const MAX_ALIGNMENT: usize = WORD;
    const USE_ALLOCATION_OFFSET: bool = false;
    const ALLOC_END_ALIGNMENT: usize = WORD;
}

/// What the runtime calls. The build makes a second library, in which this has another name.
#[unsafe(no_mangle)]
pub static gc_mlir_mmtk: Collector = Collector {
    start,
    attach: mutators::attach,
    detach: mutators::detach,
    allocate: mutators::allocate,
    remember: mutators::remember,
    collect: requests::everything,
    stress: requests::stress,
    extent: memory::extent,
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic aborts")
}

extern "C" fn start(host: &'static Host, options: Options) {
    let heap_limit = memory::for_objects(options.heap_limit);
    HOST.get_or_init(|| (host, Options { heap_limit, ..options }));
    // MMTk panics when the system refuses it address space. This library's `std` is its own.
    panic::set_hook(Box::new(|panic| {
        eprintln!("gc-mlir: MMTk cannot go on: {}", panic.payload_as_str().unwrap_or_default());
        process::exit(1);
    }));
    // MMTk's own variables could choose a plan that the inlined code is wrong for.
    let mut builder = MMTKBuilder::new_no_env_vars();
    memory::lay_out(&mut builder);
    let plan = match options.is_concurrent {
        true => PlanSelector::ConcurrentImmix,
        false => PlanSelector::StickyImmix,
    };
    let chosen = &mut builder.options;
    let accepted = [
        chosen.plan.set(plan),
        chosen.gc_trigger.set(GCTriggerSelector::Delegated),
        // `sizing` decides, and this keeps MMTk from overruling it.
        chosen.nursery.set(NurserySize::Fixed(BYTES_IN_PAGE)),
        chosen.threads.set(options.workers),
        chosen.concurrent_threads.set(options.workers),
        chosen.no_finalizer.set(true),
        chosen.no_reference_types.set(true),
        chosen.immix_always_defrag.set(true),
        chosen.immix_defrag_every_block.set(options.stress),
    ];
    assert!(!accepted.contains(&false), "MMTk refused an option: {accepted:?}");
    INSTANCE.get_or_init(|| memory_manager::mmtk_init(&builder));
    barrier::publish();
    sizing::start();
    workers::start();
}
