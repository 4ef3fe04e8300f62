//! Lowering: replaces the gc ops with the LLVM dialect, once upstream's conversions have given them
//! its types.

mod adapter;
mod constants;
mod deopt;
pub mod foreign;
mod frame;
mod globals;
mod heap;
mod image;
mod pads;
mod prepare;
mod runtime;
mod statepoint;
mod swift_errors;
mod symbols;
mod tails;
mod transition;

use frame::Frame;
use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Builder, Op},
    pass::Reported,
};
pub use prepare::{erase_unreachable_blocks, needs_conversion, prepare, spell_references};
use statepoint::{Conventions, Needs, StatepointLowering};

use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    model::{self, Build, Cast, Dialect, Function, Kind, Meaning, Program},
};

pub fn run<'c>(program: &Program<'c>) -> Outcome<'c> {
    runtime::lower(program)?;
    globals::lower(program, constants::define(program)?)?;
    let conventions = Conventions::new(program);
    let code = program.has_layouts().then(|| program.module.parse_beside(model::runtime::OBJECTS));
    let needs = program.map_functions(|function| {
        code.into_iter().for_each(|code| heap::inline_type_tests(program, function, code));
        lower_function(program, function, &conventions)
    });
    symbols::lower(program, needs.into_iter().collect::<Outcome<_>>()?);
    tails::lower(program, &conventions)
}

/// `mlir-runner` cannot read MLIR's form of the data layout, and gives no unwind table to a function that
/// cannot throw. The runtime needs one for each frame.
pub fn ready_for_runner(module: Op) {
    model::target::data_layout::keep_only_text(module);
    let kind = module.context().parse_attribute("#llvm.uwtableKind<async>");
    model::functions_in(module).for_each(|it| it.set_attribute(model::attr::UNWIND_TABLE, kind));
}

/// Refuses a module in which anything is left that LLVM IR cannot say.
pub fn finish(root: Op) -> Result<(), Reported> {
    let mut left = None;
    for op in root.descendants() {
        if op.is_of(Dialect::Llvm, Kind::Switch) && op.successors().len() == 1 {
            // The translation to LLVM IR crashes on a switch without cases.
            Builder::before(op).jump(op.successor(0), &Vec::from_iter(op.operands().skip(1)));
            op.erase();
        } else if op.dialect() != Dialect::Llvm && op.kind() != Kind::Module {
            // A cast is only left behind by the op that is to blame.
            let is_cast = |op: &Op| op.kind() == Kind::Cast(Cast::Unrealized);
            left = left.filter(|first| !is_cast(first) || is_cast(&op)).or(Some(op));
        }
    }
    report(left.map(|op| {
        let message = format!("cannot lower {} to the LLVM dialect", op.name());
        let help = "run the pass that lowers it, or the types that it uses, before this one";
        Diagnostic::error(op.location(), message, help)
    }))
}

fn lower_function<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    conventions: &Conventions<'c>,
) -> Outcome<'c, Needs<'c>> {
    // Pads and projections go with their statepoint.
    let ops = function.op.descendants().filter(|op| op.dialect() == Dialect::Gc && !op.row().leads);
    let mut ops = Vec::from_iter(ops);
    swift_errors::check(function)?;
    let pads = pads::lower(function.op)?;
    let frame = Frame::lower(function, &mut ops)?;
    let mut statepoints = StatepointLowering::new(program, function, conventions, frame);
    statepoints.needs.pads = pads;
    // What the conversion could not retype stays, and is reported.
    for op in ops.into_iter().filter(|op| op.operands().all(|it| it.ty().is_llvm_compatible())) {
        match Statepoint::of(op) {
            Some(statepoint) if !statepoint::has_llvm_result(statepoint) => {}
            Some(statepoint) => statepoints.lower(statepoint)?,
            None => heap::lower(program, function, op),
        }
    }
    Ok(statepoints.needs)
}
