//! Reads an address again where an optimiser may have reused an earlier reading.
//!
//! LLVM's casts of a reference are pure, so two on either side of a safepoint get merged. That leaves
//! one cast with uses on both sides, and an address from before a collection is of use to nobody.

use gc_mlir_dialects::ir::{Builder, Op};
use hashbrown::HashSet;

use super::Rewriter;
use crate::{
    analysis::op_epochs,
    model::{Flow, is_literal},
};

impl<'c> Rewriter<'_, 'c> {
    /// Gives each stale use of such a cast a copy of its own, and says whether there was any. Its
    /// reference must then be relocated.
    pub fn read_addresses_again(&self) -> bool {
        let Self { program, function, .. } = *self;
        let epochs = op_epochs(&Flow::of_runs(function.body), |op| {
            program.collects(function, op).moves_objects()
        });
        let is_cast = |op: &Op<'c>| {
            function.strategy.exposes_address(*op) && op.is_pure() && !is_literal(op.operand(0))
        };
        let is_fresh = |user: Op<'c>, cast: Op<'c>| epochs.get(&user) == epochs.get(&cast);
        let casts = Vec::from_iter(function.op.descendants().filter(is_cast));
        let users =
            |cast: Op<'c>| cast.result().uses().filter(|(user, _)| epochs.contains_key(user));
        // An op that also takes a fresh address means to tell the two apart.
        let fresh =
            casts.iter().flat_map(|&cast| users(cast).filter(move |it| is_fresh(it.0, cast)));
        let has_fresh: HashSet<Op> = fresh.map(|(user, _)| user).collect();
        let merged = casts.iter().filter(|&&cast| users(cast).any(|it| is_fresh(it.0, cast)));
        let mut stale =
            Vec::from_iter(merged.flat_map(|&cast| users(cast).map(move |it| (cast, it))));
        stale
            .retain(|(_, (user, _))| !has_fresh.contains(user) && function.consumes_address(*user));
        for &(cast, (user, position)) in &stale {
            user.set_operand(position, Builder::before(user).clone_op(cast).result());
        }
        !stale.is_empty()
    }
}
