//! All that placement needs from the ops of a function, gathered at once. In a large function a
//! walk costs more than any decision, since each op is a cache miss.

use gc_mlir_dialects::ir::Op;

use super::entry::is_escape;
use crate::{
    ir::Kind,
    program::{Function, Program},
};

#[derive(Default)]
pub struct Survey<'c> {
    pub calls: Vec<Op<'c>>,
    /// The ops with regions, the outer ones first.
    pub structured: Vec<Op<'c>>,
    /// Whether anything calls `llvm.localescape`.
    pub has_escape: bool,
}

impl<'c> Survey<'c> {
    pub fn of(program: &Program<'c>, function: &Function<'c>) -> Self {
        let mut survey = Self::default();
        for op in function.op.descendants() {
            let is_call = program.kinds.of(op) == Kind::Call;
            survey.has_escape |= (is_call || op.is("llvm.call_intrinsic")) && is_escape(op);
            survey.calls.extend(is_call.then_some(op));
            survey.structured.extend(op.has_regions().then_some(op));
        }
        survey
    }
}
