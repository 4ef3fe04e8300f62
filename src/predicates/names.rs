//! The name that each value has at the place that a walk has reached.
//!
//! A predicate only promises a copy. The op is made when the first use asks for it.

use std::ops::Range;

use gc_mlir_dialects::ir::{Builder, Op, Value};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::conditions::Premise;
use crate::model::Build;

/// Premises that come into force together.
pub type Group = Range<usize>;

struct Promise<'c> {
    predicate: Premise<'c>,
    /// The branch or the assume, which the copy goes in front of.
    anchor: Op<'c>,
    /// The promise that this one hides, whose copy it copies.
    outer: Option<usize>,
    copy: Option<Value<'c>>,
}

#[derive(Default)]
pub struct Names<'c> {
    promises: Vec<Promise<'c>>,
    /// The promises in force, in the order in which they came into it.
    in_force: Vec<usize>,
    innermost: HashMap<Value<'c>, usize>,
    originals: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Names<'c> {
    /// The value that `value` is a new copy of, or itself.
    pub fn original(&self, value: Value<'c>) -> Value<'c> {
        self.originals.get(&value).copied().unwrap_or(value)
    }

    /// How many predicates are in force, to go back to with [`Self::leave`].
    pub fn depth(&self) -> usize {
        self.in_force.len()
    }

    /// Promises a copy for each predicate, and puts them in force.
    pub fn learn(
        &mut self,
        anchor: Op<'c>,
        predicates: impl IntoIterator<Item = Premise<'c>>,
    ) -> Group {
        let start = self.promises.len();
        for predicate in predicates {
            let outer = self.innermost.get(&predicate.value).copied();
            self.promises.push(Promise { predicate, anchor, outer, copy: None });
            self.enter(self.promises.len() - 1..self.promises.len());
        }
        start..self.promises.len()
    }

    /// Puts a group in force again. The same others must be in force as when it was learnt.
    pub fn enter(&mut self, group: Group) {
        for promise in group {
            self.innermost.insert(self.promises[promise].predicate.value, promise);
            self.in_force.push(promise);
        }
    }

    pub fn leave(&mut self, depth: usize) {
        for promise in self.in_force.drain(depth..).rev() {
            let Promise { predicate, outer, .. } = self.promises[promise];
            match outer {
                Some(outer) => self.innermost.insert(predicate.value, outer),
                None => self.innermost.remove(&predicate.value),
            };
        }
    }

    /// Gives the operands of `op` at `positions` their present names.
    pub fn rename(&mut self, op: Op<'c>, positions: Range<usize>) {
        if self.in_force.is_empty() {
            return;
        }
        for position in positions {
            if let Some(&promise) = self.innermost.get(&self.original(op.operand(position))) {
                op.set_operand(position, self.copy(promise));
            }
        }
    }

    fn copy(&mut self, wanted: usize) -> Value<'c> {
        let original = self.promises[wanted].predicate.value;
        let mut missing: SmallVec<[usize; 4]> = SmallVec::new();
        let mut chain = std::iter::successors(Some(wanted), |&inner| self.promises[inner].outer);
        let made = chain.find_map(|promise| {
            missing.extend(self.promises[promise].copy.is_none().then_some(promise));
            self.promises[promise].copy
        });

        missing.into_iter().rev().fold(made.unwrap_or(original), |name, promise| {
            let Promise { predicate, anchor, .. } = self.promises[promise];
            let Premise { condition, outcome, is_null, .. } = predicate;
            let copy = Builder::before(anchor).predicated([name, condition], outcome, is_null);
            self.originals.insert(copy, original);
            *self.promises[promise].copy.insert(copy)
        })
    }
}
