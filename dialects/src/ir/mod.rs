//! Small `Copy` handles to MLIR's objects, for passes that read and edit IR in bulk.
//!
//! melior's types remain the boundary to users. These add what passes need on top of them: hashing,
//! sharing between threads, use lists, and MLIR's interfaces. As in MLIR itself,
//! threads may read anything, and each may edit the inside of a function of its own.

/// Defines a handle: a non-null pointer to an MLIR object in the context `'c`.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(transparent)]
        pub struct $name<'c> {
            pub(crate) raw: $crate::ffi::$raw,
            context: std::marker::PhantomData<&'c ()>,
        }

        impl $name<'_> {
            #[inline]
            pub(crate) fn nullable(raw: $crate::ffi::$raw) -> Option<Self> {
                let context = std::marker::PhantomData;
                (!raw.ptr.is_null()).then_some(Self { raw, context })
            }

            #[allow(dead_code, reason = "some objects are only ever looked for")]
            #[inline]
            #[track_caller]
            pub(crate) fn new(raw: $crate::ffi::$raw) -> Self {
                Self::nullable(raw).expect(concat!("MLIR gave a null ", stringify!($name)))
            }
        }

        impl PartialEq for $name<'_> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                state.write_usize(self.raw.ptr.addr());
            }
        }

        // SAFETY: MLIR's objects belong to no thread.
        unsafe impl Send for $name<'_> {}
        // SAFETY: the context locks its own tables, and threads edit separate functions.
        unsafe impl Sync for $name<'_> {}
    };
}

mod attribute;
mod block;
mod builder;
mod context;
mod erase;
mod interfaces;
mod op;
mod types;
mod value;

pub use attribute::{Attribute, Name};
pub use block::{Block, Region};
pub use builder::{Builder, NewOp};
pub use context::{Context, Location, Severity};
pub use erase::Edit;
pub use interfaces::{Call, Callee, GepFlags, StructuredLowering};
pub use op::Op;
pub use types::{DataLayout, Type};
pub use value::{Value, ValueNames};
