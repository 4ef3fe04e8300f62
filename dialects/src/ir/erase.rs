//! Erasing. What is erased is freed when the edit of its module ends, and every handle borrows from
//! that edit. So a handle to it never dangles: asking for its operands or its place panics.

use super::{Block, Op, Value};
use crate::ffi::{MlirOperation, string_ref};

/// The time for which a module is being changed.
pub struct Edit<'m> {
    module: Op<'m>,
    erased: *mut crate::ffi::GcEdit,
}

impl<'m> Edit<'m> {
    /// Starts to change `module`.
    pub fn of(module: &'m mut melior::ir::Module) -> Self {
        Self::begin(Op::of_module(module).raw)
    }

    pub(crate) fn begin(module: MlirOperation) -> Self {
        Self { module: Op::new(module), erased: mlir!(gcEditBegin(module)) }
    }

    /// The module's op, from which all other handles are reached.
    pub fn module(&self) -> Op<'_> {
        self.module
    }
}

impl Drop for Edit<'_> {
    fn drop(&mut self) {
        mlir!(gcEditEnd(self.erased));
    }
}

impl<'c> Op<'c> {
    /// Erases the op. Panics if a result has a use.
    pub fn erase(self) {
        assert!(!self.results().any(Value::is_used));
        Self::erase_all(&[self]);
    }

    /// Erases ops whose results only each other use, in any order.
    pub fn erase_all(ops: &[Op<'c>]) {
        ops.iter().for_each(|op| mlir!(gcEraseOp(op.placed())));
    }

    /// Gives the uses of the results to `values`, and erases the op.
    pub fn replace_with(self, values: impl IntoIterator<Item = Value<'c>>) {
        self.results().zip(values).for_each(|(result, value)| result.replace_with(value));
        self.erase();
    }

    /// Parses a module that the program spells itself, to copy from into the one that this op is
    /// in. It is freed with what is erased there. Panics if it is malformed.
    pub fn parse_beside(self, text: &str) -> Op<'c> {
        let name = string_ref("<gc-mlir>");
        let module = mlir!(gcParseModule(self.context().raw, string_ref(text), name, true));
        assert!(!module.ptr.is_null(), "malformed built-in IR:\n{text}");
        let op = mlir!(mlirModuleGetOperation(module));
        mlir!(gcEditAdopt(self.raw, op));
        Op::new(op)
    }

    /// The op, for a function that needs it to be in a block. Panics if it is not.
    pub(super) fn placed(self) -> MlirOperation {
        self.block();
        self.raw
    }

    /// The op, for a function that looks at its operands. Panics if it has lost them.
    pub(super) fn whole(self) -> MlirOperation {
        self.operands().for_each(drop);
        self.raw
    }
}

impl<'c> Block<'c> {
    /// Erases the block. Whatever branches to it or uses its values must go too.
    pub fn erase(self) {
        self.region();
        mlir!(gcEraseBlock(self.raw));
    }

    /// Removes an argument. Panics if it has a use.
    pub fn erase_argument(self, position: usize) {
        assert!(self.arguments().nth(position).is_some_and(|argument| !argument.is_used()));
        mlir!(gcEraseArgument(self.raw, position));
    }
}
