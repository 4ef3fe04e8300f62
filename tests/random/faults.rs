//! The mistakes that a rewrite could make, planted in its output.

use gc_mlir_dialects::{gc::Relocate, ir::Op};
use melior::{
    Context,
    dialect::DialectRegistry,
    ir::{Module, operation::OperationLike},
    utility,
};

/// One relocate in this many gets the fault.
const SPACING: usize = 25;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// A reference is not relocated at all.
    DroppedRoot,
    /// A derived pointer is given as its own base.
    WrongBase,
    /// One use keeps the old value of a reference that is relocated.
    SkippedRepair,
}

impl Fault {
    /// What the verifier should say.
    pub fn diagnostic(self) -> &'static str {
        match self {
            Self::DroppedRoot | Self::SkippedRepair => "this uses a stale reference",
            Self::WrongBase => "as if it were a base",
        }
    }

    pub fn plant(self, relocated: &str) -> Vec<u8> {
        let registry = DialectRegistry::new();
        utility::register_all_dialects(&registry);
        gc_mlir::register_dialect(&registry);
        let context = Context::new_with_registry(&registry, false);
        let module = Module::parse(&context, relocated).unwrap();
        let relocates: Vec<Relocate> =
            Op::of_module(&module).descendants().filter_map(Relocate::of).collect();
        for relocate in relocates.into_iter().step_by(SPACING) {
            let (op, old) = (relocate.op(), relocate.statepoint().live(relocate.derived_index()));
            match self {
                Self::DroppedRoot => op.replace_with([old]),
                Self::WrongBase => op.set_attribute("base", op.inherent("derived").unwrap()),
                Self::SkippedRepair => {
                    op.result()
                        .uses()
                        .next()
                        .into_iter()
                        .for_each(|(user, at)| user.set_operand(at, old));
                }
            }
        }
        module.as_operation().write_bytecode()
    }
}
