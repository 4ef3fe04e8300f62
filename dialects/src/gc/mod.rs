//! Typed views of the `gc` dialect's ops. `include/gc-mlir` defines them.

use std::ffi::c_void;

use melior::dialect::DialectRegistry;

use crate::ffi;

/// Adds the dialect and its interfaces to `registry`.
pub fn register(registry: &DialectRegistry) {
    mlir!(gcRegisterDialect(registry.to_raw()));
}

/// [`register`], as the callback of a dialect plug-in.
///
/// # Safety
///
/// `registry` must point to a C++ `DialectRegistry`.
pub unsafe extern "C" fn register_in_host(registry: *mut c_void) {
    mlir!(gcRegisterDialect(ffi::MlirDialectRegistry { ptr: registry }));
}

/// The dialect's handle for MLIR's C API.
pub fn handle() -> ffi::MlirDialectHandle {
    mlir!(gcDialectHandle())
}

/// Whether `ty` is `!gc.ref`, with or without a layout.
pub fn is_ref(ty: melior::ir::Type) -> bool {
    mlir!(gcTypeIsRef(melior::ir::TypeLike::to_raw(&ty)))
}

/// Spells every reference in `root` as `!llvm.ptr<1>`, if the LLVM dialect has been given one of
/// the gc dialect's types. Says whether it has.
pub fn spell_references_for_llvm(root: crate::ir::Op) -> bool {
    mlir!(gcSpellReferencesForLlvm(root.raw))
}

/// Defines a view of the ops with the given names.
macro_rules! view {
    ($(#[$doc:meta])* $view:ident = $($name:literal)|+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $view<'c>(Op<'c>);

        impl<'c> $view<'c> {
            /// The view, if `op` is of this kind.
            pub fn of(op: Op<'c>) -> Option<Self> {
                matches!(op.name().as_str(), $($name)|+).then_some(Self(op))
            }

            /// The op itself.
            pub fn op(self) -> Op<'c> {
                self.0
            }
        }
    };
}

mod heap;
mod safepoints;

pub use heap::{Constant, Layout, MemberKind, New, Path, Place};
pub use safepoints::{
    Continuation, LandingPad, PendingCall, Relocate, RelocateFactory, Segment, Statepoint,
};

/// Moves the pointers and the variables of `spaces` to address space 1, throughout a module. A cast
/// between two of them stays, though LLVM would refuse it.
pub fn merge_address_spaces(module: crate::ir::Op, spaces: &[u32]) {
    mlir!(gcMergeAddressSpaces(module.raw, spaces.as_ptr(), spaces.len()));
}
