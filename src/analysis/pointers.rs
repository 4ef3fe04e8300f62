//! What is done through a pointer, and through all that it becomes within its function.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Op, Value},
};
use hashbrown::{HashMap, HashSet};

use crate::model::{
    Dialect, Function, Kind, Meaning, Offsets, Variable, Words, call_parts, indices_of, is_literal,
    made_by, receivers, size_of, target::WORD,
};

/// An operand that is the pointer or is made from it, of an op that does more than pass it on.
#[derive(Clone, Copy)]
pub struct Touch<'c> {
    pub op: Op<'c>,
    pub position: usize,
    pub at: Offsets,
    /// Whether the operand can be nothing else. After a merge it can.
    pub is_certain: bool,
}

/// The values that an operand of `user`, in `owner`, is passed on to as a pointer.
fn passed_on<'c>(owner: Op<'c>, user: Op<'c>, position: usize) -> Vec<Value<'c>> {
    match (user.kind(), position) {
        (Kind::Offset | Kind::Mask | Kind::Launder | Kind::Cast(_), 0) | (Kind::Select, 1..) => {
            user.results().collect()
        }
        _ => receivers(owner, user, position),
    }
}

/// Follows a `pointer` of `owner`, also through variables. `function` gives the sizes of types.
pub fn touches<'c>(function: &Function<'c>, owner: Op<'c>, pointer: Value<'c>) -> Vec<Touch<'c>> {
    let (mut reached, mut open) = (HashMap::new(), vec![(pointer, Offsets::exactly(0), true)]);
    let (mut ends, mut variables) = (Vec::new(), HashMap::new());
    while let Some((value, at, is_certain)) = open.pop() {
        let old: Option<(Offsets, bool)> = reached.get(&value).copied();
        let new @ (at, is_certain) = old.map_or((at, is_certain), |old| (old.0.or(at), false));
        if reached.insert(value, new) == Some(new) {
            continue;
        }
        for (user, position) in value.uses() {
            let (kind, mut next) = (user.kind(), passed_on(owner, user, position));
            let mut is_sole = kind != Kind::Select && !user.has_regions() && user.next().is_some();
            if (kind, position) == (Kind::Store, 0)
                && let slot = user.operand(1)
                && let Some(variable) = variables.entry(slot).or_insert_with(|| Variable::of(slot))
            {
                next.extend(variable.loads.iter().map(|load| load.result()));
                is_sole = variable.stores.len() == 1;
            } else if next.is_empty() && old.is_none() {
                ends.push((user, position, value));
            }
            let at = match kind {
                Kind::Offset => at.plus(Offsets::added_by(function, user).unwrap_or(Offsets::ANY)),
                _ => at,
            };
            open.extend(next.into_iter().map(|next| (next, at, is_certain && is_sole)));
        }
    }
    let touch = |(op, position, value)| {
        let (at, is_certain) = reached[&value];
        Touch { op, position, at, is_certain }
    };
    ends.into_iter().map(touch).collect()
}

/// What an access takes one word for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WordAccess {
    pub at: Offsets,
    pub is_reference: bool,
    pub is_write: bool,
}

impl<'c> Touch<'c> {
    /// Which argument of a call or of an intrinsic the operand is.
    pub fn argument(self) -> Option<usize> {
        let all = call_parts(self.op).map_or(0..self.op.operand_count(), |call| call.arguments);
        all.contains(&self.position).then(|| self.position - all.start)
    }

    /// Whether the pointer itself goes into memory, or into a larger value.
    pub fn is_kept(self) -> bool {
        self.op.row().stored == Some(self.position)
    }

    /// The value that is read or written through the pointer, and whether it is written.
    pub fn value(self) -> Option<(Value<'c>, bool)> {
        let row = self.op.row();
        match row.kind {
            Kind::Load | Kind::HeapLoad => Some((self.op.result(), false)),
            _ if row.destination != Some(self.position) => None,
            _ => Some((self.op.operands().nth(row.stored?)?, true)),
        }
    }

    /// What it says about each word. A whole word that is a constant, an address or a mere copy may
    /// be either, and is left out.
    pub fn words(self, function: &Function<'c>) -> Vec<WordAccess> {
        const MOST_WORDS: u64 = 1024;
        let Some((value, is_write)) = self.value() else { return Vec::new() };
        let (ty, word) = (value.ty(), u64::from(WORD));
        let words =
            function.strategy.holds_reference(ty).then(|| Words::of(function, ty)).flatten();
        let bytes = size_of(function, ty).map_or(word, |extent| extent.bytes);
        let is_address = made_by(value, Kind::ToInteger);
        let is_address = is_address.is_some_and(|cast| function.strategy.exposes_address(cast));
        if words.is_none() && bytes >= word && (is_literal(value) || is_address || is_copy(value)) {
            return Vec::new();
        }
        let access = |index| {
            let offset = (index * word) as i64;
            let is_reference = words.as_ref().is_some_and(|words| words.is_reference_at(offset));
            WordAccess { at: self.at.plus(Offsets::exactly(offset)), is_reference, is_write }
        };
        (0..bytes.div_ceil(word).min(MOST_WORDS)).map(access).collect()
    }
}

/// Whether `value` is loaded only to be stored.
pub fn is_copy(value: Value) -> bool {
    let is_stored = |(user, position): (Op, usize)| (user.kind(), position) == (Kind::Store, 0);
    made_by(value, Kind::Load).is_some() && value.uses().all(is_stored)
}

/// The references of a function that may be derived pointers, as far as they stay out of memory.
pub struct Derived<'c> {
    owner: Op<'c>,
    values: HashSet<Value<'c>>,
}

impl<'c> Derived<'c> {
    pub fn of(function: &Function<'c>) -> Self {
        let moves = |op: &Op<'c>| match (op.kind(), op.dialect()) {
            (Kind::Offset, Dialect::Gc) => !matches!(Place::of(*op).path, Path::Here),
            (Kind::Offset, _) => indices_of(*op).any(|index| index != Some(0)),
            (kind, _) => kind == Kind::Mask,
        };
        let offsets = function.op.descendants().filter(moves).map(Op::result);
        let mut derived = Self { owner: function.op, values: HashSet::new() };
        derived.add(offsets.collect());
        derived
    }

    /// Adds some, and what they become. Returns those that are new.
    pub fn add(&mut self, mut open: Vec<Value<'c>>) -> Vec<Value<'c>> {
        let mut added = Vec::new();
        while let Some(value) = open.pop() {
            if value.ty().is_gc_operand() && self.values.insert(value) {
                open.extend(value.uses().flat_map(|(user, at)| passed_on(self.owner, user, at)));
                added.push(value);
            }
        }
        added
    }

    pub fn contains(&self, value: Value<'c>) -> bool {
        self.values.contains(&value)
    }
}
