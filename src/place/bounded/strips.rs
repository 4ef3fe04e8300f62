//! Strip-mining: a long loop becomes two, and only the outer one polls.
//!
//! The inner loop gets a counter of its own, with a bound that the verifier can see. It has no
//! safepoint and no new exit, so whatever could be vectorised still can.

use gc_mlir_dialects::ir::{Builder, NewOp, Op, Type, Value};

use super::apply::poll_before;
use crate::{
    ir::{constant_integer, jump, split_edge, uncopied},
    place::counted::Countdown,
};

const UNEQUAL: i64 = 1;
const SIGNED_LESS: i64 = 2;
const UNSIGNED_LESS: i64 = 6;

/// A loop whose remaining trips can be worked out at the start of any trip.
pub enum Strip<'c> {
    Structured(Op<'c>),
    Branching(Countdown<'c>),
}

impl<'c> Strip<'c> {
    pub fn structured(looping: Op<'c>) -> Option<Self> {
        let width = looping.is("scf.for").then(|| looping.operand(0).ty().integer_width())??;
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
    in_llvm: bool,
}

const ADD: [&str; 2] = ["arith.addi", "llvm.add"];
const SUBTRACT: [&str; 2] = ["arith.subi", "llvm.sub"];
const MULTIPLY: [&str; 2] = ["arith.muli", "llvm.mul"];
const DIVIDE: [&str; 2] = ["arith.divui", "llvm.udiv"];
const MINIMUM: [&str; 2] = ["arith.minui", "llvm.intr.umin"];
const MAXIMUM: [&str; 2] = ["arith.maxui", "llvm.intr.umax"];
const SELECT: [&str; 2] = ["arith.select", "llvm.select"];

impl<'c> Arithmetic<'c> {
    fn at(self, builder: Builder<'c>) -> Self {
        Self { builder, ..self }
    }

    fn number(self, value: i128) -> Value<'c> {
        let name = if self.in_llvm { "llvm.mlir.constant" } else { "arith.constant" };
        let value = self.builder.context().parse_attribute(&format!("{value} : {}", self.ty));
        self.builder.value_with(name, &[], &[("value", value)], self.ty)
    }

    /// A count of trips, as far as it is positive in this type.
    fn capped(self, trips: u128) -> i128 {
        let width = self.ty.integer_width().expect("it counts");
        trips.min(1 << (width - 2)) as i128
    }

    fn apply(self, names: [&str; 2], operands: &[Value<'c>]) -> Value<'c> {
        self.builder.value(names[usize::from(self.in_llvm)], operands, self.ty)
    }

    fn with(self, names: [&str; 2], left: Value<'c>, right: i128) -> Value<'c> {
        match (names, right) {
            (ADD | SUBTRACT, 0) | (DIVIDE, 1) => left,
            _ => self.apply(names, &[left, self.number(right)]),
        }
    }

    fn compare(self, predicate: i64, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let (context, name) =
            (self.builder.context(), if self.in_llvm { "llvm.icmp" } else { "arith.cmpi" });
        let predicate = [("predicate", context.integer(64, predicate))];
        self.builder.value_with(name, &[left, right], &predicate, context.integer_type(1))
    }
}

/// Wraps the loop in an `scf.while`, and makes it count the trips of one strip from zero.
fn mine_structured<'c>(looping: Op<'c>, trips: u128) -> Op<'c> {
    let [lower, upper, step] = [0, 1, 2].map(|position| looping.operand(position));
    let (location, is_signed) = (looping.location(), looping.inherent("unsignedCmp").is_none());
    let math = Arithmetic { builder: Builder::before(looping), ty: lower.ty(), in_llvm: false };
    let (zero, one) = (math.number(0), math.number(1));
    let is_unit = constant_integer(step) == Some(1);
    let mut total = math.apply(SUBTRACT, &[upper, lower]);
    if !is_unit {
        // A loop that does not run may have any step.
        let divisor = math.apply(MAXIMUM, &[step, one]);
        let last = math.apply(DIVIDE, &[math.apply(SUBTRACT, &[total, one]), divisor]);
        total = math.apply(ADD, &[last, one]);
    }
    let runs = math.compare(if is_signed { SIGNED_LESS } else { UNSIGNED_LESS }, lower, upper);
    let total = math.apply(SELECT, &[runs, total, zero]);

    let inputs = Vec::from_iter([zero].into_iter().chain(looping.operands().skip(3)));
    let types = Vec::from_iter(inputs.iter().map(|input| input.ty()));
    let outer =
        NewOp { operands: &inputs, results: &types, regions: 2, ..NewOp::named("scf.while") };
    let outer = math.builder.create(outer);
    looping.results().zip(outer.results().skip(1)).for_each(|(old, new)| old.replace_with(new));
    let [(strip, state), (pause, passed)] = [0, 1].map(|index| {
        let block = outer.regions().nth(index).and_then(|region| region.entry());
        let block = block.expect("it is built with one");
        let arguments = Vec::from_iter(types.iter().map(|&ty| block.add_argument(ty, location)));
        (Builder::at_end(block, location), arguments)
    });

    let (math, done) = (math.at(strip), state[0]);
    let scaled = |math: Arithmetic<'c>, count| {
        if is_unit { count } else { math.apply(MULTIPLY, &[count, step]) }
    };
    let count = math.with(MINIMUM, math.apply(SUBTRACT, &[total, done]), math.capped(trips));
    let first = math.apply(ADD, &[lower, scaled(math, done)]);
    let done = math.apply(ADD, &[done, count]);
    let more = math.compare(UNEQUAL, done, total);
    let operands = Vec::from_iter([more, done].into_iter().chain(looping.results()));
    looping
        .move_before(strip.create(NewOp { operands: &operands, ..NewOp::named("scf.condition") }));
    let operands = [zero, count, one].into_iter().chain(state[1..].iter().copied());
    operands.enumerate().for_each(|(position, value)| looping.set_operand(position, value));

    let counter = looping.loop_counter().expect("an scf.for has one");
    let (uses, body) = (Vec::from_iter(counter.uses()), counter.defining_block());
    let math = math.at(Builder::at_start(body.expect("it is an argument"), location));
    let index = math.apply(ADD, &[first, scaled(math, counter)]);
    if let Some(sum) = index.defining_op().filter(|_| is_unit && is_signed) {
        sum.set_attribute("overflowFlags", sum.context().parse_attribute("#arith.overflow<nsw>"));
    }
    uses.into_iter().for_each(|(user, position)| user.set_operand(position, index));
    poll_before(pause.create(NewOp { operands: &passed, ..NewOp::named("scf.yield") }))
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
        in_llvm: comparison.dialect() == "llvm",
    };
    let left = inner.add_argument(math.ty, location);
    let operands = Vec::from_iter(outer.arguments().chain([passes(countdown, math, trips)]));
    jump(math.builder, inner, &operands);

    let fewer = math.at(Builder::before(latch)).with(ADD, left, -1);
    let staying = branch.operands_at(branch.forwarded_operands(stay).expect("it is a branch"));
    let (mut staying, mut target) = (Vec::from_iter(staying), branch.successor(stay));
    if latch == branch {
        staying.push(fewer);
        target = inner;
    } else {
        latch.set_successor(back, inner);
        latch.forward_operands(back, &[fewer]);
    }
    let math = math.at(Builder::at_end(branch.block(), location));
    let check = branch.split_block();
    let goes_on = math.compare(UNEQUAL, left, math.number(0));
    let sizes = branch.context().i32_array(&[1, staying.len() as i32, 0]);
    let mut attributes = vec![("operandSegmentSizes", sizes)];
    attributes.extend(branch.attribute("loop_annotation").map(|hints| ("loop_annotation", hints)));
    branch.remove_attribute("loop_annotation");
    math.builder.create(NewOp {
        operands: &[&[goes_on], &staying[..]].concat(),
        successors: &[target, check],
        attributes: &attributes,
        ..NewOp::named(branch.name().as_str())
    });
    if comparison.result().uses().all(|(user, _)| user == branch) {
        comparison.move_before(branch);
    }

    let resume = split_edge(branch, stay, &[]);
    let poll = poll_before(resume);
    if latch != branch {
        // The header has no effects, so it may run again.
        jump(Builder::before(resume), outer, &state);
        resume.erase();
    }
    poll
}

/// How often in a row the test will pass, if that is no more than `trips`. The count may fall short
/// of the truth, but is zero only if the test fails at once.
fn passes<'c>(countdown: &Countdown<'c>, math: Arithmetic<'c>, trips: u128) -> Value<'c> {
    let &Countdown { header, comparison, tested_side, step, .. } = countdown;
    let start = header.arguments().nth(countdown.argument).expect("the header has it");
    let tested = math.with(ADD, start, countdown.offset);
    let limit = uncopied(comparison.operand(1 - tested_side));
    let constant = limit.defining_op().filter(|op| op.traits().constant);
    let limit = constant.map_or(limit, |constant| math.builder.clone_op(constant).result());

    let distance = math.apply(SUBTRACT, &if step > 0 { [limit, tested] } else { [tested, limit] });
    let distance = math.with(SUBTRACT, distance, (!countdown.includes_limit).into());
    let further =
        math.with(MINIMUM, math.with(DIVIDE, distance, step.abs()), math.capped(trips) - 1);
    let mut counts = [math.with(ADD, further, 1), math.number(0)];
    counts.rotate_left(countdown.stay);

    let first_test = math.builder.clone_op(comparison);
    first_test.set_operand(tested_side, tested);
    first_test.set_operand(1 - tested_side, limit);
    math.apply(SELECT, &[first_test.result(), counts[0], counts[1]])
}
