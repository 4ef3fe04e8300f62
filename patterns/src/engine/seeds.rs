//! The facts of block arguments, which are leaves to the rules.
//!
//! This is an optimistic dataflow analysis: an argument has every fact until one of its inputs
//! lacks it, so null and undef are found around loops. Facts only ever go away, so it ends.

use smallvec::SmallVec;

use super::{Definition, Function, ValueId};
use crate::{
    facts::{Fact, Facts, Promises, Property},
    term::Operator,
};

/// The facts of each value that is a leaf.
pub fn argument_facts(function: &Function, promises: Promises) -> Vec<Facts> {
    let count = function.values.len();
    // Linked lists of the values that each one flows into.
    let (mut first_user, mut users) = (vec![usize::MAX; count], Vec::new());
    for user in 0..count {
        for source in sources(function, user) {
            users.push((user, std::mem::replace(&mut first_user[source], users.len())));
        }
    }

    // Nothing stands for a value that has not been reached yet.
    let mut facts: Vec<Option<Facts>> = vec![None; count];
    let mut open: Vec<(ValueId, Facts)> = Vec::new();
    open.extend((0..count).filter_map(|value| Some((value, own_facts(function, value)?))));
    while let Some((value, arriving)) = open.pop() {
        let met = facts[value].map_or(arriving, |known| known.common(arriving));
        if facts[value].replace(met) == Some(met) {
            continue;
        }
        let mut link = first_user[value];
        while let Some(&(user, next)) = users.get(link) {
            let relocates =
                matches!(function.values[user].definition, Definition::Op(Operator::Relocate, _));
            open.push((user, if relocates { relocated(met, promises) } else { met }));
            link = next;
        }
    }
    facts.into_iter().map(Option::unwrap_or_default).collect()
}

/// The values whose facts `value` takes over, if it is one of them or a relocated base.
fn sources(function: &Function, value: ValueId) -> SmallVec<[ValueId; 3]> {
    match &function.values[value].definition {
        Definition::Argument(inputs) => {
            function.inputs[inputs.clone()].iter().map(|u| u.value).collect()
        }
        Definition::Op(Operator::Cast | Operator::Copy, operands) => operands.clone(),
        Definition::Op(Operator::Select, operands) => operands[1..].into(),
        Definition::Op(Operator::Relocate, operands) if operands[1] == operands[2] => {
            operands[2..].into()
        }
        _ => SmallVec::new(),
    }
}

/// The facts of a value that has no sources.
fn own_facts(function: &Function, value: ValueId) -> Option<Facts> {
    match function.values[value].definition {
        Definition::Opaque(facts) | Definition::Refined(_, facts) => Some(facts),
        Definition::Op(Operator::Null(_), _) => Some(Fact::Null.into()),
        Definition::Op(Operator::Undef(_), _) => Some(Fact::Undef.into()),
        Definition::Op(Operator::Poison(_), _) => Some(Fact::Poison.into()),
        _ => sources(function, value).is_empty().then(Facts::default),
    }
}

/// What is left of a base's facts after a statepoint. The rules say the same of relocates.
fn relocated(facts: Facts, promises: Promises) -> Facts {
    let mut surviving = Facts::aligned_like(promises.object_alignment).and(Fact::NonNull);
    if promises.has(Property::NullSurvives) {
        surviving = surviving.and(Fact::Null);
    }
    if promises.has(Property::UndefSurvives) {
        surviving = surviving.and(Fact::Undef).and(Fact::Poison);
    }
    facts.common(surviving)
}
