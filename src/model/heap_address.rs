//! A raw pointer that is plainly made from a reference, as a front end passes one to C.

use gc_mlir_dialects::ir::{Builder, NewOp, Op, Value};

use super::{Cast, Dialect, Kind, Meaning, Strategy, attr, made_by};

/// No front end makes an argument in more steps, and unreachable code may have a cycle of them.
const MOST_OFFSETS: usize = 16;

/// A cast of a reference, and then offsets.
pub struct HeapAddress<'c> {
    pub reference: Value<'c>,
    /// The last op first, so the cast is at the end.
    steps: Vec<Op<'c>>,
}

impl<'c> HeapAddress<'c> {
    pub fn of(strategy: &Strategy<'c>, mut pointer: Value<'c>) -> Option<Self> {
        let mut steps = Vec::new();
        while let Some(op) = made_by(pointer, Kind::Offset).filter(|_| steps.len() < MOST_OFFSETS) {
            steps.push(op);
            pointer = op.operand(0);
        }
        let cast = made_by(pointer, Kind::Cast(Cast::AddressSpace))?;
        steps.push(cast);
        (strategy.exposes_address(cast) && steps.iter().all(|op| op.dialect() == Dialect::Llvm))
            .then(|| Self { reference: cast.operand(0), steps })
    }

    /// The same place as a derived pointer, which moves with its object.
    pub fn as_reference(&self, builder: Builder<'c>) -> Value<'c> {
        self.steps.iter().rev().skip(1).fold(self.reference, |pointer, offset| {
            let names = ["rawConstantIndices", attr::ELEM_TYPE];
            let attributes = &names.map(|it| (it, offset.inherent(it).expect("it is verified")));
            let operands = &Vec::from_iter([pointer].into_iter().chain(offset.operands().skip(1)));
            let (results, name) = (&[pointer.ty()], offset.name().as_str());
            builder.create(NewOp { operands, results, attributes, ..NewOp::named(name) }).result()
        })
    }

    /// Erases the steps that nothing uses.
    pub fn erase_if_unused(self) {
        self.steps.into_iter().take_while(|op| !op.result().is_used()).for_each(Op::erase);
    }
}
