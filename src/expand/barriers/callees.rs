//! The writes that are made through a pointer which does not tell its object: a derived pointer that
//! a leaf is given, or a plain pointer that has gone out of sight.
//!
//! Whoever still knows the object remembers it. A barrier that stands in for the store cannot be run
//! ahead of it, so there such a call is refused.

use gc_mlir_dialects::ir::{Op, Value};

use crate::{
    analysis::{Derived, Parameters},
    diagnostic::Diagnostic,
    model::{
        Collects, Function, Kind, Meaning, Offsets, Origins, Program, Reach, Spread, Write,
        arguments_of, is_literal,
    },
};

pub struct Handovers<'c> {
    casts: Vec<Op<'c>>,
    exposed: Origins<'c>,
    /// Each call that is given such a pointer, with the position of that argument.
    arguments: Vec<(Op<'c>, usize, Value<'c>)>,
}

impl<'c> Handovers<'c> {
    pub fn of(program: &Program<'c>, function: &Function<'c>) -> Self {
        let strategy = &*function.strategy;
        let is_cast =
            |&op: &Op<'c>| strategy.exposes_address(op) && op.operand(0).ty().is_gc_operand();
        let casts = Vec::from_iter(function.op.descendants().filter(is_cast));
        let exposed =
            Spread { function: function.op, strategy, reach: Reach::Address }.from(&casts);
        let (mut derived, mut arguments) = (None, Vec::new());
        // The write that a copy makes is known.
        for call in function.op.descendants().filter(|op| op.action().kind.calls()) {
            let is_leaf = program.collects(function, call) == Collects::Never;
            for (position, argument) in arguments_of(call).into_iter().enumerate() {
                let mut is_derived =
                    || derived.get_or_insert_with(|| Derived::of(function)).contains(argument);
                if exposed.contains_key(&argument)
                    || (is_leaf && argument.ty().is_gc_operand() && is_derived())
                {
                    arguments.push((call, position, argument));
                }
            }
        }
        Self { casts, exposed, arguments }
    }

    /// A plain pointer's object is remembered at the cast. It is pinned from there on, and the
    /// collector remembers what is pinned by itself.
    pub fn writes(&self, function: &Function<'c>) -> Vec<Write<'c>> {
        let is_loose = |(user, position): (Op<'c>, usize)| {
            user.kind().calls()
                || matches!(user.kind(), Kind::Return | Kind::Assembly)
                || (user.row().stored == Some(position)
                    && !user.operands().any(|it| it.ty().is_gc_operand()))
                || function.strategy.restores_address(user)
        };
        let any_is_loose = self.exposed.keys().flat_map(|value| value.uses()).any(is_loose);
        let casts = self.casts.iter().filter(|_| any_is_loose).map(|&cast| (cast, cast.operand(0)));
        let calls = self.arguments.iter().map(|&(call, _, pointer)| (call, pointer));
        let all = casts.chain(calls).filter(|(_, it)| it.ty().is_gc_operand() && !is_literal(*it));
        all.map(|(op, target)| Write { op, target, is_certain: false }).collect()
    }

    /// An error for each call whose callee writes a reference through such a pointer, at offsets that
    /// are `troublesome`.
    pub fn refusals(
        &self,
        parameters: &Parameters<'c>,
        troublesome: fn(Offsets) -> bool,
    ) -> Vec<Diagnostic<'c>> {
        let refusal = |&(call, position, _): &(Op<'c>, usize, Value<'c>)| {
            let mut words = parameters.words(call, position).into_iter();
            let (_, write) = words
                .find(|(word, _)| word.is_reference && word.is_write && troublesome(word.at))?;
            let message =
                "this passes a derived pointer, but the callee's barrier needs the object";
            let help = "pass the object and an offset, and derive the pointer where it is used";
            let error = Diagnostic::error(call.location(), message, help);
            Some(error.with_note(write, "a reference is written through it here"))
        };
        self.arguments.iter().filter_map(refusal).collect()
    }
}
