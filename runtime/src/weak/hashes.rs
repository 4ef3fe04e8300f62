//! Identity hashes. They lie in a table by address, so that an object which never asks has none.

use std::{
    mem,
    sync::{LazyLock, Mutex},
};

use hashbrown::HashMap;

use super::tracer::Tracer;
use crate::support::lock;

#[derive(Default)]
struct Table {
    /// Those that the last collection has seen, and those that have been given out since.
    old: HashMap<usize, u64>,
    new: HashMap<usize, u64>,
    count: u64,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

/// The calling thread must be running.
pub fn of(object: usize) -> u64 {
    let Table { old, new, count } = &mut *lock(&TABLE);
    let next = || {
        *count += 1;
        scrambled(*count)
    };
    *old.get(&object).unwrap_or_else(|| new.entry(object).or_insert_with(next))
}

/// Spreads a number over all 64 bits. No two give the same, and only 0 gives 0.
pub fn scrambled(number: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    (0..2).fold(number, |bits, _| {
        let product = bits.wrapping_mul(GOLDEN_RATIO);
        product ^ (product >> 32)
    })
}

/// Follows the objects that have moved, and forgets the dead. Old ones change only when `everything`
/// is collected.
pub fn update(tracer: &mut dyn Tracer, everything: bool) {
    let Table { old, new, .. } = &mut *lock(&TABLE);
    let older = if everything { mem::take(old) } else { HashMap::new() };
    old.reserve(older.len());
    let all = older.into_iter().chain(mem::take(new));
    old.extend(all.map(|(object, hash)| (tracer.survivor(object), hash)).filter(|it| it.0 != 0));
}
