//! How objects lie in memory. `gc_mlir_layout` in the C header is the contract with the compiler.

use core::slice;

/// The size of a reference, and the alignment of every object.
pub const WORD: usize = size_of::<usize>();
const LAYOUT_VERSION: u32 = 1;

/// Whether a reference is neither null nor a tagged integer. It may still lie outside the heap.
#[inline]
pub fn may_be_object(reference: usize) -> bool {
    reference != 0 && reference & 1 == 0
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
        (version == LAYOUT_VERSION).then_some(Self { start: address as *mut usize, layout })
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

    /// Gives `visit` the address of each field and element that is a reference.
    #[inline(always)]
    pub fn for_each_slot(self, mut visit: impl FnMut(*mut usize)) {
        let layout = self.layout();
        let count = layout.reference_count as usize;
        // SAFETY: that many offsets follow the layout's head.
        let offsets = unsafe { slice::from_raw_parts(self.layout.add(1).cast::<u32>(), count) };
        for &offset in offsets {
            visit(self.start.wrapping_byte_add(offset as usize));
        }
        if layout.elements_are_references != 0 {
            let first = self.start.wrapping_byte_add(layout.fixed_size as usize);
            for index in 0..self.length() {
                visit(first.wrapping_add(index));
            }
        }
    }
}
