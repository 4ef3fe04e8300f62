//! What the functions of a module do with the pointers that they are given.
//!
//! It is worked out ahead, since a callee may be rewritten while its caller asks.

use gc_mlir_dialects::ir::{Attribute, Location, Op, Region};
use hashbrown::{HashMap, HashSet};

use super::{Touch, WordAccess, touches};
use crate::model::{
    Function, Kind, Meaning, Offsets, Program, Reach, Spread, body_of, direct_callee, functions_in,
    is_literal,
};

/// A function, and the position of one of its parameters.
type Parameter<'c> = (Attribute<'c>, usize);

/// A pointer is followed into no more calls than this.
const MOST_CALLS: usize = 256;

/// What one function does itself. Each place is for a message.
#[derive(Default)]
struct Handling<'c> {
    words: Vec<(WordAccess, Location<'c>)>,
    passed: Vec<(Parameter<'c>, Offsets)>,
    kept: Option<Location<'c>>,
    /// Whether a plain pointer that is made from it may be returned.
    is_exposed: bool,
}

/// It covers plain pointers, and the references that a leaf takes or may return the address of.
#[derive(Default)]
pub struct Parameters<'c> {
    all: HashMap<Parameter<'c>, Handling<'c>>,
    any_exposed: bool,
    any_kept: bool,
    /// The functions that may return a plain pointer into some other object, each with the cast.
    exposers: HashMap<Attribute<'c>, Location<'c>>,
}

impl<'c> Parameters<'c> {
    pub fn of(program: &Program<'c>) -> Self {
        let Some(model) = program.functions.first() else { return Self::default() };
        let functions = Vec::from_iter(functions_in(program.module));
        let of_one = |&function: &Op<'c>| of_function(program, model, function).unwrap_or_default();
        let all = program.module.context().map_in_parallel(&functions, of_one);
        let all: HashMap<_, _> = all.into_iter().flatten().collect();
        let any_exposed = all.values().any(|handling| handling.is_exposed);
        let exposer = |it: &Function<'c>| it.op.symbol().zip(exposure(it));
        let exposers = program.map_functions(exposer).into_iter().flatten().collect();
        Self {
            exposers,
            any_exposed,
            any_kept: all.values().any(|handling| handling.kept.is_some()),
            all,
        }
    }

    /// Whether any function returns a plain pointer into the heap.
    pub fn any_exposed(&self) -> bool {
        self.any_exposed || !self.exposers.is_empty()
    }

    /// Where the callee takes an address that it returns, in an object that it has not been given.
    pub fn exposure(&self, call: Op<'c>) -> Option<Location<'c>> {
        self.exposers.get(&direct_callee(call)?).copied()
    }

    /// Whether any leaf puts a reference that it is given into memory.
    pub fn any_kept(&self) -> bool {
        self.any_kept
    }

    /// Each function that an argument of `call` comes to, with where in its memory it then points.
    fn follow(&self, call: Op<'c>, argument: usize) -> Vec<(&Handling<'c>, Offsets)> {
        let first = direct_callee(call).map(|callee| ((callee, argument), Offsets::exactly(0)));
        let (mut open, mut seen, mut all) = (Vec::from_iter(first), HashSet::new(), Vec::new());
        while let Some(step @ (parameter, at)) = open.pop().filter(|_| all.len() < MOST_CALLS) {
            if let Some(handling) = self.all.get(&parameter).filter(|_| seen.insert(step)) {
                open.extend(handling.passed.iter().map(|&(next, added)| (next, at.plus(added))));
                all.push((handling, at));
            }
        }
        all
    }

    /// The accesses that are made through an argument of `call`.
    pub fn words(&self, call: Op<'c>, argument: usize) -> Vec<(WordAccess, Location<'c>)> {
        let shifted = |(handling, start): (&Handling<'c>, Offsets)| {
            let shift = |&(word, place): &(WordAccess, Location<'c>)| {
                (WordAccess { at: start.plus(word.at), ..word }, place)
            };
            Vec::from_iter(handling.words.iter().map(shift))
        };
        self.follow(call, argument).into_iter().flat_map(shifted).collect()
    }

    /// Where the argument itself is put into memory.
    pub fn kept(&self, call: Op<'c>, argument: usize) -> Option<Location<'c>> {
        self.follow(call, argument).into_iter().find_map(|(handling, _)| handling.kept)
    }

    /// Whether the result of `call` may be a plain pointer into the argument's object.
    pub fn is_exposed(&self, call: Op<'c>, argument: usize) -> bool {
        self.follow(call, argument).into_iter().any(|(handling, _)| handling.is_exposed)
    }
}

fn exposure<'c>(function: &Function<'c>) -> Option<Location<'c>> {
    function.op.signature()?.1.iter().any(|ty| ty.address_space() == Some(0)).then_some(())?;
    let given = function.entry().arguments().filter(|it| it.ty().is_gc_operand());
    let given = given.flat_map(|parameter| touches(function, function.op, parameter));
    // The way from a parameter ends at a cast to a number, or goes through one to a pointer.
    let given: HashSet<Op> = given.filter(|it| it.is_certain).map(|touch| touch.op).collect();
    let is_cast =
        |op: &Op<'c>| function.strategy.exposes_address(*op) && !is_literal(op.operand(0));
    let casts =
        Vec::from_iter(function.op.descendants().filter(is_cast).filter(|op| !given.contains(op)));
    let spread =
        Spread { function: function.op, strategy: &function.strategy, reach: Reach::Address };
    let exposed = spread.with_variables(&casts, &spread.from(&casts));
    let exits =
        function.op.children().filter(|op| op.kind() == Kind::Return && !given.contains(op));
    exits.flat_map(Op::operands).find_map(|value| Some(exposed.get(&value)?.location()))
}

fn of_function<'c>(
    program: &Program<'c>,
    model: &Function<'c>,
    function: Op<'c>,
) -> Option<Vec<(Parameter<'c>, Handling<'c>)>> {
    let (entry, symbol) = (body_of(function).and_then(Region::entry)?, function.symbol()?);
    let gives_pointer = function.signature()?.1.iter().any(|ty| ty.address_space() == Some(0));
    let takes_derived = gives_pointer || program.calls.is_leaf(symbol);
    let mut all = Vec::new();
    for (position, parameter) in entry.arguments().enumerate() {
        let is_reference = parameter.ty().is_gc_operand();
        if parameter.ty().address_space() == Some(0) || (is_reference && takes_derived) {
            let mut handling = Handling::default();
            for touch in touches(model, function, parameter) {
                handling.note(model, touch, is_reference);
            }
            handling.is_exposed &= gives_pointer;
            all.push(((symbol, position), handling));
        }
    }
    Some(all)
}

impl<'c> Handling<'c> {
    fn note(&mut self, model: &Function<'c>, touch: Touch<'c>, is_reference: bool) {
        let Touch { op, position, at, .. } = touch;
        self.words.extend(touch.words(model).into_iter().map(|word| (word, op.location())));
        self.passed.extend(direct_callee(op).zip(touch.argument()).map(|callee| (callee, at)));
        match (op.kind(), op.operand(position).ty().is_gc_operand()) {
            _ if !is_reference => {}
            (Kind::Address | Kind::ToInteger, _) | (Kind::Return, false) => self.is_exposed = true,
            (_, true) if touch.is_kept() => _ = self.kept.get_or_insert(op.location()),
            _ => {}
        }
    }
}
