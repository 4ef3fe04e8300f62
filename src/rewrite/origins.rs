//! How each op makes the references that it gives.

use gc_mlir_dialects::ir::{Op, Type};

use super::{
    scan::Scanner,
    snapshot::{Origin, Ref},
};
use crate::model::{
    Cast, Dialect, Effect, Kind, Meaning, constant_integer, is_literal, is_small_integer,
};

/// What an offset costs to compute again, if it is not a constant. A constant one is free, since it
/// folds into an addressing mode.
const VARIABLE_OFFSET_COST: u32 = 2;
/// The cost of an offset that depends on the address, so that it must not be computed again.
const NEVER_AGAIN: u32 = u32::MAX;

fn lanes(ty: Type) -> Option<usize> {
    ty.as_vector().map(|(_, lanes)| lanes)
}

impl<'c> Scanner<'_, 'c> {
    /// The origin of the results of `op` that are references, or vectors of them.
    pub(super) fn origin(&mut self, op: Op<'c>, takes_references: bool) -> Origin {
        let strategy = &*self.function.strategy;
        // A foreign type has no null that could stand as the base of its constants.
        let ty = op.result().ty();
        let has_null = || ty.is_gc_ref() || ty.is_llvm_compatible();
        let fixed_if =
            |fixed: bool, origin| if fixed && has_null() { origin } else { Origin::Base };
        let keeps_shape = || lanes(op.operand(0).ty()) == lanes(ty);
        let derived = match op.kind() {
            _ if let Some(effect) = strategy.foreign_ops.effect(op) => self.declared(op, effect),
            Kind::Null => return fixed_if(strategy.null_survives, Origin::Null),
            Kind::Undef | Kind::Poison => {
                return fixed_if(strategy.undef_survives, Origin::Constant);
            }
            Kind::Constant if op.dialect() == Dialect::Gc => {
                return fixed_if(!strategy.constants_move, Origin::Null);
            }
            Kind::Constant => return fixed_if(!strategy.constants_move, Origin::Constant),
            // Like null, it never moves, and a merge of it and a base is a base.
            _ if is_small_integer(op) => return Origin::Null,
            Kind::Cast(_) if !takes_references => {
                let constant = op.operands().all(is_literal);
                return fixed_if(constant && !strategy.constants_move, Origin::Constant);
            }
            Kind::Cast(Cast::Unrealized) if op.operand_count() != 1 => None,
            Kind::Cast(_) => self.reference(op, 0).filter(|_| keeps_shape()).map(Origin::Copy),
            Kind::Lanes(_) if self.folds(op) => Some(Origin::Constant),
            Kind::Lanes(_) => self.rearranged(op),
            Kind::Offset => self.reference(op, 0).map(|from| {
                let constant = op.operands().skip(1).all(is_literal);
                let cost = if constant { 0 } else { VARIABLE_OFFSET_COST };
                match self.snapshot.definitions[from].origin {
                    Origin::Null | Origin::Constant if constant => Origin::Constant,
                    _ if op.operand(0).ty() == ty || keeps_shape() => Origin::Offset(from, cost),
                    _ => Origin::Spread(from, cost),
                }
            }),
            Kind::Select => {
                let choices = self.reference(op, 1).zip(self.reference(op, 2));
                choices.map(|choices| Origin::Select(choices.into()))
            }
            Kind::PointerBase => self.reference(op, 0).map(Origin::BaseOf),
            Kind::Mask => self.reference(op, 0).map(|from| Origin::Offset(from, NEVER_AGAIN)),
            Kind::Launder => self.reference(op, 0).map(Origin::Copy),
            // The lanes that are not loaded come from its last operand.
            Kind::MaskedLoad => {
                let rest =
                    (op.operand_count() > 2).then(|| self.reference(op, op.operand_count() - 1));
                let is_null = |&rest: &Ref| self.snapshot.definitions[rest].origin == Origin::Null;
                rest.flatten().filter(is_null).map(|_| Origin::Base)
            }
            Kind::LoweredRelocate => {
                let [base, derived] =
                    [1, 2].map(|at| op.operands().nth(at).and_then(constant_integer));
                (base == derived).then_some(Origin::Base)
            }
            // An op that is not known may compute an address from whatever it can see.
            kind if !kind.gives_bases() && (takes_references || op.has_regions()) => None,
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
            true if op.operands().skip(1).all(is_literal) => 0,
            true => VARIABLE_OFFSET_COST,
            false => NEVER_AGAIN,
        };
        Some(Origin::Offset(from, cost))
    }

    /// Whether `op` is a constant expression. LLVM's verifier takes no other vector op for fixed.
    fn folds(&mut self, op: Op<'c>) -> bool {
        (0..op.operand_count()).all(|position| match self.reference(op, position) {
            Some(input) => {
                matches!(self.snapshot.definitions[input].origin, Origin::Null | Origin::Constant)
            }
            None => is_literal(op.operand(position)),
        })
    }

    fn rearranged(&mut self, op: Op<'c>) -> Option<Origin> {
        let mut inputs =
            (0..op.operand_count()).filter_map(|position| self.reference(op, position));
        let first = inputs.next()?;
        Some(Origin::Lanes([first, inputs.next().unwrap_or(first)]))
    }
}
