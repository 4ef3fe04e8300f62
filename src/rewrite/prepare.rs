//! Brings a function into the form that the scan reads: every safepoint is a statepoint in one of
//! its own blocks, each invoke has its own successors, and what is no longer true is stripped.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Block, Builder, Op, StructuredLowering, Value},
};
use hashbrown::HashSet;

use super::{
    intrinsics::{self, Intrinsic, RuntimeCalls, RuntimeFunction},
    options::Options,
    origins::is_masked_load,
    refusals, resumptions,
    stack::{self, Memory},
    strip,
};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    expand::structured,
    ir::{Kind, isolate_successors, null_reference, split_edge},
    lower, place,
    program::{CallClass, Function, Program, leaves, resumptions::Resumption},
    verify,
};

pub struct Preparer<'a, 'c> {
    pub program: &'a Program<'c>,
    pub function: &'a Function<'c>,
    pub options: &'a Options,
    pub called: &'a mut Vec<RuntimeFunction<'c>>,
    pub has_pending: bool,
    pub diagnostics: &'a mut Vec<Diagnostic<'c>>,
}

/// What the later steps have to do for a function.
#[derive(Default)]
pub struct Prepared<'c> {
    /// Its stack memory with references.
    pub memories: Vec<Memory<'c>>,
    pub has_aggregates: bool,
    /// Whether it takes the address of an object, and may still have that at a statepoint.
    pub keeps_addresses: bool,
    /// Whether any statepoint has no roots yet.
    pub has_pending: bool,
    /// Whether an earlier rewrite has given it slots.
    pub has_frame: bool,
    /// Whether it has [`resumptions`].
    pub resumes: bool,
}

impl<'c> Preparer<'_, 'c> {
    pub fn run(mut self, lowering: &StructuredLowering<'c>) -> Outcome<'c, Prepared<'c>> {
        let (strategy, calls) = (&*self.function.strategy, &self.program.calls);
        let kinds = &self.program.kinds;
        let (mut safepoints, mut others, mut allocas) = (Vec::new(), Vec::new(), Vec::new());
        let (mut found, mut fetches, mut has_regions) = (Prepared::default(), Vec::new(), false);
        let (mut casts, mut second_returns) = (Vec::new(), Vec::new());
        let mut suspensions = Vec::new();
        found.memories.extend(Memory::of_arguments(self.function));
        let is_aggregate = |value: Value| value.ty().is_llvm_aggregate();
        found.has_aggregates =
            self.function.body.blocks().flat_map(Block::arguments).any(is_aggregate);
        for op in self.function.op.descendants() {
            has_regions |= op.has_regions();
            found.has_aggregates = found.has_aggregates || op.results().any(is_aggregate);
            let kind = kinds.of(op);
            strip::op(strategy, op, kind);
            if matches!(kind, Kind::Cast | Kind::Other) && verify::exposes_address(strategy, op) {
                casts.push(op);
            }
            match kind {
                _ if let Some(resumption) = Resumption::of(self.program, op, kind) => {
                    match resumption {
                        Resumption::SecondReturn => second_returns.push(op),
                        Resumption::Intrinsic => suspensions.push(op),
                    }
                }
                Kind::Statepoint => safepoints.push(op),
                Kind::Call if calls.classify(op) == CallClass::Safepoint => safepoints.push(op),
                Kind::Call | Kind::Other | Kind::Cast | Kind::Lanes => others.push(op),
                Kind::StackSlot => allocas.push(op),
                Kind::Fetch if op.is("llvm.va_arg") => fetches.push(op),
                Kind::Frame => found.has_frame = true,
                _ => {}
            }
        }
        found.keeps_addresses = !casts.is_empty()
            && (has_regions || verify::may_go_stale(kinds, self.function, &casts));
        let with_addresses = match has_regions {
            true => verify::regions_with_addresses(kinds, self.function, &casts),
            false => HashSet::new(),
        };
        others.into_iter().try_for_each(|op| self.other_op(op))?;
        // A leaf too needs roots for its second return, if anything else here collects.
        let collects = !safepoints.is_empty();
        safepoints.into_iter().try_for_each(|op| self.safepoint(op))?;
        for op in second_returns {
            if collects
                || Statepoint::of(op).is_some()
                || calls.classify(op) == CallClass::Safepoint
            {
                self.safepoint(op)?;
                found.resumes = true;
            }
        }
        for op in suspensions {
            resumptions::probe(op, self.function);
            (self.has_pending, found.resumes) = (true, true);
        }
        for op in fetches.into_iter().filter(|_| self.has_pending) {
            self.diagnostics.extend(refusals::variadic_reference(self.program, self.function, op));
        }
        for alloca in allocas {
            stack::unmark_object(alloca);
            found.memories.extend(Memory::of_alloca(self.function, alloca));
        }

        if has_regions {
            let is_safepoint = |op| match kinds.of(op) {
                Kind::Call => calls.classify(op) == CallClass::Lowered,
                kind => matches!(kind, Kind::Statepoint | Kind::Relocate | Kind::Result),
            };
            let yields = |op: Op<'c>| {
                with_addresses.contains(&op)
                    || op.results().map(Value::ty).any(|ty| {
                        strategy.is_movable(ty)
                            || (ty.is_llvm_aggregate() && strategy.holds_reference(ty))
                    })
            };
            structured::flatten(lowering, self.function, is_safepoint, yields)?;
        }
        Ok(Prepared { has_pending: self.has_pending, ..found })
    }

    fn other_op(&mut self, op: Op<'c>) -> Outcome<'c> {
        match (Intrinsic::of(op), op.name().as_str()) {
            (Some(query @ (Intrinsic::PointerBase | Intrinsic::PointerOffset)), _) => {
                intrinsics::replace_query(op, query)?;
            }
            (Some(Intrinsic::InvariantStart), _) => strip::invariant_start(op),
            (Some(Intrinsic::AtomicCopy(_)), "llvm.call_intrinsic")
                if self.options.require_deopt && !place::calls::has_deopt_bundle(op) => {}
            (Some(_), "llvm.call_intrinsic") if !leaves::is_declared_leaf(op) => {
                self.safepoint(op)?;
            }
            (_, "gc.pointer_offset") => intrinsics::replace_query(op, Intrinsic::PointerOffset)?,
            (_, "gc.call") => place::calls::bundle_state_at(op),
            (_, "llvm.invoke") => isolate_successors(op),
            (_, "llvm.bitcast") => self.skip_identity(op),
            (_, "llvm.addrspacecast") => self.skip_round_trip(op),
            (_, "llvm.insertelement" | "llvm.shufflevector") => self.define_every_lane(op),
            _ if is_masked_load(op) => self.define_every_lane(op),
            _ => {}
        }
        Ok(())
    }

    fn safepoint(&mut self, op: Op<'c>) -> Outcome<'c> {
        let statepoint = match Statepoint::of(op) {
            Some(statepoint) => statepoint,
            None => Statepoint::of(place::calls::mark(self.program, op)?).expect("it is marked"),
        };
        let op = statepoint.op();
        strip::statepoint(op);
        if op.successors().next().is_some_and(|normal| !normal.has_one_predecessor()) {
            split_edge(op, 0, &[]);
        }
        if !statepoint.is_pending() {
            return Ok(());
        }
        self.has_pending = true;
        self.diagnostics.extend(refusals::variadic_reference(self.program, self.function, op));
        let intrinsic = Intrinsic::of(op);
        if self.options.require_deopt && !statepoint.has_deopt() {
            return self.without_deopt_state(statepoint, intrinsic);
        }
        let mut runtime =
            RuntimeCalls { program: self.program, function: self.function, called: self.called };
        match intrinsic {
            Some(Intrinsic::Deoptimize) => runtime.deoptimize(statepoint),
            Some(Intrinsic::AtomicCopy(kind)) => runtime.atomic_copy(statepoint, kind),
            _ => Ok(()),
        }
    }

    /// An optimiser may make an atomic copy out of a loop, with no state to give it.
    fn without_deopt_state(&self, call: Statepoint<'c>, called: Option<Intrinsic>) -> Outcome<'c> {
        if matches!(called, Some(Intrinsic::AtomicCopy(_)))
            && call.op().result().uses().count() == 0
        {
            lower::into_leaf_call(self.program, call);
            return Ok(());
        }
        let message = "this call may collect, but has no deopt state";
        let help = "give it one, declare it a leaf, or leave out require-deopt";
        Err(Diagnostic::error(call.op().location(), message, help))
    }

    /// A second name for a reference would need relocates of its own.
    fn skip_identity(&self, cast: Op<'c>) {
        let (from, to) = (cast.operand(0), cast.result());
        if from.ty() == to.ty() && from != to && self.function.strategy.is_movable(to.ty()) {
            cast.replace_with([from]);
        }
    }

    /// A reference that is cast away and back keeps its base, and must keep up with its object.
    fn skip_round_trip(&self, cast: Op<'c>) {
        let away = cast.operand(0).defining_op().filter(|op| op.is("llvm.addrspacecast"));
        let ty = cast.result().ty();
        if let Some(original) = away.map(|away| away.operand(0))
            && original.ty() == ty
            && original != cast.result()
            && self.function.strategy.is_movable(ty)
        {
            cast.replace_with([original]);
        }
    }

    /// The collector reads every lane of a root, so none may be left undefined.
    fn define_every_lane(&self, op: Op<'c>) {
        if !self.function.strategy.is_movable(op.result().ty()) {
            return;
        }
        let is_undefined = |vector: Value| {
            let maker = vector.defining_op().filter(|_| vector.ty().as_vector().is_some());
            maker.is_some_and(|op| op.is("llvm.mlir.undef") || op.is("llvm.mlir.poison"))
        };
        for (position, vector) in op.operands().enumerate().filter(|entry| is_undefined(entry.1)) {
            op.set_operand(position, null_reference(Builder::before(op), vector.ty()));
        }
        if let Some(mask) = op.inherent("mask") {
            let lanes: Vec<i32> = mask.i32_elements().map(|lane| lane.max(0)).collect();
            op.set_attribute("mask", op.context().i32_array(&lanes));
        }
    }
}
