//! Checks that each relocate, spill and distance names the true base of its pointer.
//!
//! This infers no base. It tries to refute the claim "b is the base of d" by stepping back through
//! both definitions, the later one first. A claim that comes up again around a loop is taken to
//! hold, and one fails when every way to argue for it has a part that fails.

use gc_mlir_dialects::{
    gc::Relocate,
    ir::{Op, Value},
};
use hashbrown::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};

use super::{ages::Ages, subject::Subject};
use crate::{
    diagnostic::Diagnostic,
    ir::{Equality, Kind, constant_integer, uncopied},
};

/// For each op, no more claims than this are looked into. Any others are taken to hold.
const CLAIMS_PER_OP: usize = 16;

/// A base, and a pointer that is said to be derived from it.
type Claim<'c> = (Value<'c>, Value<'c>);
/// Claims that together show another.
type Argument<'c> = SmallVec<[Claim<'c>; 2]>;

/// How a reference is made.
enum Making<'c> {
    /// The start of an object, from outside the function's own arithmetic.
    Object,
    Constant,
    /// In a way that cannot be followed.
    Unknown,
    Offset,
    /// By the relocate of a value at a token.
    Relocated(Value<'c>, Value<'c>),
    Select(Value<'c>, [Value<'c>; 2]),
    /// A block argument, with its inputs in the order of the edges.
    Merge(SmallVec<[Value<'c>; 2]>),
}

struct Checker<'a, 'c> {
    subject: &'a Subject<'a, 'c>,
    ages: &'a Ages<'c>,
    /// What each cast, and what each cast or offset, comes from in the end.
    uncast: HashMap<Value<'c>, Value<'c>>,
    roots: HashMap<Value<'c>, Value<'c>>,
    inputs: HashMap<Value<'c>, Option<SmallVec<[Value<'c>; 2]>>>,
    /// The values that a null test may see. Null may stand in for one on the branch where it is.
    tested: HashSet<Value<'c>>,
}

pub fn check<'c>(subject: &Subject<'_, 'c>, ages: &Ages<'c>) -> Vec<Diagnostic<'c>> {
    let (checker, claimants) = Checker::new(subject, ages);
    let stated = |&op: &Op<'c>| match Relocate::of(op) {
        Some(relocate) => {
            let [base, derived] = [relocate.base_index(), relocate.derived_index()];
            (relocate.statepoint().live(base), relocate.statepoint().live(derived))
        }
        None => (op.operand(0), op.operand(op.operand_count() - 1)),
    };
    let refuted = checker.refute(claimants.iter().map(stated));

    // A wrong base is handed down a chain of statepoints. The first of them is the one to show.
    let wrong = claimants.iter().find(|op| refuted.contains(&checker.normal(stated(op))));
    let report = wrong.map(|op| {
        let (base, derived) = stated(op);
        let (message, help) = match base == derived {
            _ if op.is("gc.spill") => (
                "this spills a derived pointer as if it were a base",
                "spill its object, and keep its gc.distance from that",
            ),
            _ if op.is("gc.distance") => (
                "this measures a pointer from a base that is not its own",
                "name the object that it is derived from",
            ),
            true => (
                "this relocates a derived pointer as if it were a base",
                "list its object too, and name that with `base`",
            ),
            false => (
                "this relocates a pointer with a base that is not its own",
                "name the object that it is derived from",
            ),
        };
        let error = Diagnostic::error(op.location(), message, help)
            .with_note(derived.location(), "the pointer is defined here");
        if base == derived {
            error
        } else {
            error.with_note(base.location(), "its supposed base is defined here")
        }
    });
    Vec::from_iter(report)
}

impl<'a, 'c> Checker<'a, 'c> {
    fn new(subject: &'a Subject<'a, 'c>, ages: &'a Ages<'c>) -> (Self, Vec<Op<'c>>) {
        let (uncast, roots, inputs, tested) = Default::default();
        let mut checker = Self { subject, ages, uncast, roots, inputs, tested };
        let (mut claimants, mut tested) = (Vec::new(), Vec::new());
        for step in subject.steps() {
            let op = step.op;
            match step.kind {
                Kind::Relocate => claimants.push(op),
                Kind::Frame if op.is("gc.spill") => claimants.push(op),
                Kind::Other if op.is("gc.distance") => claimants.push(op),
                // As far as bases go, it is another name for what was spilled.
                Kind::Reload if let Some(spill) = op.operand(0).defining_op() => {
                    let (base, root) = checker.normal((spill.operand(0), spill.operand(0)));
                    checker.uncast.insert(op.result(), base);
                    checker.roots.insert(op.result(), root);
                }
                Kind::Cast | Kind::Offset
                    if op.results().len() == 1
                        && checker.is_scalar(op.result())
                        && op.operands().next().is_some_and(|from| checker.is_scalar(from)) =>
                {
                    let (base, root) = checker.normal((op.operand(0), op.operand(0)));
                    checker.roots.insert(op.result(), root);
                    checker.uncast.extend((step.kind == Kind::Cast).then_some((op.result(), base)));
                }
                Kind::Other if let Some(test) = Equality::of(op) => {
                    let is_null_test = test
                        .right
                        .is_none_or(|right| ages.is_fixed(right) || ages.is_fixed(test.left));
                    tested.extend(op.operands().filter(|_| is_null_test));
                }
                _ => {}
            }
        }
        let flow = &subject.flow;
        for edge in flow.order.iter().flat_map(|&node| flow.graph.incoming(node)) {
            for (argument, input) in
                flow.runs[flow.graph.target(*edge)].defined().zip(flow.passed(*edge))
            {
                if checker.is_scalar(argument) {
                    let inputs = checker.inputs.entry(argument).or_insert(Some(SmallVec::new()));
                    *inputs = inputs.take().zip(input).map(|(mut inputs, input)| {
                        inputs.push(input);
                        inputs
                    });
                }
            }
        }
        while let Some(value) = tested.pop() {
            let (value, _) = checker.normal((value, value));
            if checker.tested.insert(value) {
                tested.extend(checker.making(value).sources());
            }
        }
        (checker, claimants)
    }

    fn is_scalar(&self, value: Value<'c>) -> bool {
        self.subject.function.strategy.is_reference(value.ty())
    }

    /// The claim without casts, and without the offsets of the derived pointer.
    fn normal(&self, (base, derived): Claim<'c>) -> Claim<'c> {
        (
            self.uncast.get(&base).copied().unwrap_or(base),
            self.roots.get(&derived).copied().unwrap_or(derived),
        )
    }

    fn making(&self, value: Value<'c>) -> Making<'c> {
        if self.ages.is_fixed(value) {
            return Making::Constant;
        } else if !self.is_scalar(value) {
            return Making::Unknown;
        }
        let Some(op) = value.defining_op() else {
            return match self.inputs.get(&value) {
                None => Making::Object,
                Some(inputs) => inputs.clone().map_or(Making::Unknown, Making::Merge),
            };
        };
        let takes_references =
            || op.operands().any(|operand| self.subject.holds_reference(operand));
        match self.subject.kind(op) {
            Kind::Offset => Making::Offset,
            Kind::Relocate => Relocate::of(op).map_or(Making::Unknown, |relocate| {
                Making::Relocated(
                    op.operand(0),
                    relocate.statepoint().live(relocate.derived_index()),
                )
            }),
            Kind::Select => Making::Select(op.operand(0), [op.operand(1), op.operand(2)]),
            // Under a strategy that moves it, a constant is relocated like an object.
            Kind::Null | Kind::Undefined | Kind::Constant => Making::Constant,
            Kind::Load | Kind::HeapLoad | Kind::Result | Kind::Alloc => Making::Object,
            Kind::Call if !self.subject.moves_objects(op, Kind::Call) => Making::Object,
            _ if op.has_regions() || op.is("llvm.call_intrinsic") || takes_references() => {
                Making::Unknown
            }
            _ => Making::Object,
        }
    }

    /// The ways to show a claim. An empty argument holds, and no argument at all means that it
    /// fails.
    fn arguments(&self, (base, derived): Claim<'c>) -> SmallVec<[Argument<'c>; 2]> {
        use Making::{Constant, Merge, Object, Offset, Relocated, Select, Unknown};
        let verdict = |holds: bool| SmallVec::from_iter(holds.then(Argument::new));
        let pairs = |bases: &[Value<'c>], pointers: &[Value<'c>]| -> Argument<'c> {
            bases.iter().copied().zip(pointers.iter().copied()).collect()
        };
        let (base_making, derived_making) = (self.making(base), self.making(derived));
        let mut arguments = SmallVec::new();
        match (&base_making, &derived_making) {
            (Unknown, _) | (_, Unknown) | (Constant, Constant) => return verdict(true),
            (Offset, _) => return verdict(false),
            (Object, Object) => return verdict(base == derived),
            (Constant, Object) => return verdict(self.tested.contains(&derived)),
            (Object, Constant) => {
                return verdict(self.tested.contains(&base) || is_undefined(self.subject, derived));
            }
            (Relocated(first, base), Relocated(second, derived)) if first == second => {
                return smallvec![smallvec![(*base, *derived)]];
            }
            (Merge(bases), Merge(pointers))
                if base.defining_block() == derived.defining_block() =>
            {
                return smallvec![pairs(bases, pointers)];
            }
            (Select(first, bases), Select(second, pointers))
                if is_same_condition(*first, *second) =>
            {
                arguments.push(pairs(bases, pointers));
            }
            _ => {}
        }
        let time = |value, making: &Making| {
            self.ages.time_of(value).filter(|_| !matches!(making, Constant))
        };
        let steps_back: Argument = match time(base, &base_making) > time(derived, &derived_making) {
            true => base_making.sources().map(|base| (base, derived)).collect(),
            false => derived_making.sources().map(|derived| (base, derived)).collect(),
        };
        arguments.extend(Some(steps_back).filter(|claims| !claims.is_empty()));
        arguments
    }

    /// The claims, in their normal form, that do not hold.
    fn refute(&self, stated: impl Iterator<Item = Claim<'c>>) -> HashSet<Claim<'c>> {
        let last =
            self.subject.flow.order.last().map_or(0, |&node| self.subject.flow.runs[node].end());
        let most_claims = CLAIMS_PER_OP * (last as usize + self.inputs.len());
        // For each claim, the arguments that it is a part of, and how many of its own still stand.
        let mut claims: HashMap<Claim, (SmallVec<[usize; 2]>, usize)> = HashMap::new();
        let mut open: Vec<Claim> = stated.map(|claim| self.normal(claim)).collect();
        open.retain(|&claim| claims.try_insert(claim, Default::default()).is_ok());

        let (mut owners, mut failed) = (Vec::new(), Vec::new());
        while let Some(claim) = open.pop().filter(|_| claims.len() <= most_claims) {
            let arguments = self.arguments(claim);
            claims.entry(claim).or_default().1 = arguments.len();
            failed.extend(arguments.is_empty().then_some(claim));
            for argument in arguments {
                for part in argument.into_iter().map(|part| self.normal(part)) {
                    let (users, _) = claims.entry(part).or_insert_with(|| {
                        open.push(part);
                        Default::default()
                    });
                    users.push(owners.len());
                }
                owners.push(Some(claim));
            }
        }

        let mut refuted = HashSet::new();
        while let Some(claim) = failed.pop() {
            refuted.insert(claim);
            for argument in std::mem::take(&mut claims.entry(claim).or_default().0) {
                if let Some(owner) = owners[argument].take() {
                    let standing = &mut claims.entry(owner).or_default().1;
                    *standing -= 1;
                    failed.extend((*standing == 0).then_some(owner));
                }
            }
        }
        refuted
    }
}

impl<'c> Making<'c> {
    /// The values that it is one of, or the relocate of.
    fn sources(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        let sources: SmallVec<[Value; 2]> = match self {
            Self::Relocated(_, before) => smallvec![*before],
            Self::Select(_, choices) => SmallVec::from_buf(*choices),
            Self::Merge(inputs) => inputs.clone(),
            _ => SmallVec::new(),
        };
        sources.into_iter()
    }
}

fn is_undefined<'c>(subject: &Subject<'_, 'c>, value: Value<'c>) -> bool {
    value.defining_op().is_some_and(|op| subject.kind(op) == Kind::Undefined)
}

fn is_same_condition<'c>(first: Value<'c>, second: Value<'c>) -> bool {
    uncopied(first) == uncopied(second)
        || constant_integer(first).is_some_and(|value| Some(value) == constant_integer(second))
}
