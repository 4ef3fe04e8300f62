//! Saturates a function with rules, and extracts the result.
//!
//! Effects and control flow stay in a fixed skeleton, of which the engine sees only [`Point`]s.
//! Pure ops and relocates enter the e-graph. Live lists are not uses: a relocate or a block
//! argument survives only if a real use needs it.

mod analysis;
mod cheapest;
mod classes;
mod extract;
mod function;
mod groups;
mod index;
mod matching;
mod saturate;
mod seeds;
mod sets;

pub(crate) use analysis::{EGraph, Knowledge};
pub use cheapest::Preference;
pub use extract::{Choice, Extracted, Step};
pub use function::{Definition, Function, Point, Use, Value, ValueId};
pub(crate) use matching::{apply, instantiate};
pub use saturate::Firing;

use crate::{facts::Promises, rule::Rule};

/// Rules that are ready to run, on any number of threads.
pub struct Rules<'a> {
    all: &'a [Rule],
    index: index::Index,
    outcomes: seeds::Outcomes,
}

impl<'a> Rules<'a> {
    /// They apply in this order.
    pub fn new(all: &'a [Rule]) -> Self {
        Self { all, index: index::Index::new(all), outcomes: Default::default() }
    }
}

/// How to simplify.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The rules to apply.
    pub rules: &'a Rules<'a>,
    /// What the function's strategy promises.
    pub promises: Promises,
    /// How many nodes the rules may add for each that the function has. Unlike a time limit, this
    /// gives the same result on every run.
    pub budget: usize,
    /// Which terms to extract.
    pub preference: Preference,
}

/// The result of [`simplify`].
pub struct Simplified {
    /// What the function should become.
    pub extracted: Extracted,
    /// Each time that a rule taught something new.
    pub firings: Vec<Firing>,
    /// Whether the rules were stopped early. The result is right even so.
    pub out_of_budget: bool,
}

/// Simplifies one function.
pub fn simplify(function: &Function, settings: Settings) -> Simplified {
    let (classes, firings, out_of_budget) = groups::saturate_all(function, settings);
    let extracted = extract::extract(function, &classes, settings);
    Simplified { extracted, firings, out_of_budget }
}
