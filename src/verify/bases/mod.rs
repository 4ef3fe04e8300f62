//! Checks that each relocate, spill and distance names the true base of its pointer.
//!
//! This infers no base. It tries to refute the claim "b is the base of d" by stepping back through
//! both definitions, the later one first. A claim that comes up again around a loop is taken to
//! hold, and one fails when every way to argue for it has a part that fails. Each lane of a
//! vector is a claim of its own.

mod lanes;

use gc_mlir_dialects::{
    gc::Relocate,
    ir::{Op, Value},
};
use hashbrown::{HashMap, HashSet};
pub use lanes::Lane;
use lanes::{Chooser, Making, Tracer};
use smallvec::{SmallVec, smallvec};

use super::{
    ages::Ages,
    subject::{Step, Subject},
};
use crate::{
    diagnostic::Diagnostic,
    model::{Equality, Kind, Meaning, constant_integer, uncopied},
};

/// For each op, no more claims than this are looked into. Any others are taken to hold.
const CLAIMS_PER_OP: usize = 16;
const NAME_IT: &str = "name the object that it is derived from";

/// A base, and a pointer that is said to be derived from it.
type Claim<'c> = (Lane<'c>, Lane<'c>);
/// Claims that together show another.
type Argument<'c> = SmallVec<[Claim<'c>; 2]>;

pub struct Checker<'a, 'c> {
    pub tracer: Tracer<'a, 'c>,
    /// The values that a null test may see. Null may stand in for one on the branch where it is.
    tested: HashSet<Lane<'c>>,
}

pub fn check<'c>(subject: &Subject<'_, 'c>, ages: &Ages<'c>) -> Vec<Diagnostic<'c>> {
    let claims_base =
        |step: &Step| matches!(step.kind, Kind::Relocate | Kind::Spill | Kind::Distance);
    let claimants = Vec::from_iter(subject.steps().filter(claims_base).map(|step| step.op));
    let checker = Checker::new(subject, ages);
    let stated = |&op: &Op<'c>| match Relocate::of(op) {
        Some(relocate) => relocate.inputs().into(),
        None => (op.operand(0), op.operand(op.operand_count() - 1)),
    };
    let claims = |op: &Op<'c>| {
        let (base, derived) = stated(op);
        Lane::all(derived).map(move |lane| (lane.of(base), lane))
    };
    let holds = checker.judge(claimants.iter().flat_map(claims));

    // A wrong base is handed down a chain of statepoints. The first of them is the one to show.
    let wrong = claimants.iter().find(|op| !claims(op).all(&holds));
    let report = wrong.map(|op| {
        let (base, derived) = stated(op);
        let (message, help) = match op.kind() {
            Kind::Spill => (
                "this spills a derived pointer as if it were a base",
                "spill its object, and keep its gc.distance from that",
            ),
            Kind::Distance => ("this measures a pointer from a base that is not its own", NAME_IT),
            _ if base != derived => {
                ("this relocates a pointer with a base that is not its own", NAME_IT)
            }
            _ => (
                "this relocates a derived pointer as if it were a base",
                "list its object too, and name that with `base`",
            ),
        };
        let error = Diagnostic::error(op.location(), message, help)
            .with_note(derived.location(), "the pointer is defined here");
        let other = Some(base.location()).filter(|_| base != derived).into_iter();
        other.fold(error, |error, base| error.with_note(base, "its supposed base is defined here"))
    });
    Vec::from_iter(report)
}

impl<'a, 'c> Checker<'a, 'c> {
    pub fn new(subject: &'a Subject<'a, 'c>, ages: &'a Ages<'c>) -> Self {
        let mut checker = Self { tracer: Tracer::new(subject, ages), tested: HashSet::new() };
        let is_null_test = |test: Equality<'c>| {
            test.right.is_none_or(|it| ages.is_fixed(it) || ages.is_fixed(test.left))
        };
        let tests = subject.steps().filter(|step| Equality::of(step.op).is_some_and(is_null_test));
        let mut tested =
            Vec::from_iter(tests.flat_map(|step| step.op.operands()).flat_map(Lane::all));
        while let Some(lane) = tested.pop() {
            let lane = checker.tracer.original(lane);
            if checker.tested.insert(lane) {
                tested.extend(checker.tracer.making(lane).sources());
            }
        }
        checker
    }

    /// The claim without casts, and without the offsets of the derived pointer.
    fn normal(&self, (base, derived): Claim<'c>) -> Claim<'c> {
        (self.tracer.original(base), self.tracer.root(derived))
    }

    /// The ways to show a claim. An empty argument holds, and no argument at all means that it
    /// fails.
    fn arguments(&self, (base, derived): Claim<'c>) -> SmallVec<[Argument<'c>; 2]> {
        use Making::{Choice, Constant, Merge, Object, Offset, Relocated, Unknown};
        let verdict = |holds: bool| SmallVec::from_iter(holds.then(Argument::new));
        let pairs = |bases: &[Lane<'c>], pointers: &[Lane<'c>]| -> Argument<'c> {
            bases.iter().copied().zip(pointers.iter().copied()).collect()
        };
        let (base_making, derived_making) = (self.tracer.making(base), self.tracer.making(derived));
        let mut arguments = SmallVec::new();
        match (&base_making, &derived_making) {
            (Unknown, _) | (_, Unknown) | (Constant, Constant) => return verdict(true),
            (Offset, _) => return verdict(false),
            (Object, Object) => return verdict(base == derived),
            (Constant, Object) => return verdict(self.tested.contains(&derived)),
            (Object, Constant) => {
                let kind = derived.value.defining_op().map(Meaning::kind);
                let is_undefined = matches!(kind, Some(Kind::Undef | Kind::Poison));
                return verdict(self.tested.contains(&base) || is_undefined);
            }
            (Relocated(first, base), Relocated(second, derived)) if first == second => {
                return smallvec![smallvec![(*base, *derived)]];
            }
            (Merge(bases), Merge(pointers))
                if base.value.defining_block() == derived.value.defining_block() =>
            {
                return smallvec![pairs(bases, pointers)];
            }
            (Choice(first, bases), Choice(second, pointers)) if choose_alike(*first, *second) => {
                arguments.push(pairs(bases, pointers));
            }
            _ => {}
        }
        let time = |lane: Lane<'c>, making: &Making| {
            self.tracer.ages.time_of(lane.value).filter(|_| !matches!(making, Constant))
        };
        let steps_back: Argument = match time(base, &base_making) > time(derived, &derived_making) {
            true => base_making.sources().into_iter().map(|base| (base, derived)).collect(),
            false => derived_making.sources().into_iter().map(|derived| (base, derived)).collect(),
        };
        arguments.extend(Some(steps_back).filter(|claims| !claims.is_empty()));
        arguments
    }

    /// Returns a test of whether one of the `stated` claims holds.
    pub fn judge<I: Iterator<Item = Claim<'c>>>(
        &self,
        stated: I,
    ) -> impl Fn(Claim<'c>) -> bool + use<'_, 'a, 'c, I> {
        let subject = self.tracer.subject;
        let most_claims =
            CLAIMS_PER_OP * (subject.steps.len() + subject.order.len() + self.tracer.merge_count());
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
        move |claim| !refuted.contains(&self.normal(claim))
    }
}

fn choose_alike<'c>(first: Chooser<'c>, second: Chooser<'c>) -> bool {
    match (first, second) {
        (Chooser::Condition(a), Chooser::Condition(b))
        | (Chooser::Inserts(a), Chooser::Inserts(b)) => {
            a.index == b.index && is_same_number(a.value, b.value)
        }
        (Chooser::Extracts(a), Chooser::Extracts(b)) => is_same_number(a, b),
        _ => false,
    }
}

fn is_same_number<'c>(first: Value<'c>, second: Value<'c>) -> bool {
    uncopied(first) == uncopied(second)
        || constant_integer(first).is_some_and(|value| Some(value) == constant_integer(second))
}
