//! Turns the foreign ops that a strategy names into calls that the passes understand.
//!
//! Only a call can be a statepoint, so an allocating op moves into a function of its own. That
//! gives its caller roots. Its own operands get theirs when it has been lowered.

use gc_mlir_dialects::ir::{Attribute, Builder, Callee, NewOp, Op, Type, Value};

use super::{Effect, UNFINISHED, is_foreign};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    place::PLACED,
    program::{
        Function, Program, Role, STRATEGY, body_of, leaves::is_declared_leaf, strategy::Strategy,
    },
};

/// Outlines each allocating op, and marks each call that is a leaf op.
pub fn outline_allocations(root: Op<'_>) -> Outcome<'_> {
    if !names_ops(root) {
        return Ok(());
    }
    for program in Program::all(root)? {
        let mut outliner = Outliner { program: &program, count: 0 };
        for function in program.functions.iter().filter(|f| f.op.attribute(UNFINISHED).is_none()) {
            let effect = |op| Some((op, effect_of(&function.strategy, op)?));
            for (op, effect) in Vec::from_iter(function.op.descendants().filter_map(effect)) {
                check(function, op, effect)?;
                match effect {
                    Effect::Allocating => outliner.outline(function, op),
                    _ if op.traits().call => op.set_attribute("gc.leaf", op.context().unit()),
                    _ => {}
                }
            }
        }
    }
    Ok(())
}

/// A call of a closure is more than a statepoint can say, so it keeps its own lowering.
fn effect_of<'c>(strategy: &Strategy<'c>, op: Op<'c>) -> Option<Effect> {
    strategy.foreign_ops.effect(op).or_else(|| {
        match is_foreign(op).then(|| op.as_call())??.callee {
            Callee::Indirect(value)
                if strategy.is_reference(value.ty()) && !is_declared_leaf(op) =>
            {
                Some(Effect::Allocating)
            }
            _ => None,
        }
    })
}

/// Whether any strategy names a type or an op. This looks inside no function.
fn names_ops(root: Op) -> bool {
    let mut open = vec![root];
    while let Some(op) = open.pop() {
        let fields = ["references", "allocating_ops", "leaf_ops", "deriving_ops"];
        if op.is("gc.strategy") && fields.iter().any(|field| op.inherent(field).is_some()) {
            return true;
        } else if op.has_regions() && !op.traits().function {
            open.extend(op.children());
        }
    }
    false
}

fn check<'c>(function: &Function<'c>, op: Op<'c>, effect: Effect) -> Outcome<'c> {
    let is_reference = |value: &Value<'c>| function.strategy.is_reference(value.ty());
    let (problem, help) = match effect {
        Effect::Allocating | Effect::Deriving if op.has_regions() || op.next().is_none() => {
            ("has regions or ends a block", "lower it first, or take it out of the strategy")
        }
        Effect::Deriving if op.operands().filter(is_reference).count() != 1 => {
            ("takes no single reference to derive from", "lower it first, to gc.derive")
        }
        Effect::Deriving if op.traits().call => {
            ("is a call, which gives only whole objects", "lower it first, to gc.derive")
        }
        Effect::Allocating if function.role == Role::Hook => {
            ("allocates in a function that a strategy inlines", "call the collector directly")
        }
        _ => return Ok(()),
    };
    let message = format!("the strategy names {}, but this one {problem}", op.name());
    Err(Diagnostic::error(op.location(), message, help))
}

struct Outliner<'a, 'c> {
    program: &'a Program<'c>,
    count: usize,
}

impl<'c> Outliner<'_, 'c> {
    fn outline(&mut self, caller: &Function<'c>, op: Op<'c>) {
        let (context, location) = (op.context(), op.location());
        let operands = Vec::from_iter(op.operands());
        let parameters = Vec::from_iter(op.operands().map(Value::ty));
        let results: Vec<Type> = op.results().map(Value::ty).collect();
        let symbol = self.unused_symbol(op);
        let call = Builder::before(op).create(NewOp {
            operands: &operands,
            results: &results,
            attributes: &[("callee", symbol)],
            ..NewOp::named("func.call")
        });
        op.results().zip(call.results()).for_each(|(old, new)| old.replace_with(new));

        let empty = context.parse_module("func.func private @empty() { return }");
        let module = body_of(self.program.module).and_then(|body| body.entry());
        let end = Builder::at_end(module.expect("a module has a block"), location);
        let function = end.clone_op(empty.children().next().expect("it was just parsed"));
        function.set_location(location);
        for (name, value) in [
            ("sym_name", context.string(symbol.as_bytes().unwrap_or_default())),
            ("function_type", context.function_type(&parameters, &results).to_attribute()),
            (STRATEGY, context.string(caller.strategy.name)),
            (PLACED, context.unit()),
            (UNFINISHED, context.unit()),
        ] {
            function.set_attribute(name, value);
        }

        let exit = function.children().next().expect("it returns");
        op.move_before(exit);
        for (position, ty) in parameters.into_iter().enumerate() {
            op.set_operand(position, exit.block().add_argument(ty, location));
        }
        let operands = &Vec::from_iter(op.results());
        Builder::after(op).create(NewOp { operands, ..NewOp::named("func.return") });
        exit.erase();
    }

    fn unused_symbol(&mut self, op: Op<'c>) -> Attribute<'c> {
        loop {
            let symbol = op.context().symbol(&format!("{}.{}", op.name(), self.count));
            self.count += 1;
            if self.program.symbol(symbol).is_none() {
                return symbol;
            }
        }
    }
}
