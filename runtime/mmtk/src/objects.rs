//! The object model: sizes, copies and reference fields, all from the descriptor in the header.

use std::{
    ptr,
    sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::Relaxed},
};

use gc_mlir_heap::{Object, Tagging, WORD};
use mmtk::{
    util::{
        Address, ObjectReference, VMWorkerThread,
        copy::{CopySemantics, GCWorkerCopyContext},
        metadata::side_metadata::SideMetadataSpec,
    },
    vm::{
        ObjectModel, ReferenceGlue, VMGlobalLogBitSpec, VMLocalForwardingBitsSpec,
        VMLocalForwardingPointerSpec, VMLocalLOSMarkNurserySpec, VMLocalMarkBitSpec,
    },
};

use crate::{Binding, host, memory, options};

/// MMTk sets these bits of the header while it copies an object. Descriptors are aligned.
const FORWARDING_BITS: usize = 3;

/// Set for each small object that has been reached.
pub const MARK_BITS: SideMetadataSpec = *Binding::LOCAL_MARK_BIT_SPEC.as_spec().extract_side_spec();
/// Set for each object whose next write the barrier must see.
pub const LOG_BITS: SideMetadataSpec = *Binding::GLOBAL_LOG_BIT_SPEC.as_spec().extract_side_spec();

/// Whether a weak reference has been met since the latest marking began.
pub static HAS_WEAK: AtomicBool = AtomicBool::new(false);

/// The masks of the [`Tagging`] of the latest pause.
static TAGGING: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

pub fn set_tagging(Tagging { number_bits, tag_bits }: Tagging) {
    TAGGING[0].store(number_bits, Relaxed);
    TAGGING[1].store(tag_bits, Relaxed);
}

/// What tells objects from other words. A loop keeps it in registers.
#[derive(Clone, Copy)]
pub struct Heap {
    start: usize,
    size: usize,
    pub tagging: Tagging,
}

impl Heap {
    #[inline]
    pub fn get() -> Self {
        let [number_bits, tag_bits] = TAGGING.each_ref().map(|mask| mask.load(Relaxed));
        let (addresses, tagging) = (memory::heap(), Tagging { number_bits, tag_bits });
        Self { start: addresses.start, size: addresses.end - addresses.start, tagging }
    }

    /// The object at an address, unless that is null, odd or outside the heap.
    #[inline(always)]
    pub fn object_at(self, address: usize) -> Option<ObjectReference> {
        // SAFETY: an even address in the heap is the start of an object, so it is aligned and not zero.
        let object =
            || unsafe { ObjectReference::from_raw_address_unchecked(memory::address(address)) };
        (address.wrapping_sub(self.start) < self.size && address & 1 == 0).then(object)
    }

    /// The object that a root or a field refers to.
    #[inline(always)]
    pub fn object_in(self, word: usize) -> Option<ObjectReference> {
        self.object_at(self.tagging.address_in(word))
    }

    #[inline(always)]
    pub fn is_small(self, object: ObjectReference) -> bool {
        address_of(object) < 2 * self.start
    }

    /// Whether a full trace has reached it. One of the young objects alone reaches all large ones.
    #[inline(always)]
    pub fn is_marked(self, object: ObjectReference) -> bool {
        match self.is_small(object) {
            true => Binding::LOCAL_MARK_BIT_SPEC.is_marked::<Binding>(object, Relaxed),
            false => object.is_reachable(),
        }
    }

    /// Gives `visit` each object that a live one holds strongly.
    #[inline(always)]
    pub fn for_each_child(self, object: Object, mut visit: impl FnMut(ObjectReference)) {
        object.for_each_slot(|slot| {
            // SAFETY: it is a word of that object.
            self.object_in(unsafe { word(slot.addr()) }.load(Relaxed)).map(&mut visit);
        });
    }
}

#[inline(always)]
pub fn address_of(object: ObjectReference) -> usize {
    object.to_raw_address().as_usize()
}

#[inline(always)]
pub fn is_unlogged(object: ObjectReference) -> bool {
    Binding::GLOBAL_LOG_BIT_SPEC.is_unlogged::<Binding>(object, Relaxed)
}

pub fn set_unlogged(object: ObjectReference) {
    Binding::GLOBAL_LOG_BIT_SPEC.mark_as_unlogged::<Binding>(object, Relaxed);
}

/// # Safety
///
/// It must be a word of an object, which stays there while the result is used.
#[inline(always)]
pub unsafe fn word<'a>(address: usize) -> &'a AtomicUsize {
    // SAFETY: the caller vouches for it, and the workers access it only through this.
    unsafe { AtomicUsize::from_ptr(address as *mut usize) }
}

#[inline(always)]
fn header(object: ObjectReference) -> usize {
    // SAFETY: it is the first word of the object.
    unsafe { word(address_of(object)) }.load(Relaxed)
}

/// The byte of a table that has the bit of an address in the heap.
#[inline(always)]
fn byte_of(bits: SideMetadataSpec, address: usize) -> &'static AtomicU8 {
    // SAFETY: MMTk maps its tables with the heap, and accesses them atomically.
    unsafe { AtomicU8::from_ptr((bits.get_starting_address() + address / (8 * WORD)).to_mut_ptr()) }
}

/// Whether some worker has begun to copy it.
#[inline(always)]
pub fn is_claimed(object: ObjectReference) -> bool {
    header(object) & FORWARDING_BITS != 0
}

/// An object that has not been forwarded, with its layout.
#[inline(always)]
pub fn view(object: ObjectReference) -> Object {
    // SAFETY: MMTk asks only about whole objects.
    let known = unsafe { Object::new(address_of(object), header(object) & !FORWARDING_BITS) };
    known.unwrap_or_else(|| (host().bad_object)(address_of(object)))
}

/// Tells the runtime of an object that stays where it is for the rest of the collection.
#[inline(always)]
pub fn note_if_weak(object: ObjectReference, contents: Object) {
    if contents.has_weak_slots() {
        HAS_WEAK.store(true, Relaxed);
        // SAFETY: the object stays.
        unsafe { (host().note_weak)(address_of(object)) };
    }
}

impl ObjectModel<Binding> for Binding {
    // Programs read headers, so only a dead copy may have bits of MMTk's in its own.
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec =
        VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec =
        VMLocalForwardingBitsSpec::in_header(0);
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec = VMLocalMarkBitSpec::side_first();
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec =
        VMLocalLOSMarkNurserySpec::side_after(Self::LOCAL_MARK_BIT_SPEC.as_spec());

    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;

    #[inline(always)]
    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<Binding>,
    ) -> ObjectReference {
        let object = view(from);
        let size = object.size();
        let address = context.alloc_copy(from, size, WORD, 0, semantics);
        if address.is_aligned_to(memory::BLOCK) {
            memory::add_block(address.as_usize());
        }
        // SAFETY: MMTk has just allocated that many bytes, at an aligned address that is not zero.
        let copy = unsafe {
            object.copy_to(address.as_usize(), size);
            ObjectReference::from_raw_address_unchecked(address)
        };
        if options().stress {
            // SAFETY: this worker alone copies the object, and others read only its header.
            unsafe {
                ptr::write_bytes(
                    (from.to_raw_address() + WORD).to_mut_ptr::<u8>(),
                    0xDB,
                    size - WORD,
                )
            };
        }

        // This is all that `post_copy` would do, with two atomic updates. The line is this worker's.
        let [marks, logs] = [MARK_BITS, LOG_BITS].map(|bits| byte_of(bits, address_of(copy)));
        marks.store(marks.load(Relaxed) | 1 << (address_of(copy) / WORD % 8), Relaxed);
        if !options().is_concurrent {
            logs.store(u8::MAX, Relaxed);
        }
        copy
    }

    fn copy_to(_: ObjectReference, _: ObjectReference, _: Address) -> Address {
        unreachable!("only compacting plans copy to a given place")
    }

    fn get_reference_when_copied_to(_: ObjectReference, _: Address) -> ObjectReference {
        unreachable!("only compacting plans copy to a given place")
    }

    #[inline(always)]
    fn get_current_size(object: ObjectReference) -> usize {
        view(object).size()
    }

    fn get_size_when_copied(object: ObjectReference) -> usize {
        view(object).size()
    }

    fn get_align_when_copied(_: ObjectReference) -> usize {
        WORD
    }

    fn get_align_offset_when_copied(_: ObjectReference) -> usize {
        0
    }

    fn get_type_descriptor(_: ObjectReference) -> &'static [i8] {
        &[]
    }

    fn ref_to_object_start(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn ref_to_header(object: ObjectReference) -> Address {
        object.to_raw_address()
    }

    fn dump_object(object: ObjectReference) {
        eprintln!("{object}: {} bytes", view(object).size());
    }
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
