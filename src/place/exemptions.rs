//! Loops that need no poll because their trip count fits a number of bits.

use gc_mlir_dialects::ir::{Op, Region};

use super::{
    counted::{capped_trips, trip_bounds},
    flow::Flow,
};
use crate::ir::constant_integer;

pub fn fits(trips: u128, width: u32) -> bool {
    u128::BITS - trips.leading_zeros() <= width
}

/// The most trips of a structured loop: its constant count, or failing that a cap on its limit, or
/// what its counter can count.
pub fn structured_trips(looping: Op) -> Option<u128> {
    let by_type = || {
        let width = looping.loop_counter()?.ty().integer_width()?;
        Some(1u128.checked_shl(width)? - 1)
    };
    // A count that follows from how two variables are related would be out of the verifier's sight
    // once the loop is lowered.
    let mut bounds =
        looping.operands().take(looping.operand_count().saturating_sub(looping.results().len()));
    let is_fixed = bounds.all(|bound| constant_integer(bound).is_some());
    looping
        .trip_count()
        .filter(|_| is_fixed)
        .map(u128::from)
        .or_else(|| capped_trips(looping))
        .or_else(by_type)
}

/// Whether a structured loop is exempt.
pub fn is_short(looping: Op, width: u32) -> bool {
    structured_trips(looping).is_some_and(|trips| fits(trips, width))
}

/// The exempt back edges of a region, each as a branch and the position of its successor.
pub fn counted_edges(region: Region<'_>, width: u32) -> Vec<(Op<'_>, usize)> {
    let Some(flow) = Flow::new(region) else {
        return Vec::new();
    };
    let short = trip_bounds(&flow).into_iter().filter(|&(_, trips)| fits(trips, width));
    short.map(|(edge, _)| flow.branches[edge]).collect()
}
