//! How objects lie in memory. `gc_mlir_layout` in the C header is the contract with the compiler.

use std::slice;

use crate::error::Fatal;

const LAYOUT_VERSION: u32 = 1;
const WORD: usize = size_of::<usize>();
/// Marks a header that holds the object's new address. Layouts are aligned, so theirs lack it.
const MOVED: usize = 1;

#[repr(C)]
struct Layout {
    version: u32,
    fixed_size: u32,
    element_size: u32,
    elements_are_references: u32,
    reference_count: u32,
}

/// A whole object in the heap.
#[derive(Clone, Copy)]
pub struct Object(*mut usize);

impl Object {
    /// # Safety
    ///
    /// `address` must be the start of an object, which stays mapped while the result is used.
    pub unsafe fn at(address: usize) -> Self {
        Self(address as *mut usize)
    }

    fn header(self) -> usize {
        // SAFETY: every object starts with a header.
        unsafe { *self.0 }
    }

    /// Where the object has been copied to, if it has.
    pub fn new_address(self) -> Option<usize> {
        (self.header() & MOVED != 0).then(|| self.header() & !MOVED)
    }

    fn layout(self) -> *const Layout {
        debug_assert!(self.new_address().is_none());
        self.header() as *const Layout
    }

    fn length(self) -> usize {
        // SAFETY: this is only asked of arrays, whose length follows the header.
        unsafe { *self.0.add(1) }
    }

    /// The size in bytes of an object that has not moved.
    pub fn size(self) -> usize {
        // SAFETY: the header of such an object points to its layout, a constant of the program.
        let layout = unsafe { self.layout().as_ref() };
        let Some(layout) = layout.filter(|layout| layout.version == LAYOUT_VERSION) else {
            Fatal::BadObject(self.0 as usize).exit()
        };
        let elements = match layout.element_size as usize {
            0 => 0,
            size => size * self.length(),
        };
        (layout.fixed_size as usize + elements).next_multiple_of(WORD)
    }

    /// Copies the object and leaves its new address behind.
    ///
    /// # Safety
    ///
    /// `size` must be the object's, and that many bytes at `address` must be free.
    pub unsafe fn move_to(self, address: usize, size: usize) {
        // SAFETY: the caller vouches for both ranges.
        unsafe {
            (self.0).copy_to_nonoverlapping(address as *mut usize, size / WORD);
            *self.0 = address | MOVED;
        }
    }

    /// Passes each reference in an object that has not moved through `forward`.
    pub fn update_references(self, mut forward: impl FnMut(usize) -> usize) {
        // SAFETY: the offsets follow the layout's head, and they and the elements are words inside
        // the object.
        unsafe {
            let mut update = |offset: usize| {
                let field = self.0.byte_add(offset);
                *field = forward(*field);
            };
            let (layout, offsets) = (&*self.layout(), self.layout().add(1).cast::<u32>());
            for &offset in slice::from_raw_parts(offsets, layout.reference_count as usize) {
                update(offset as usize);
            }
            if layout.elements_are_references != 0 {
                for index in 0..self.length() {
                    update(layout.fixed_size as usize + index * WORD);
                }
            }
        }
    }
}
