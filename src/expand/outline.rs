//! Turns the foreign ops that a strategy names into calls that the passes understand.
//!
//! Only a call can be a statepoint, so an allocating op moves into a function of its own. That
//! gives its caller roots. Its own operands get theirs when it has been lowered.

use gc_mlir_dialects::ir::{Attribute, Builder, Callee, Op, Type, Value};

use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Build, Effect, Function, Kind, Meaning, Program, Role, Strategy, attr, define_function,
        is_declared_leaf, is_foreign, names_foreign_code, target::features,
    },
};

/// Outlines each allocating op, and marks each call that is a leaf op.
pub fn outline_allocations(root: Op<'_>) -> Outcome<'_> {
    if !names_ops(root) {
        return Ok(());
    }
    for program in Program::all(root)? {
        let mut outliner = Outliner { program: &program, count: 0 };
        for function in program.functions.iter().filter(|f| !f.op.has(attr::UNFINISHED)) {
            let effect = |op| Some((op, effect_of(&function.strategy, op)?));
            for (op, effect) in Vec::from_iter(function.op.descendants().filter_map(effect)) {
                check(function, op, effect)?;
                match effect {
                    Effect::Allocating => outliner.outline(function, op),
                    _ if op.traits().call => op.mark(attr::LEAF),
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
        if op.kind() == Kind::Strategy && names_foreign_code(op) {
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
        let call = Builder::before(op).call(symbol, &operands, &results);
        op.results().zip(call.results()).for_each(|(old, new)| old.replace_with(new));

        let ty = context.function_type(&parameters, &results);
        let entry = define_function(self.program.module, symbol, ty);
        entry.parent().set_location(location);
        features::inherit(entry.parent(), caller.op);
        entry.parent().set_attribute(attr::STRATEGY, context.string(caller.strategy.name));
        [attr::PLACED, attr::UNFINISHED].into_iter().for_each(|name| entry.parent().mark(name));
        let results = Vec::from_iter(op.results());
        op.move_before(Builder::at_end(entry, location).perform(Kind::Return, &results));
        entry.arguments().enumerate().for_each(|(at, parameter)| op.set_operand(at, parameter));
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
