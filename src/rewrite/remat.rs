//! Rematerialisation: which derived pointers are computed again in place of being relocated.

use cranelift_entity::PrimaryMap;

use super::{
    bases::{Base, Bases},
    snapshot::{Origin, Ref, Snapshot},
};

/// No longer chain of offsets and casts is computed again, however cheap it is.
pub const LONGEST_CHAIN: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RematPlace {
    /// The pointer is never live across a statepoint, nor a block argument.
    AtUses,
    AfterStatepoints,
}

#[derive(Clone, Copy)]
pub struct Remat {
    /// A chain must cost less.
    pub threshold: u32,
    pub place: RematPlace,
}

impl Default for Remat {
    fn default() -> Self {
        Self { threshold: 6, place: RematPlace::AtUses }
    }
}

/// The offsets and casts that lead to a reference from one that is made in some other way.
#[derive(Clone, Copy, Default)]
struct Chain {
    last_operand: Option<Ref>,
    cost: u32,
    length: u32,
}

pub struct Chains {
    chains: PrimaryMap<Ref, Chain>,
    remat: Remat,
}

impl Chains {
    pub fn new(snapshot: &Snapshot, bases: &Bases, remat: Remat) -> Self {
        let mut chains: PrimaryMap<Ref, Chain> =
            PrimaryMap::with_capacity(snapshot.definitions.len());
        for (value, definition) in &snapshot.definitions {
            let link = match definition.origin {
                _ if bases.of(value) == Base::Value(value) => None,
                Origin::Copy(from) => Some((from, 0)),
                Origin::Offset(from, cost) | Origin::Spread(from, cost) => Some((from, cost)),
                _ => None,
            };
            chains.push(link.map_or_else(Chain::default, |(from, cost)| Chain {
                last_operand: Some(from),
                cost: chains[from].cost.saturating_add(cost),
                length: chains[from].length + 1,
            }));
        }
        Self { chains, remat }
    }

    /// What is live in place of `value`: the start of the cheap chain that its uses compute it by.
    pub fn root(&self, value: Ref) -> Ref {
        let sources =
            std::iter::successors(Some(value), |&link| self.source(link, RematPlace::AtUses, 1));
        sources.last().unwrap_or(value)
    }

    /// What to compute `value` from, if `copies` of its chain at such a place are cheap.
    pub fn source(&self, value: Ref, place: RematPlace, copies: u32) -> Option<Ref> {
        let Chain { last_operand, cost, length } = self.chains[value];
        let cheap = cost.saturating_mul(copies) < self.remat.threshold && length <= LONGEST_CHAIN;
        last_operand.filter(|_| cheap && place == self.remat.place)
    }
}
