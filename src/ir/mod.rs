//! What the passes share for reading and editing MLIR.

mod branch;
mod bundles;
mod cfg;
mod comparison;
mod invoke;
mod kind;
mod llvm;
mod tagged;

pub use branch::{jump, pass_along_edge, split_edge};
pub use bundles::{bundles, listed_regions};
pub use cfg::Cfg;
pub use comparison::{Equality, boolean, constant_integer, not, uncopied};
pub use invoke::isolate_successors;
pub use kind::{Kind, Kinds};
pub use llvm::{BuildLlvm, DYNAMIC, cast_reference, null_reference};
pub use tagged::{ADDRESS_CAST, is_address_cast, is_small_integer};
