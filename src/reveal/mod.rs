//! Shows the references that a program hides, so that the later stages can go by types alone.
//!
//! | Hidden as | Becomes | File |
//! |---|---|---|
//! | An undefined value | Null | here |
//! | An offset in another address space | A cast, and an offset | here |
//! | A word of stack memory of any type | A root, or a pin | [`memory`] |
//! | A derived pointer in a local slot | Its base, and a distance | [`derived`] |
//! | A number that is cast back | An offset from the reference that it came from | [`restored`] |
//!
//! What cannot be shown is refused, in [`places`] and [`spaces`].

mod derived;
mod memory;
mod places;
mod restored;
mod spaces;

use std::cell::OnceCell;

use gc_mlir_dialects::ir::{Builder, Op};

use crate::{
    analysis::{Inventory, Parameters},
    diagnostic::Diagnostic,
    model::{Build, Function, Order, Program},
};

/// What is known about the module as a whole.
pub struct Revealer<'a, 'c> {
    program: &'a Program<'c>,
    parameters: Parameters<'c>,
    non_integral_spaces: Vec<u32>,
    /// Whether it may get memory that no collector reads.
    allocates_natively: bool,
    has_root_variables: bool,
}

/// One function that is being looked at.
struct Subject<'a, 'c> {
    module: &'a Revealer<'a, 'c>,
    program: &'a Program<'c>,
    function: &'a Function<'c>,
    ops: &'a Inventory<'c>,
    order: OnceCell<Order<'c>>,
    refusals: Vec<Diagnostic<'c>>,
}

impl<'c> Subject<'_, 'c> {
    /// The order of the ops that the function had when it was first asked for.
    fn order(&self) -> &Order<'c> {
        self.order.get_or_init(|| self.program.order_of(self.function))
    }
}

impl<'a, 'c> Revealer<'a, 'c> {
    pub fn new(program: &'a Program<'c>) -> Self {
        Self {
            program,
            has_root_variables: program.functions.first().is_some_and(|it| {
                it.has_bundled_runtime
                    && program.module.children().any(|op| it.is_root_variable(op))
            }),
            parameters: Parameters::of(program),
            non_integral_spaces: spaces::non_integral(program.module),
            allocates_natively: places::allocates_natively(program),
        }
    }

    fn subject(&'a self, function: &'a Function<'c>, ops: &'a Inventory<'c>) -> Subject<'a, 'c> {
        let (order, refusals) = Default::default();
        Subject { module: self, program: self.program, function, ops, order, refusals }
    }

    /// Does all of it, and returns the refusals. No call is added or erased.
    pub fn run(&self, function: &Function<'c>, ops: &Inventory<'c>) -> Vec<Diagnostic<'c>> {
        let mut subject = self.subject(function, ops);
        ops.strayed.iter().for_each(|&op| show_change_of_space(op));
        subject.refuse_other_spaces();
        subject.check_places();
        subject.show_returned_addresses();
        subject.derive_restored_references();
        subject.root_stack_words();
        subject.keep_bases_in_slots();
        subject.refuse_kept_pointers();
        ops.undefined.iter().for_each(|&op| define(function, op));
        subject.refusals.into_iter().map(|refusal| function.unsafe_code(refusal)).collect()
    }

    /// Only gives stack slots the types of what they hold, so that none is split into bytes.
    pub fn type_slots(&self, function: &Function<'c>) {
        self.subject(function, &Inventory::of(function)).retype_slots();
    }
}

/// MLIR lets an offset from a reference be a plain pointer, and its `sroa` writes such offsets.
fn show_change_of_space(offset: Op) {
    let (builder, reference) = (Builder::before(offset), offset.operand(0));
    offset.set_operand(0, builder.exposed(reference, offset.result().ty()));
}

/// The collector reads a root whether or not the program will. One that relocates undefined values
/// has said that it can.
fn define<'c>(function: &Function<'c>, undefined: Op<'c>) {
    let ty = undefined.result().ty();
    if function.strategy.undef_survives
        && function.strategy.holds_reference(ty)
        && (ty.is_gc_ref() || ty.is_llvm_compatible())
    {
        undefined.replace_with([Builder::before(undefined).null(ty)]);
    }
}
