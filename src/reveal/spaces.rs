//! Refuses what looks like a reference of an address space that the strategy does not name.

use gc_mlir_dialects::ir::{Attribute, Block, Op, Value};

use super::Subject;
use crate::{
    diagnostic::Diagnostic,
    model::{Kind, Meaning, attr},
};

/// The address spaces whose pointers, by the module's data layout, are no stable numbers.
pub fn non_integral(module: Op) -> Vec<u32> {
    let layout = module.attribute(attr::DATA_LAYOUT).and_then(Attribute::as_str);
    let lists = layout.unwrap_or_default().split('-').filter_map(|entry| entry.strip_prefix("ni:"));
    lists.flat_map(|list| list.split(':')).filter_map(|space| space.parse().ok()).collect()
}

impl<'c> Subject<'_, 'c> {
    /// A space is suspect if it is non-integral, or if the function makes references of its pointers.
    pub(super) fn refuse_other_spaces(&mut self) {
        let (function, context) = (self.function, self.function.op.context());
        let casts = self.ops.casts.iter().filter(|op| op.result().ty().is_gc_operand());
        let cast = casts.filter_map(|op| op.operand(0).ty().address_space());
        let mut spaces = Vec::from_iter(cast.chain(self.module.non_integral_spaces.clone()));
        spaces.retain(|&it| it > 1 && !function.strategy.is_reference(context.pointer_type(it)));
        if spaces.is_empty() {
            return;
        }
        // The address of a reference is pinned, and that of a variable or a slot stays.
        let is_known = |op: &Op<'c>| {
            op.kind().is_literal()
                || op.kind() == Kind::StackSlot
                || function.strategy.exposes_address(*op)
        };
        let results = function.op.descendants().filter(|op| !is_known(op)).flat_map(Op::results);
        let is_suspect =
            |value: &Value| value.ty().address_space().is_some_and(|it| spaces.contains(&it));
        let mut values =
            function.body.blocks().flat_map(Block::arguments).chain(results).filter(is_suspect);
        if let Some((value, safepoint)) =
            values.find_map(|it| Some((it, self.order().crossed_by(it)?)))
        {
            let message = format!("this {} crosses a safepoint, but is no reference", value.ty());
            let help = "make it a reference first, or list its type in the strategy's `references`";
            let error = Diagnostic::error(value.location(), message, help);
            self.refusals.push(error.with_note(safepoint.location(), "objects may move here"));
        }
    }
}
