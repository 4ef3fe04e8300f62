//! Finds and checks the functions that a strategy has inlined.

use gc_mlir_dialects::ir::{Op, Region, Type, Value};
use hashbrown::HashMap;

use super::{bundled::Bundled, needed_hook};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    ir::Kind,
    program::{
        Program, body_of,
        strategy::{Hook, Provider, Strategy},
    },
};

/// What a hook must look like, as help for one that does not.
fn requirement(hook: Hook) -> &'static str {
    match hook {
        Hook::Poll => {
            "define it with a body and the type () -> (), or use the strategy \"gc-mlir\""
        }
        Hook::Allocate => {
            "define it with a body and the type (size: i64, layout: !llvm.ptr) -> reference, or \
             use the strategy \"gc-mlir\""
        }
        Hook::ReadBarrier => {
            "define it with a body and the type (object, slot) -> value, all references"
        }
        Hook::WriteBarrier => {
            "define it with a body and the type (object, slot, value) -> (), all references"
        }
    }
}

fn has_signature(function: Op, hook: Hook) -> bool {
    let (parameters, results) = function.signature().unwrap_or_default();
    let context = function.context();
    let references =
        |types: &[Type], count| types.len() == count && types.iter().all(|ty| ty.is_gc_operand());
    match hook {
        Hook::Poll => parameters.is_empty() && results.is_empty(),
        Hook::Allocate => {
            parameters == [context.integer_type(64), context.pointer_type(0)]
                && references(&results, 1)
        }
        Hook::ReadBarrier => references(&parameters, 2) && references(&results, 1),
        Hook::WriteBarrier => references(&parameters, 3) && results.is_empty(),
    }
}

/// Checks that the strategy's function can be inlined at `site`.
pub fn check<'c>(
    program: &Program<'c>,
    strategy: &Strategy<'c>,
    hook: Hook,
    site: Op<'c>,
) -> Outcome<'c> {
    let Some(symbol) = strategy.hook_symbol(hook) else {
        return Ok(());
    };
    let refuse = |op: Op<'c>, problem: &str, help| {
        let (field, name) = (hook.field(), strategy.name);
        let message = format!("the {field} function {symbol} of strategy \"{name}\" {problem}");
        Err(Diagnostic::error(op.location(), message, help))
    };
    let Some(function) = program.symbol(symbol).filter(|op| op.traits().function) else {
        return refuse(site, "is missing", requirement(hook));
    };
    if body_of(function).is_none() {
        return refuse(function, "has no body", requirement(hook));
    }
    if !has_signature(function, hook) {
        return refuse(function, "has the wrong type", requirement(hook));
    }
    let calls = |op| {
        matches!(program.kinds.of(op), Kind::Call | Kind::Statepoint) || op.is("llvm.inline_asm")
    };
    if hook == Hook::Poll && !function.descendants().any(calls) {
        let help = "call the runtime from it, or set `polls = false` in a strategy of your own";
        return refuse(function, "holds no call", help);
    }
    let mut inside = function.descendants();
    match inside.find(|&op| needed_hook(strategy, op, program.kinds.of(op)).is_some()) {
        None => Ok(()),
        Some(op) => {
            let help = "use llvm.load and llvm.store here, and call the collector directly";
            refuse(op, &format!("holds a {}, which needs one too", op.name()), help)
        }
    }
}

/// The checked hooks of one module.
#[derive(Default)]
pub struct Hooks<'c> {
    functions: HashMap<(Hook, Provider<'c>), Op<'c>>,
    bundled: Option<Bundled<'c>>,
}

/// The code of a hook.
#[derive(Clone, Copy)]
pub struct Template<'c> {
    pub body: Region<'c>,
    pub result: Option<Type<'c>>,
}

impl<'c> Template<'c> {
    pub fn parameters(self) -> impl Iterator<Item = Type<'c>> {
        let entry = self.body.entry().into_iter();
        entry.flat_map(|entry| entry.arguments().map(Value::ty))
    }
}

impl<'c> Hooks<'c> {
    /// Makes the hook that `site` needs available.
    pub fn require(
        &mut self,
        program: &Program<'c>,
        strategy: &Strategy<'c>,
        (site, hook): (Op<'c>, Hook),
    ) -> Outcome<'c> {
        let provider = strategy.hook(hook).expect("only a named hook has sites");
        if self.functions.contains_key(&(hook, provider)) {
            return Ok(());
        }
        check(program, strategy, hook, site)?;
        let function = match (provider, &mut self.bundled) {
            (Provider::Module(symbol), _) => program.symbol(symbol).expect("it is checked"),
            (Provider::Bundled, Some(bundled)) => bundled.function(hook),
            (Provider::Bundled, none) => none.insert(Bundled::declare_in(program)?).function(hook),
        };
        self.functions.insert((hook, provider), function);
        Ok(())
    }

    /// A hook that has been required.
    pub fn template(&self, strategy: &Strategy<'c>, hook: Hook) -> Template<'c> {
        let function = self.functions[&(hook, strategy.hook(hook).expect("it is required"))];
        Template {
            body: body_of(function).expect("it is checked"),
            result: function.signature().and_then(|(_, results)| results.first().copied()),
        }
    }
}

/// Gives each strategy the bundled runtime's poll and allocation functions, where the module needs
/// one and has none of that name.
pub fn supply_missing<'c>(program: &Program<'c>) -> Outcome<'c> {
    let mut missing = Vec::new();
    for function in &program.functions {
        for hook in [Hook::Poll, Hook::Allocate] {
            let allocates = || function.op.descendants().any(|op| op.is("gc.alloc"));
            if let Some(symbol) = function.strategy.hook_symbol(hook)
                && program.symbol(symbol).is_none()
                && !missing.contains(&(hook, symbol))
                && (hook == Hook::Poll || allocates())
            {
                missing.push((hook, symbol));
            }
        }
    }
    if !missing.is_empty() {
        let bundled = Bundled::declare_in(program)?;
        for (hook, symbol) in missing {
            bundled.define(program.module, hook, symbol);
        }
    }
    Ok(())
}
