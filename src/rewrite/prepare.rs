//! Brings a function into the form that the scan reads: every safepoint is a statepoint in one of
//! its own blocks, each invoke has its own successors, and what is no longer true is stripped.

use gc_mlir_dialects::ir::{Block, Builder, Op, StructuredLowering, Type, Value};
use hashbrown::HashSet;

use super::{
    Rewriter, intrinsics, refusals, resumptions,
    stack::{self, Memory},
    strip,
};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    edit::{flatten, into_statepoint, isolate_successors, split_edge},
    model::{
        Cast, Collects, DEOPT, Dialect, Kind, LaneMove, Meaning, NewCall, Reach, Resumption,
        Spread, attr, bundle, directives, home_of, is_invoke, made_by, state_of,
    },
};

/// What a function holds, and so what the later steps have to do for it.
#[derive(Default)]
pub struct Contents<'c> {
    /// Its stack memory with references.
    pub memories: Vec<Memory<'c>>,
    /// The ops that take the address of an object.
    pub casts: Vec<Op<'c>>,
    /// The pending statepoints of variadic functions.
    pub variadic_calls: Vec<Op<'c>>,
    pub has_aggregates: bool,
    /// Whether any statepoint has no roots yet.
    pub has_pending: bool,
    /// Whether an earlier rewrite has given it slots.
    pub has_frame: bool,
    /// Whether it has [`resumptions`].
    pub resumes: bool,
}

impl<'c> Rewriter<'_, 'c> {
    /// Makes a statepoint of each safepoint, and lowers the regions that are in the way.
    pub fn normalise(&mut self, lowering: &StructuredLowering<'c>) -> Outcome<'c, Contents<'c>> {
        let Self { program, function, .. } = *self;
        let (strategy, mut has_regions) = (&*function.strategy, false);
        let [mut safepoints, mut others, mut fetches, mut second_returns, mut suspensions] =
            [const { Vec::new() }; 5];
        let mut found =
            Contents { memories: Memory::of_arguments(function).collect(), ..Contents::default() };
        let is_aggregate = |value: Value| value.ty().is_llvm_aggregate();
        found.has_aggregates = function.body.blocks().flat_map(Block::arguments).any(is_aggregate);
        for op in function.op.descendants() {
            has_regions |= op.has_regions();
            found.has_aggregates = found.has_aggregates || op.results().any(is_aggregate);
            // Most ops only compute.
            if matches!(
                op.kind(),
                Kind::Offset | Kind::Constant | Kind::Compare | Kind::Branch | Kind::Jump
            ) {
                continue;
            }
            found.casts.extend(strategy.exposes_address(op).then_some(op));
            let is_pending = (op.kind() == Kind::Call || op.row().collects)
                && program.collects(function, op) == Collects::Pending;
            // A statepoint is stripped of more.
            if !is_pending {
                strip::op(strategy, op);
            }
            match (program.resumption(op), op.kind()) {
                (Some(Resumption::SecondReturn), _) => second_returns.push(op),
                (Some(Resumption::Intrinsic), _) => suspensions.push(op),
                (_, Kind::Statepoint) => safepoints.push(op),
                (_, Kind::StackSlot) => {
                    found.memories.extend(Memory::of_alloca(function, op));
                    others.push(op);
                }
                (_, Kind::VariadicArgument) => fetches.push(op),
                (_, Kind::Spill | Kind::RootSlot) => found.has_frame = true,
                _ if is_pending => safepoints.push(op),
                (_, kind) => others.extend(needs_tidying(kind).then_some(op)),
            }
        }
        // Only along branches can an address be followed exactly.
        let spread = Spread { function: function.op, strategy, reach: Reach::Trace };
        let traces = spread.from(if has_regions { &found.casts } else { &[] });
        let maker = |value: &Value<'c>| value.defining_op().unwrap_or(home_of(*value).parent());
        let with_addresses: HashSet<Op> = traces.keys().map(maker).collect();

        others.into_iter().try_for_each(|op| self.tidy(op))?;
        // A leaf too needs roots for its second return, if anything else here collects.
        let collects = !safepoints.is_empty();
        second_returns.retain(|&op| collects || program.collects(function, op).is_safepoint());
        found.resumes = !(second_returns.is_empty() && suspensions.is_empty());
        for op in safepoints.into_iter().chain(second_returns) {
            found.has_pending |= self.safepoint(op, &mut found.variadic_calls)?;
        }
        found.has_pending |= !suspensions.is_empty();
        suspensions.into_iter().for_each(resumptions::probe);
        let fetches = fetches.into_iter().filter(|_| found.has_pending);
        let refusals = fetches.filter_map(|op| refusals::variadic_reference(program, function, op));
        self.findings.diagnostics.extend(refusals);

        if has_regions {
            let is_safepoint = |op: Op<'c>| match op.kind() {
                Kind::Call => program.calls.classify(op) == Collects::Lowered,
                kind => matches!(kind, Kind::Statepoint | Kind::Relocate | Kind::Result),
            };
            let moves = |ty| {
                strategy.is_movable(ty)
                    || (Type::is_llvm_aggregate(ty) && strategy.holds_reference(ty))
            };
            let yields =
                |op: Op<'c>| with_addresses.contains(&op) || op.results().map(Value::ty).any(moves);
            flatten(lowering, function, is_safepoint, yields)?;
        }
        Ok(found)
    }

    /// Sees to an op that [`needs_tidying`], or to a stack slot.
    fn tidy(&self, op: Op<'c>) -> Outcome<'c> {
        match op.action().kind {
            Kind::BaseQuery | Kind::PointerOffset => intrinsics::replace_query(op)?,
            Kind::InvariantStart => strip::invariant_start(op),
            Kind::StackSlot => stack::unmark_object(op),
            Kind::Cast(Cast::Bits) => self.skip_cast(op, op.operand(0)),
            // A reference that is cast away and back keeps its base, and must keep up with its object.
            kind @ Kind::Cast(_) if let Some(away) = made_by(op.operand(0), kind) => {
                self.skip_cast(op, away.operand(0))
            }
            Kind::Lanes(LaneMove::Shuffle) => self.define_every_lane(op),
            _ if is_invoke(op) => isolate_successors(op),
            // The values of a state are used at the call, even if that is no safepoint.
            _ if let Some(state) = state_of(op).filter(|state| state.next() != Some(op)) => {
                op.set_operand(0, Builder::before(op).clone_op(state).result());
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns whether it leaves a pending statepoint.
    fn safepoint(&mut self, op: Op<'c>, variadic_calls: &mut Vec<Op<'c>>) -> Outcome<'c, bool> {
        let (program, called) = (self.program, op.action().kind);
        // An optimiser may make an atomic copy out of a loop, with no state to give it.
        let is_spared = self.options.require_deopt && matches!(called, Kind::AtomicCopy(_));
        if is_spared && op.names_intrinsic() && bundle(op, DEOPT).is_none() {
            directives::add(op, directives::LEAF);
            return Ok(false);
        }
        let statepoint = into_statepoint(program, op)?;
        let op = statepoint.op();
        strip::statepoint(statepoint);
        if op.successors().next().is_some_and(|normal| !normal.has_one_predecessor()) {
            split_edge(op, 0, &[]);
        }
        if !statepoint.is_pending() {
            return Ok(false);
        }
        if called.calls() && statepoint.call_attribute(attr::VAR_CALLEE_TYPE).is_some() {
            self.findings.diagnostics.extend(refusals::variadic_reference(
                program,
                self.function,
                op,
            ));
            variadic_calls.extend(self.function.has_bundled_runtime.then_some(op));
        }
        match (called, self.options.require_deopt && !statepoint.has_deopt()) {
            (_, true) if is_spared && !op.result().is_used() => {
                NewCall::plain(program, statepoint).build(Builder::before(op)).mark(attr::LEAF);
                op.erase();
            }
            (_, true) => {
                let message = "this call may collect, but has no deopt state";
                let help = "give it one, declare it a leaf, or leave out require-deopt";
                return Err(Diagnostic::error(op.location(), message, help));
            }
            (Kind::Deoptimize, _) => self.deoptimize(statepoint)?,
            (Kind::AtomicCopy(twin), _) => self.atomic_copy(statepoint, twin)?,
            _ => {}
        }
        Ok(true)
    }

    /// A second name for a reference would need relocates of its own.
    fn skip_cast(&self, cast: Op<'c>, original: Value<'c>) {
        let (result, is_own) = (cast.result(), cast.dialect() == Dialect::Gc);
        if !is_own
            && original.ty() == result.ty()
            && original != result
            && self.function.strategy.is_movable(result.ty())
        {
            cast.replace_with([original]);
        }
    }

    /// The collector reads every lane of a root, so none may be left undefined.
    fn define_every_lane(&self, op: Op<'c>) {
        if !op.results().any(|result| self.function.strategy.is_movable(result.ty())) {
            return;
        }

        if let Some(mask) = op.inherent(attr::MASK) {
            let lanes: Vec<i32> = mask.i32_elements().map(|lane| lane.max(0)).collect();
            op.set_attribute(attr::MASK, op.context().i32_array(&lanes));
        }
    }
}

fn needs_tidying(kind: Kind) -> bool {
    use Kind::{BaseQuery, Call, InvariantStart, Lanes, PointerOffset};
    matches!(kind, Call | BaseQuery | PointerOffset | InvariantStart | Lanes(_))
        || matches!(kind, Kind::Cast(Cast::Bits | Cast::AddressSpace))
}
