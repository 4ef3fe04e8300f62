//! Strip-mining: a long loop becomes two, and only the outer one polls.
//!
//! The inner loop gets a counter of its own, with a bound that the verifier can see. It has no
//! safepoint and no new exit, so whatever could be vectorised still can.

use crate::model::Operator::{Add, Divide, Maximum, Minimum, Multiply, Subtract};
use Sign::Unsigned;
use gc_mlir_dialects::ir::{Builder, Op, Type, Value};

use crate::{
    analysis::Countdown,
    edit::split_edge,
    model::{
        Build, Counting, Dialect, Kind, Meaning, Operator, Predicate, Sign, attr, constant_integer,
        forwarded, promise_no_signed_wrap, uncopied,
    },
    place::polls::poll_before,
};

/// A loop whose remaining trips can be worked out at the start of any trip.
pub enum Strip<'c> {
    Structured(Op<'c>),
    Branching(Countdown<'c>),
}

impl<'c> Strip<'c> {
    pub fn structured(looping: Op<'c>) -> Option<Self> {
        let width = Counting::of(looping)?.lower.ty().integer_width()?;
        Countdown::WIDTHS.contains(&width).then_some(Self::Structured(looping))
    }

    /// Makes the inner loop repeat at most `trips` times, and returns the poll.
    pub fn mine(&self, trips: u128) -> Op<'c> {
        match self {
            Self::Structured(looping) => mine_structured(*looping, trips),
            Self::Branching(countdown) => mine_branching(countdown, trips),
        }
    }
}

/// Builds arithmetic on one integer type, in `arith` or in `llvm`.
#[derive(Clone, Copy)]
struct Arithmetic<'c> {
    builder: Builder<'c>,
    ty: Type<'c>,
    dialect: Dialect,
}

impl<'c> Arithmetic<'c> {
    fn at(self, builder: Builder<'c>) -> Self {
        Self { builder, ..self }
    }

    fn number(self, value: i128) -> Value<'c> {
        self.builder.integer(self.dialect, self.ty, value)
    }

    /// A count of trips, as far as it is positive in this type.
    fn capped(self, trips: u128) -> i128 {
        let width = self.ty.integer_width().expect("it counts");
        trips.min(1 << (width - 2)) as i128
    }

    fn apply(self, operator: Operator, operands: [Value<'c>; 2]) -> Value<'c> {
        self.builder.make(self.dialect, Kind::Binary(operator), &operands, self.ty)
    }

    fn with(self, operator: Operator, left: Value<'c>, right: i128) -> Value<'c> {
        match (operator, right) {
            (Add | Subtract, 0) | (Divide(_), 1) => left,
            _ => self.apply(operator, [left, self.number(right)]),
        }
    }

    fn select(self, operands: [Value<'c>; 3]) -> Value<'c> {
        self.builder.make(self.dialect, Kind::Select, &operands, self.ty)
    }

    fn compare(self, predicate: Predicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        self.builder.compare(self.dialect, predicate, [left, right])
    }
}

/// Wraps the loop in an `scf.while`, and makes it count the trips of one strip from zero.
fn mine_structured<'c>(looping: Op<'c>, trips: u128) -> Op<'c> {
    let Counting { lower, upper, step, sign } = Counting::of(looping).expect("it is an scf.for");
    let math =
        Arithmetic { builder: Builder::before(looping), ty: lower.ty(), dialect: Dialect::Core };
    let (zero, one) = (math.number(0), math.number(1));
    let is_unit = constant_integer(step) == Some(1);
    let mut total = math.apply(Subtract, [upper, lower]);
    if !is_unit {
        // A loop that does not run may have any step.
        let divisor = math.apply(Maximum(Unsigned), [step, one]);
        let last = math.apply(Divide(Unsigned), [math.apply(Subtract, [total, one]), divisor]);
        total = math.apply(Add, [last, one]);
    }
    let runs = math.compare(Predicate::Order { sign, less: true, or_equal: false }, lower, upper);
    let total = math.select([runs, total, zero]);

    let inputs = Vec::from_iter([zero].into_iter().chain(looping.operands().skip(3)));
    let (outer, [test, pause]) = math.builder.repeat(&inputs);
    looping.results().zip(outer.results().skip(1)).for_each(|(old, new)| old.replace_with(new));

    let state = Vec::from_iter(test.block().arguments());
    let (math, done) = (math.at(Builder::before(test)), state[0]);
    let scaled = |math: Arithmetic<'c>, count| {
        if is_unit { count } else { math.apply(Multiply, [count, step]) }
    };
    let count =
        math.with(Minimum(Unsigned), math.apply(Subtract, [total, done]), math.capped(trips));
    let first = math.apply(Add, [lower, scaled(math, done)]);
    let done = math.apply(Add, [done, count]);
    let more = math.compare(Predicate::Unequal, done, total);
    looping.move_before(test);
    let operands = [more, done].into_iter().chain(looping.results());
    operands.enumerate().for_each(|(position, value)| test.set_operand(position, value));
    let operands = [zero, count, one].into_iter().chain(state[1..].iter().copied());
    operands.enumerate().for_each(|(position, value)| looping.set_operand(position, value));

    let counter = looping.loop_counter().expect("an scf.for has one");
    let (uses, body) = (Vec::from_iter(counter.uses()), counter.defining_block());
    let math = math.at(Builder::at_start(body.expect("it is an argument"), looping.location()));
    let index = math.apply(Add, [first, scaled(math, counter)]);
    index.defining_op().filter(|_| is_unit && sign == Sign::Signed).map(promise_no_signed_wrap);
    uses.into_iter().for_each(|(user, position)| user.set_operand(position, index));
    poll_before(pause)
}

/// The old header becomes that of the outer loop. The new counter stands in for the loop's test,
/// which is made only when the counter runs out, and then leads through the poll.
fn mine_branching<'c>(countdown: &Countdown<'c>, trips: u128) -> Op<'c> {
    let &Countdown { header: outer, branch, stay, back_edge: (latch, back), comparison, .. } =
        countdown;
    let location = branch.location();
    let inner = outer.ops().next().expect("it has a terminator").split_block();
    let mut state = Vec::new();
    for argument in outer.arguments() {
        state.push(inner.add_argument(argument.ty(), argument.location()));
        argument.replace_with(state[state.len() - 1]);
    }
    let math = Arithmetic {
        builder: Builder::at_end(outer, location),
        ty: state[countdown.argument].ty(),
        dialect: comparison.dialect(),
    };
    let left = inner.add_argument(math.ty, location);
    let operands = Vec::from_iter(outer.arguments().chain([passes(countdown, math, trips)]));
    math.builder.jump(inner, &operands);

    let fewer = math.at(Builder::before(latch)).with(Add, left, -1);
    let (mut staying, mut target) =
        (Vec::from_iter(forwarded(branch, stay)), branch.successor(stay));
    if latch == branch {
        staying.push(fewer);
        target = inner;
    } else {
        latch.set_successor(back, inner);
        latch.forward_operands(back, &[fewer]);
    }
    let math = math.at(Builder::at_end(branch.block(), location));
    let check = branch.split_block();
    let goes_on = math.compare(Predicate::Unequal, left, math.number(0));
    let counted = math.builder.branch(branch.dialect(), goes_on, &staying, [target, check]);
    branch
        .attribute(attr::LOOP_ANNOTATION)
        .inspect(|&hints| counted.set_attribute(attr::LOOP_ANNOTATION, hints));
    branch.remove_attribute(attr::LOOP_ANNOTATION);
    if comparison.result().uses().all(|(user, _)| user == branch) {
        comparison.move_before(branch);
    }

    let resume = split_edge(branch, stay, &[]);
    let poll = poll_before(resume);
    if latch != branch {
        // The header has no effects, so it may run again.
        Builder::before(resume).jump(outer, &state);
        resume.erase();
    }
    poll
}

/// How often in a row the test will pass, if that is no more than `trips`. The count may fall short
/// of the truth, but is zero only if the test fails at once.
fn passes<'c>(countdown: &Countdown<'c>, math: Arithmetic<'c>, trips: u128) -> Value<'c> {
    let &Countdown { header, comparison, tested_side, step, .. } = countdown;
    let start = header.arguments().nth(countdown.argument).expect("the header has it");
    let tested = math.with(Add, start, countdown.offset);
    let limit = uncopied(comparison.operand(1 - tested_side));
    let constant = limit.defining_op().filter(|op| op.traits().constant);
    let limit = constant.map_or(limit, |constant| math.builder.clone_op(constant).result());

    let distance = math.apply(Subtract, if step > 0 { [limit, tested] } else { [tested, limit] });
    let distance = math.with(Subtract, distance, (!countdown.includes_limit).into());
    let steps = math.with(Divide(Unsigned), distance, step.abs());
    let further = math.with(Minimum(Unsigned), steps, math.capped(trips) - 1);
    let mut counts = [math.with(Add, further, 1), math.number(0)];
    counts.rotate_left(countdown.stay);

    let first_test = math.builder.clone_op(comparison);
    first_test.set_operand(tested_side, tested);
    first_test.set_operand(1 - tested_side, limit);
    math.select([first_test.result(), counts[0], counts[1]])
}
