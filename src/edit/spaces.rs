//! Gives the references of all address spaces one type.
//!
//! LLVM's back end and all stages here know address space 1. To teach each of them the others would
//! leave a hole wherever one is forgotten.

use gc_mlir_dialects::{gc, ir::Op};

use crate::{
    diagnostic::Outcome,
    model::{Cast, Dialect, Kind, Meaning, Program, target::OWN_SPACES},
};

/// Moves the pointers that the strategy of any function takes for references to address space 1.
pub fn merge_reference_spaces(root: Op<'_>) -> Outcome<'_> {
    let programs = Program::all(root)?;
    let functions = programs.iter().flat_map(|program| &program.functions);
    let spaces =
        functions.flat_map(|it| &it.strategy.references).filter_map(|it| it.address_space());
    let mut spaces = Vec::from_iter(spaces.filter(|space| OWN_SPACES.contains(space)));
    spaces.sort_unstable();
    spaces.dedup();
    if !spaces.is_empty() {
        gc::merge_address_spaces(root, &spaces);
        let is_idle = |op: &Op| {
            op.is_of(Dialect::Llvm, Kind::Cast(Cast::AddressSpace))
                && op.operand(0).ty() == op.result().ty()
        };
        for cast in Vec::from_iter(root.descendants().filter(is_idle)) {
            cast.replace_with([cast.operand(0)]);
        }
    }
    Ok(())
}
