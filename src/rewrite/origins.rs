//! How each op makes the references that it gives.

use gc_mlir_dialects::ir::{Attribute, Op, Type, Value};

use super::{scan::Scanner, snapshot::Origin};
use crate::{
    foreign::Effect,
    ir::{Kind, is_small_integer},
};

/// What an offset costs to compute again, if it is not a constant. A constant one is free, since it
/// folds into an addressing mode.
const VARIABLE_OFFSET_COST: u32 = 2;
/// The cost of an offset that depends on the address, so that it must not be computed again.
const NEVER_AGAIN: u32 = u32::MAX;

fn lanes(ty: Type) -> Option<usize> {
    ty.as_vector().map(|(_, lanes)| lanes)
}

/// Whether `op` loads some lanes of a vector.
pub fn is_masked_load(op: Op) -> bool {
    let name = op.name().as_str().strip_prefix("llvm.intr.masked.");
    matches!(name, Some("load" | "gather" | "expandload"))
}

impl<'c> Scanner<'_, 'c> {
    /// The origin of the results of `op` that are references, or vectors of them.
    pub(super) fn origin(&mut self, op: Op<'c>, kind: Kind, takes_references: bool) -> Origin {
        let strategy = self.strategy;
        // A foreign type has no null that could stand as the base of its constants.
        let ty = op.result().ty();
        let has_null = || ty.is_gc_ref() || ty.is_llvm_compatible();
        let fixed_if =
            |fixed: bool, origin| if fixed && has_null() { origin } else { Origin::Base };
        let keeps_shape = || lanes(op.operand(0).ty()) == lanes(ty);
        let derived = match kind {
            _ if let Some(effect) = strategy.foreign_ops.effect(op) => self.declared(op, effect),
            Kind::Null => return fixed_if(strategy.null_survives, Origin::Null),
            Kind::Undefined => return fixed_if(strategy.undef_survives, Origin::Constant),
            Kind::Constant => return fixed_if(!strategy.constants_move, Origin::Constant),
            // Like null, it never moves, and a merge of it and a base is a base.
            _ if is_small_integer(op) => return Origin::Null,
            Kind::Cast if !takes_references => {
                let constant = op.operands().all(|operand| self.is_constant(operand));
                return fixed_if(constant && !strategy.constants_move, Origin::Constant);
            }
            Kind::Cast if op.operand_count() != 1 && !op.is("gc.ssa_copy") => None,
            Kind::Cast if keeps_shape() => self.reference(op, 0).map(Origin::Copy),
            Kind::Cast => None,
            Kind::Lanes | Kind::Offset if self.folds(op) => Some(Origin::Constant),
            Kind::Lanes => self.rearranged(op),
            Kind::Offset => {
                let constant = op.operands().skip(1).all(|index| self.is_constant(index));
                let cost = if constant { 0 } else { VARIABLE_OFFSET_COST };
                let origin = if keeps_shape() { Origin::Offset } else { Origin::Spread };
                self.reference(op, 0).map(|from| origin(from, cost))
            }
            Kind::Select => {
                let choices = self.reference(op, 1).zip(self.reference(op, 2));
                choices.map(|choices| Origin::Select(choices.into()))
            }
            Kind::Other => self.other_origin(op, takes_references),
            _ => Some(Origin::Base),
        };
        derived.unwrap_or(Origin::Opaque)
    }

    /// The origin of what a foreign op gives, by the strategy's word.
    fn declared(&mut self, op: Op<'c>, effect: Effect) -> Option<Origin> {
        if effect != Effect::Deriving {
            return Some(Origin::Base);
        }
        let (position, from) = (0..op.operand_count())
            .find_map(|position| Some((position, self.reference(op, position)?)))?;
        let cost = match position == 0 && op.results().len() == 1 && op.is_pure() {
            true if op.operands().skip(1).all(|index| self.is_constant(index)) => 0,
            true => VARIABLE_OFFSET_COST,
            false => NEVER_AGAIN,
        };
        Some(Origin::Offset(from, cost))
    }

    fn other_origin(&mut self, op: Op<'c>, takes_references: bool) -> Option<Origin> {
        let intrinsic = op.inherent("intrin").and_then(Attribute::as_str);
        let name = intrinsic.map_or_else(
            || op.name().as_str().trim_start_matches("llvm.intr."),
            |name| name.trim_start_matches("llvm."),
        );
        let is =
            |prefix| op.dialect() == "llvm" && op.operand_count() > 0 && name.starts_with(prefix);
        if op.is("gc.pointer_base") {
            self.reference(op, 0).map(Origin::BaseOf)
        } else if is("ptrmask") {
            self.reference(op, 0).map(|from| Origin::Offset(from, NEVER_AGAIN))
        } else if is("launder.invariant.group") || is("strip.invariant.group") {
            self.reference(op, 0).map(Origin::Copy)
        } else if is_masked_load(op) {
            // The lanes that are not loaded come from its last operand.
            let rest =
                self.reference(op, op.operand_count() - 1).filter(|_| op.operand_count() > 2)?;
            (self.snapshot.definitions[rest].origin == Origin::Null).then_some(Origin::Base)
        } else {
            // An op that is not known may compute an address from whatever it can see.
            let sees = takes_references || op.has_regions() || is("experimental.gc.relocate");
            (!sees).then_some(Origin::Base)
        }
    }

    /// Whether `op` is a constant expression. LLVM's verifier takes no other vector op for fixed.
    fn folds(&mut self, op: Op<'c>) -> bool {
        (0..op.operand_count()).all(|position| match self.reference(op, position) {
            Some(input) => {
                matches!(self.snapshot.definitions[input].origin, Origin::Null | Origin::Constant)
            }
            None => self.is_constant(op.operand(position)),
        })
    }

    fn rearranged(&mut self, op: Op<'c>) -> Option<Origin> {
        let mut inputs =
            (0..op.operand_count()).filter_map(|position| self.reference(op, position));
        let first = inputs.next()?;
        Some(Origin::Lanes([first, inputs.next().unwrap_or(first)]))
    }

    fn is_constant(&self, value: Value<'c>) -> bool {
        let kind = value.defining_op().map(|op| self.kinds.of(op));
        matches!(kind, Some(Kind::Constant | Kind::Null | Kind::Undefined))
    }
}
