//! Reads an address again where an optimiser may have reused an earlier reading.
//!
//! LLVM's casts of a reference are pure, so two on either side of a safepoint get merged. That leaves
//! one cast with uses on both sides, and an address from before a collection is of use to nobody.

use gc_mlir_dialects::ir::Builder;

use crate::{
    program::{Function, Program},
    verify,
};

/// Returns whether it added a cast, whose reference must then be relocated.
pub fn read_again<'c>(program: &Program<'c>, function: &Function<'c>) -> bool {
    let uses = verify::merged_addresses(program, function);
    for &(user, position) in &uses {
        let cast = user.operand(position).defining_op().expect("it is a cast");
        user.set_operand(position, Builder::before(user).clone_op(cast).result());
    }
    !uses.is_empty()
}
