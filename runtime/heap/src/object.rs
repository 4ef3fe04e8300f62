//! How objects lie in memory. `gc_mlir_layout` in the C header is the contract with the compiler.

use core::{
    arch::x86_64::{_MM_HINT_T0, _mm_prefetch},
    ffi::c_char,
    ops::Range,
    slice,
};

/// The size of a reference, and the alignment of every object.
pub const WORD: usize = size_of::<usize>();
/// The part of a descriptor's first word that is its version.
const VERSION_BITS: u32 = 0x7F;
/// In that word: an [`Irregular`] follows the offsets.
const IRREGULAR: u32 = 0x80;

/// Starts to bring `address` into every level of the cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch takes any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as _) }
}

/// What a layout says if it has weak members, or references inside its elements.
#[derive(Default)]
struct Irregular<'a> {
    has_weak_elements: bool,
    /// The offset of the key of each weak field. Those fields are the last of the references.
    keys: &'a [u32],
    /// The offsets of the references inside an element.
    inside: &'a [u32],
}

/// The head of `gc_mlir_layout`. The offsets of the references follow it.
#[repr(C)]
pub struct Layout {
    version: u32,
    fixed_size: u32,
    element_size: u32,
    elements_are_references: u32,
    reference_count: u32,
}

impl Layout {
    /// Whether objects of this layout have a length.
    #[inline]
    pub fn is_array(&self) -> bool {
        self.element_size != 0
    }

    /// The size in bytes of an object with `length` elements, or more than any heap holds.
    #[inline]
    pub fn size_with(&self, length: usize) -> usize {
        let elements = (self.element_size as usize).saturating_mul(length).min(1 << 60);
        (self.fixed_size as usize + elements).next_multiple_of(WORD)
    }
}

/// A whole object, with its layout. A collector may overwrite the header once it has this.
#[derive(Clone, Copy)]
pub struct Object {
    start: *mut usize,
    layout: *const Layout,
}

impl Object {
    /// The object at `address`, if `layout` is one that this runtime knows.
    ///
    /// # Safety
    ///
    /// `address` must be the start of an object that stays mapped while the result is used, and
    /// `layout` what the program put in its header.
    #[inline]
    pub unsafe fn new(address: usize, layout: usize) -> Option<Self> {
        let layout = layout as *const Layout;
        // SAFETY: a header is null until it is written, and then points to a constant.
        let version = unsafe { layout.as_ref() }?.version;
        matches!(version & VERSION_BITS, 1 | 2)
            .then_some(Self { start: address as *mut usize, layout })
    }

    /// The object at an address to which [`Self::copy_to`] has copied one.
    ///
    /// # Safety
    ///
    /// The header must still be what that wrote.
    #[inline]
    pub unsafe fn copied(address: usize) -> Self {
        let start = address as *mut usize;
        // SAFETY: the header is the layout that `new` has checked.
        Self { start, layout: unsafe { *start } as *const Layout }
    }

    #[inline]
    fn layout(&self) -> &Layout {
        // SAFETY: it was checked when the object was first met, and it is a constant.
        unsafe { &*self.layout }
    }

    #[inline]
    fn length(self) -> usize {
        // SAFETY: this is only asked of arrays, whose length follows the header.
        unsafe { *self.start.add(1) }
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(self) -> usize {
        match self.layout().is_array() {
            true => self.layout().size_with(self.length()),
            false => (self.layout().fixed_size as usize).next_multiple_of(WORD),
        }
    }

    /// Copies the object, and gives the copy a plain header.
    ///
    /// # Safety
    ///
    /// `size` must be the object's, and that many bytes at `address` must be free.
    #[inline]
    pub unsafe fn copy_to(self, address: usize, size: usize) {
        let (from, to) = (self.start, address as *mut usize);
        // SAFETY: the caller vouches for both ranges, and each arm stays within `size` bytes.
        unsafe {
            // Most objects are small, and a call of memcpy would cost more than they do. The two
            // pieces of an arm may overlap.
            let both_ends = |words: usize| {
                let last = size / WORD - words;
                from.copy_to_nonoverlapping(to, words);
                from.add(last).copy_to_nonoverlapping(to.add(last), words);
            };
            match size {
                16..=32 => both_ends(2),
                33..=64 => both_ends(4),
                _ => from.copy_to_nonoverlapping(to, size / WORD),
            }
            *to = self.layout as usize;
        }
    }

    /// The name of its layout, as a C string. Version 1 has none.
    pub fn name(self) -> Option<*const c_char> {
        // SAFETY: it lies in front of a later descriptor.
        let name = || unsafe { *self.layout.cast::<*const c_char>().sub(1) };
        (self.layout().version & VERSION_BITS > 1).then(name)
    }

    /// The offsets of the fields that are references.
    #[inline(always)]
    fn offsets(&self) -> &[u32] {
        let count = self.layout().reference_count as usize;
        // SAFETY: that many offsets follow the layout's head.
        unsafe { slice::from_raw_parts(self.layout.add(1).cast::<u32>(), count) }
    }

    #[inline(always)]
    fn irregular(&self) -> Option<Irregular<'_>> {
        // SAFETY: the bit says that three numbers follow the offsets, and then two lists of those lengths.
        (self.layout().version & IRREGULAR != 0).then(|| unsafe {
            let head = self.layout.add(1).cast::<u32>().add(self.offsets().len());
            let [are_weak, keys, inside] = head.cast::<[u32; 3]>().read().map(|it| it as usize);
            let (keys, inside) = slice::from_raw_parts(head.add(3), keys + inside).split_at(keys);
            Irregular { has_weak_elements: are_weak != 0, keys, inside }
        })
    }

    #[inline(always)]
    fn at(self, offset: usize) -> *mut usize {
        self.start.wrapping_byte_add(offset)
    }

    /// Whether [`Self::for_each_weak_slot`] may have anything to visit.
    #[inline(always)]
    pub fn has_weak_slots(self) -> bool {
        self.irregular().is_some_and(|it| it.has_weak_elements || !it.keys.is_empty())
    }

    /// Gives `visit` the address of each reference that keeps its object alive.
    #[inline(always)]
    pub fn for_each_slot(self, mut visit: impl FnMut(*mut usize)) {
        let elements = self.for_each_field(&mut visit);
        for index in 0..elements.len() / WORD {
            visit((elements.start + index * WORD) as *mut usize);
        }
    }

    /// The same, but elements that are such references are left out. It returns their addresses.
    #[inline(always)]
    pub fn for_each_field(self, mut visit: impl FnMut(*mut usize)) -> Range<usize> {
        let (layout, mut offsets) = (self.layout(), self.offsets());
        let (first, mut has_references) =
            (layout.fixed_size as usize, layout.elements_are_references != 0);
        if let Some(Irregular { has_weak_elements, keys, inside }) = self.irregular() {
            offsets = &offsets[..offsets.len().saturating_sub(keys.len())];
            has_references &= !has_weak_elements;
            for index in 0..if inside.is_empty() { 0 } else { self.length() } {
                for &offset in inside {
                    visit(self.at(first + index * layout.element_size as usize + offset as usize));
                }
            }
        }
        for &offset in offsets {
            visit(self.at(offset as usize));
        }
        let start = self.at(first) as usize;
        start..start + if has_references { self.length() * WORD } else { 0 }
    }

    /// Gives `visit` the address of each other reference, and that of its key.
    pub fn for_each_weak_slot(self, mut visit: impl FnMut(*mut usize, *mut usize)) {
        let Irregular { has_weak_elements, keys, .. } = self.irregular().unwrap_or_default();
        for (&offset, &key) in self.offsets().iter().rev().zip(keys.iter().rev()) {
            visit(self.at(offset as usize), self.at(key as usize));
        }
        for index in 0..if has_weak_elements { self.length() } else { 0 } {
            let slot = self.at(self.layout().fixed_size as usize + index * WORD);
            visit(slot, slot);
        }
    }
}
