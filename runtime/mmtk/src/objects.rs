//! The object model: sizes, copies and reference fields, all from the descriptor in the header.

use std::{
    cell::Cell,
    ptr,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use gc_mlir_heap::{Object, WORD};
use mmtk::{
    util::{
        Address, ObjectReference,
        copy::{CopySemantics, GCWorkerCopyContext},
    },
    vm::{
        self, ObjectModel, VMGlobalLogBitSpec, VMLocalForwardingBitsSpec,
        VMLocalForwardingPointerSpec, VMLocalLOSMarkNurserySpec, VMLocalMarkBitSpec,
    },
};

use crate::{Binding, host, object_of, options, tagging};

/// MMTk sets these bits of the header while it copies an object. Descriptors are aligned.
const FORWARDING_BITS: usize = 3;

/// A word that holds a reference, which need not be an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(usize);

impl Slot {
    /// # Safety
    ///
    /// The word must stay where it is for as long as MMTk has the slot.
    pub unsafe fn at(address: *mut usize) -> Self {
        Self(address as usize)
    }

    fn word(&self) -> &AtomicUsize {
        // SAFETY: `at` requires the word to be there, and workers access it only through this.
        unsafe { AtomicUsize::from_ptr(self.0 as *mut usize) }
    }
}

impl vm::slot::Slot for Slot {
    fn load(&self) -> Option<ObjectReference> {
        object_of(tagging().address_in(self.word().load(Relaxed)))
    }

    fn store(&self, object: ObjectReference) {
        let tag = self.word().load(Relaxed) & tagging().tag_bits;
        self.word().store(object.to_raw_address().as_usize() | tag, Relaxed);
    }
}

/// An object that has not been forwarded, with its layout.
#[inline]
pub fn view(object: ObjectReference) -> Object {
    let address = object.to_raw_address().as_usize();
    // SAFETY: MMTk asks only about whole objects, whose header other workers access atomically.
    let known = unsafe {
        let header = AtomicUsize::from_ptr(address as *mut usize).load(Relaxed);
        Object::new(address, header & !FORWARDING_BITS)
    };
    known.unwrap_or_else(|| (host().bad_object)(address))
}

/// Each worker's count of the bytes that it has copied. They are apart so that no line is shared.
static COUNTS: Mutex<Vec<&Count>> = Mutex::new(Vec::new());

#[repr(align(128))]
struct Count(AtomicUsize);

thread_local!(static COUNT: Cell<Option<&'static Count>> = const { Cell::new(None) });

/// Has the calling worker's copies counted.
pub fn count_copies() {
    let count = Box::leak(Box::new(Count(AtomicUsize::new(0))));
    COUNTS.lock().expect("a panic aborts").push(count);
    COUNT.set(Some(count));
}

/// The bytes that have been copied since this was last called. The workers must be idle.
pub fn take_copied() -> usize {
    COUNTS.lock().expect("a panic aborts").iter().map(|count| count.0.swap(0, Relaxed)).sum()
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

    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<Binding>,
    ) -> ObjectReference {
        let object = view(from);
        let size = object.size();
        let address = context.alloc_copy(from, size, WORD, 0, semantics);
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
        context.post_copy(copy, size, semantics);
        if let Some(Count(count)) = COUNT.get() {
            count.store(count.load(Relaxed) + size, Relaxed);
        }
        copy
    }

    fn copy_to(_: ObjectReference, _: ObjectReference, _: Address) -> Address {
        unreachable!("only compacting plans copy to a given place")
    }

    fn get_reference_when_copied_to(_: ObjectReference, _: Address) -> ObjectReference {
        unreachable!("only compacting plans copy to a given place")
    }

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
