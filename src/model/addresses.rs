//! Follows addresses from the casts that expose them.

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::{HashMap, HashSet};

use super::{Kind, Meaning, Operator, Strategy, constant_integer, made_by, member_path, receivers};

/// A mask below this keeps no more of an address than its tag or its offset in a page.
const PAGE: i64 = 4096;

/// How far an address is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// As long as it is plainly still an address.
    Address,
    /// Into all that is computed from it, which may be a hash or an address in disguise.
    Trace,
}

/// Maps each value that is reached to the op that it comes from.
pub type Origins<'c> = HashMap<Value<'c>, Op<'c>>;

/// A set of the outermost members of an aggregate, modulo 64. Any other value has all.
type Members = u64;

pub struct Spread<'a, 'c> {
    pub function: Op<'c>,
    pub strategy: &'a Strategy<'c>,
    pub reach: Reach,
}

impl<'c> Spread<'_, 'c> {
    pub fn from(&self, sources: &[Op<'c>]) -> Origins<'c> {
        // Whether a difference is an address depends on whether its right side is one.
        self.round(sources, &self.round(sources, &Origins::new(), None), None)
    }

    /// `known` has all addresses that may be subtracted.
    pub fn among(&self, sources: &[Op<'c>], known: &Origins<'c>) -> Origins<'c> {
        self.round(sources, known, None)
    }

    /// Like [`Self::among`], but also goes through each [`Variable`].
    pub fn with_variables(&self, sources: &[Op<'c>], known: &Origins<'c>) -> Origins<'c> {
        self.round(sources, known, Some(HashSet::new()))
    }

    /// Subtracting one of `known` gives no address; with none known, no subtraction does.
    fn round(
        &self,
        sources: &[Op<'c>],
        known: &Origins<'c>,
        mut slots: Option<HashSet<Value<'c>>>,
    ) -> Origins<'c> {
        let results = |&op: &Op<'c>| op.results().map(move |result| (result, op, Members::MAX));
        let mut open = Vec::from_iter(sources.iter().rev().flat_map(results));
        let mut reached: HashMap<Value, (Op, Members)> = HashMap::new();
        while let Some((value, source, members)) = open.pop() {
            if !self.has_room(value) {
                continue;
            }
            let (_, seen) = reached.entry(value).or_insert((source, 0));
            if members & !std::mem::replace(seen, *seen | members) == 0 {
                continue;
            }
            for (user, position) in value.uses() {
                let passed = match user.kind() {
                    Kind::Insert if position == 1 => member_of(user),
                    Kind::Insert => members,
                    Kind::Extract if members & member_of(user) != 0 => Members::MAX,
                    Kind::Extract => continue,
                    Kind::Store if position == 0 => {
                        let is_new =
                            slots.as_mut().is_some_and(|slots| slots.insert(user.operand(1)));
                        let variable = is_new.then(|| Variable::of(user.operand(1))).flatten();
                        let loads = variable.into_iter().flat_map(|variable| variable.loads);
                        open.extend(loads.map(|load| (load.result(), source, members)));
                        continue;
                    }
                    _ if self.carries(user, position, known) => members,
                    _ => {
                        let next = receivers(self.function, user, position).into_iter();
                        open.extend(next.map(|next| (next, source, members)));
                        continue;
                    }
                };
                open.extend(user.results().map(|result| (result, source, passed)));
            }
        }
        reached.into_iter().map(|(value, (source, _))| (value, source)).collect()
    }

    fn has_room(&self, value: Value<'c>) -> bool {
        // A heap may be small enough for 32 bits to say where in it an object is.
        let least = if self.reach == Reach::Address { 64 } else { 32 };
        value.ty().integer_width().is_none_or(|width| width >= least)
            && !self.strategy.is_movable(value.ty())
            && !value.ty().is_token()
    }

    /// Whether the results of `user` are reached from its operand at `position`.
    fn carries(&self, user: Op<'c>, position: usize, known: &Origins<'c>) -> bool {
        use Operator::{Add, And, Or, Remainder, ShiftLeft, ShiftRight, Subtract, Xor};
        let (other, is_trace) = (|| user.operand(1 - position), self.reach == Reach::Trace);
        match user.kind() {
            Kind::Binary(Subtract) => {
                position == 0 && !known.is_empty() && !known.contains_key(&other())
            }
            Kind::Binary(And) => {
                !constant_integer(other()).is_some_and(|mask| (0..PAGE).contains(&mask))
            }
            Kind::Binary(Remainder(_)) => false,
            Kind::Binary(Xor) => {
                is_trace || constant_integer(other()).is_some_and(|mask| mask != -1)
            }
            Kind::Binary(ShiftLeft | ShiftRight(_)) | Kind::Mask => position == 0,
            Kind::Binary(Add | Or) | Kind::Extend(_) | Kind::Truncate | Kind::ToInteger => true,
            Kind::Cast(_) | Kind::Select => true,
            // A hash may be an index.
            Kind::Offset => position == 0 || !is_trace,
            Kind::Binary(_) | Kind::Lanes(_) => is_trace,
            kind => kind == Kind::Other && is_trace && user.is_pure() && !user.has_regions(),
        }
    }
}

/// The ops that read or write memory through `pointer` and the offsets from it. There is no answer
/// if anything else is done with those, which may let them out of sight.
pub fn accesses_through(pointer: Value<'_>) -> Option<Vec<Op<'_>>> {
    let (mut open, mut accesses) = (vec![pointer], Vec::new());
    while let Some(pointer) = open.pop() {
        for (user, position) in pointer.uses() {
            match (user.kind(), position) {
                (Kind::Offset, 0) => open.push(user.result()),
                (Kind::Load | Kind::Copy | Kind::Fill, _) | (Kind::Store, 1) => accesses.push(user),
                (Kind::LifeStart | Kind::LifeEnd, _) => {}
                _ => return None,
            }
        }
    }
    Some(accesses)
}

/// The outermost member that an insertion or an extraction names.
fn member_of(op: Op) -> Members {
    member_path(op).next().map_or(Members::MAX, |index| 1 << (index % 64))
}

/// A stack slot that is only loaded and stored, by its own address.
pub struct Variable<'c> {
    pub loads: Vec<Op<'c>>,
    pub stores: Vec<Op<'c>>,
}

impl<'c> Variable<'c> {
    pub fn of(slot: Value<'c>) -> Option<Self> {
        let (mut loads, mut stores) = (Vec::new(), Vec::new());
        for (user, position) in made_by(slot, Kind::StackSlot)?.result().uses() {
            match (user.kind(), position) {
                (Kind::Load, _) => loads.push(user),
                (Kind::Store, 1) => stores.push(user),
                (Kind::LifeStart | Kind::LifeEnd | Kind::Debug, _) => {}
                _ => return None,
            }
        }
        Some(Self { loads, stores })
    }
}
