//! The hooks of the bundled runtime.

use gc_mlir_dialects::ir::{Attribute, Builder, Op, OwnedOp};

use crate::{
    diagnostic::{Diagnostic, Outcome},
    program::{Program, body_of, strategy::Hook},
};

/// Code of the runtime that is inlined, parsed.
pub struct Bundled<'c>(OwnedOp<'c>);

impl<'c> Bundled<'c> {
    /// Parses the hooks, and declares in the module what they refer to.
    pub fn declare_in(program: &Program<'c>) -> Outcome<'c, Self> {
        Self::declare(program, include_str!("bundled.mlir"))
    }

    /// The same for other code of the runtime's.
    pub fn declare(program: &Program<'c>, text: &str) -> Outcome<'c, Self> {
        let module = program.module;
        let source = module.context().parse_module(text);
        for declaration in source.children().filter(|&op| body_of(op).is_none()) {
            let ty = |op: Op<'c>| op.attribute("function_type").or(op.attribute("global_type"));
            match declaration.symbol().and_then(|name| program.symbol(name)) {
                None => _ = append(module, declaration),
                Some(existing) if ty(existing) == ty(declaration) => {}
                Some(existing) => {
                    let message = "this name belongs to the bundled runtime";
                    return Err(Diagnostic::error(existing.location(), message, "rename it"));
                }
            }
        }
        Ok(Self(source))
    }

    /// The function for a poll or an allocation.
    pub fn function(&self, hook: Hook) -> Op<'c> {
        self.named(hook.field())
    }

    /// One of its functions.
    pub fn named(&self, name: &str) -> Op<'c> {
        let name = self.0.context().symbol(name);
        let found = self.0.children().find(|op| op.symbol() == Some(name));
        found.expect("strategies name no other bundled hook")
    }

    /// Copies a hook into `module` as `symbol`.
    pub fn define(&self, module: Op<'c>, hook: Hook, symbol: Attribute<'c>) {
        let name = module.context().string(symbol.as_bytes().unwrap_or_default());
        append(module, self.function(hook)).set_attribute("sym_name", name);
    }
}

/// The function of the runtime that a bundled hook calls on its slow path.
pub fn slow_path(hook: Hook) -> String {
    format!("gc_mlir_{}_slow", hook.field())
}

/// Copies `op` to the end of `module`, as if it had been written there.
pub fn append<'c>(module: Op<'c>, op: Op<'c>) -> Op<'c> {
    let body = body_of(module).and_then(|body| body.entry());
    let end = Builder::at_end(body.expect("a module has a block"), module.location());
    let copy = end.clone_op(op);
    for op in copy.descendants().chain([copy]) {
        op.set_location(module.location());
    }
    copy
}
