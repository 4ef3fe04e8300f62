//! Finds and checks the functions that a strategy has inlined.

use gc_mlir_dialects::ir::{Attribute, Op, Type};
use hashbrown::HashMap;

use super::Site;
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Hook, Kind, Meaning, Program, Provider, Strategy, attr, body_of, define_like, runtime,
        symbol_in,
    },
};

pub(super) const USE_PLAIN_OPS: &str =
    "use llvm.load and llvm.store here, and call the collector directly";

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
        Hook::WriteBarrier | Hook::Remember => {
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
        Hook::WriteBarrier | Hook::Remember => references(&parameters, 3) && results.is_empty(),
    }
}

/// Checks that the strategy's function can be inlined at `site`.
pub fn check_hook<'c>(
    program: &Program<'c>,
    strategy: &Strategy<'c>,
    (site, hook): Site<'c>,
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
    let calls = |op: Op| op.kind().calls() || op.kind() == Kind::Assembly;
    if hook == Hook::Poll && !function.descendants().any(calls) {
        let help = "call the runtime from it, or set `polls = false` in a strategy of your own";
        return refuse(function, "holds no call", help);
    }
    let replaced = function.descendants().find(|&op| strategy.hook_for(op).is_some());
    replaced.map_or(Ok(()), |op| {
        refuse(op, &format!("holds a {}, which needs one too", op.name()), USE_PLAIN_OPS)
    })
}

/// The checked hooks of one module.
#[derive(Default)]
pub struct Hooks<'c> {
    /// A bundled one has no symbol.
    functions: HashMap<(Hook, Option<Attribute<'c>>), Op<'c>>,
    sources: HashMap<&'static str, Op<'c>>,
}

impl<'c> Hooks<'c> {
    /// Makes the hook that a site needs available.
    pub fn require(
        &mut self,
        program: &Program<'c>,
        strategy: &Strategy<'c>,
        site @ (_, hook): Site<'c>,
    ) -> Outcome<'c> {
        let key = (hook, strategy.hook_symbol(hook));
        if !self.functions.contains_key(&key) {
            check_hook(program, strategy, site)?;
            let function = match strategy.hook(hook).expect("only a named hook has sites") {
                Provider::Module(symbol) => program.symbol(symbol).expect("it is checked"),
                Provider::Bundled(code) => self.bundled(program, code.source, hook)?,
            };
            self.functions.insert(key, function);
        }
        Ok(())
    }

    /// The function of a hook that has been required.
    pub fn code(&self, strategy: &Strategy<'c>, hook: Hook) -> Op<'c> {
        self.functions[&(hook, strategy.hook_symbol(hook))]
    }

    /// The same for the bundled allocation, without its fast path.
    pub fn allocation_by_call(&self, strategy: &Strategy<'c>) -> Op<'c> {
        let source = self.code(strategy, Hook::Allocate).block().parent();
        symbol_in(source, runtime::ALLOCATE_BY_CALL)
    }

    /// A hook in the runtime's code `text`. The module is given what that refers to.
    fn bundled(
        &mut self,
        program: &Program<'c>,
        text: &'static str,
        hook: Hook,
    ) -> Outcome<'c, Op<'c>> {
        if !self.sources.contains_key(text) {
            let source = *self.sources.entry(text).or_insert(program.module.parse_beside(text));
            for declaration in source.children().filter(|&op| body_of(op).is_none()) {
                let name = declaration.symbol().expect("it is declared");
                let ty = |op: Op<'c>| {
                    op.attribute(attr::FUNCTION_TYPE).or(op.attribute(attr::GLOBAL_TYPE))
                };
                match program.symbol(name) {
                    None => _ = define_like(program.module, name, declaration),
                    Some(existing) if ty(existing) == ty(declaration) => {}
                    Some(existing) => {
                        let message = "this name belongs to the bundled runtime";
                        return Err(Diagnostic::error(existing.location(), message, "rename it"));
                    }
                }
            }
        }
        Ok(symbol_in(self.sources[text], hook.field()))
    }
}

/// Gives each strategy the bundled runtime's poll and allocation functions, where the module needs
/// one and has none of that name.
pub fn supply_missing_hooks<'c>(program: &Program<'c>) -> Outcome<'c> {
    let (mut hooks, mut supplied) = (Hooks::default(), Vec::new());
    for function in &program.functions {
        for hook in [Hook::Poll, Hook::Allocate] {
            let allocates = || function.op.descendants().any(|op| op.kind() == Kind::Alloc);
            if let Some(symbol) = function.strategy.hook_symbol(hook)
                && program.symbol(symbol).is_none()
                && !supplied.contains(&symbol)
                && (hook == Hook::Poll || allocates())
            {
                define_like(
                    program.module,
                    symbol,
                    hooks.bundled(program, runtime::POLL.source, hook)?,
                );
                supplied.push(symbol);
            }
        }
    }
    Ok(())
}
