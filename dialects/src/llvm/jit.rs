//! ORC's linker, which puts object files into this process.

use std::ptr::NonNull;

use crate::ffi::{self, GcSymbol, capture, lossy, string_ref};

/// Links objects, and registers their unwind tables. Dropping it frees them all.
pub struct Linker(NonNull<ffi::GcLinker>);

/// An object in memory.
pub struct Linked(NonNull<ffi::GcLinked>);

// SAFETY: ORC's session belongs to no thread.
unsafe impl Send for Linker {}
// SAFETY: as above.
unsafe impl Send for Linked {}

impl Linker {
    /// One that has linked nothing.
    pub fn new() -> Result<Self, String> {
        let (linker, reason) = capture(|write, data| mlir!(gcLinkerCreate(write, data)));
        NonNull::new(linker).map(Self).ok_or_else(|| lossy(&reason))
    }

    /// Links `object` with `imports` alone, and gives the address of each of `exports`. What none of
    /// those leads to is left out. No code is run.
    pub fn link(
        &mut self,
        object: &[u8],
        imports: &[(Vec<u8>, usize)],
        exports: &[&[u8]],
    ) -> Result<(Linked, Vec<usize>), String> {
        let symbol = |name: &[u8], address| GcSymbol { name: string_ref(name), address };
        let imports = Vec::from_iter(imports.iter().map(|it| symbol(&it.0, it.1 as u64)));
        let mut exports = Vec::from_iter(exports.iter().map(|name| symbol(name, 0)));
        // SAFETY: each list comes with its length, and the shim copies the object and the names.
        let (linked, reason) = capture(|write, data| unsafe {
            let (linker, object) = (self.0.as_ptr(), string_ref(object));
            let (wanted, count) = (exports.as_mut_ptr(), exports.len());
            ffi::gcLink(linker, object, imports.as_ptr(), imports.len(), wanted, count, write, data)
        });
        let linked = NonNull::new(linked).map(Linked).ok_or_else(|| lossy(&reason))?;
        Ok((linked, exports.iter().map(|symbol| symbol.address as usize).collect()))
    }

    /// Frees an object's memory, for the next ones.
    ///
    /// # Safety
    ///
    /// This must have linked it, and nothing may use it any more.
    pub unsafe fn free(&mut self, linked: Linked) {
        // SAFETY: the caller vouches for it.
        unsafe { ffi::gcLinkedFree(self.0.as_ptr(), linked.0.as_ptr()) };
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        mlir!(gcLinkerDestroy(self.0.as_ptr()));
    }
}
