//! The ops that may put a reference in the heap.

use gc_mlir_dialects::ir::{Op, Value};

use super::{Kind, Meaning, Origins, Reach, Spread, Strategy, arguments_of};
use crate::diagnostic::{Diagnostic, Outcome};

#[derive(Clone, Copy)]
pub struct Write<'c> {
    pub op: Op<'c>,
    /// A reference whose base is the object that is written to.
    pub target: Value<'c>,
}

/// Every write of `function`, in order. One whose object cannot be told is an error.
pub fn heap_writes<'c>(function: Op<'c>, strategy: &Strategy<'c>) -> Outcome<'c, Vec<Write<'c>>> {
    let casts = Vec::from_iter(function.descendants().filter(|&op| strategy.exposes_address(op)));
    let exposed = Spread { function, strategy, reach: Reach::Address }.from(&casts);
    let (finder, mut writes) = (Finder { strategy, exposed }, Vec::new());
    for op in function.descendants() {
        if let Some(address) = finder.destination(op)? {
            writes.extend(finder.target(op, address)?.map(|target| Write { op, target }));
        }
    }
    Ok(writes)
}

/// Whether `op` is an `llvm.store` that is neither volatile nor atomic.
pub fn is_plain_store(op: Op) -> bool {
    op.kind() == Kind::Store && !op.has("volatile_") && op.number("ordering").unwrap_or(0) == 0
}

struct Finder<'a, 'c> {
    strategy: &'a Strategy<'c>,
    /// The plain pointers and numbers that may be addresses in the heap.
    exposed: Origins<'c>,
}

impl<'c> Finder<'_, 'c> {
    fn may_be_reference(&self, value: Value<'c>) -> bool {
        self.strategy.holds_reference(value.ty()) || self.exposed.contains_key(&value)
    }

    /// The address to which `op` may write a reference.
    fn destination(&self, op: Op<'c>) -> Outcome<'c, Option<Value<'c>>> {
        let row = op.action();
        if let Some(destination) = row.destination {
            let arguments = arguments_of(op);
            // A copy has no stored operand, and may move any bytes.
            let stored = row.stored.and_then(|stored| arguments.get(stored));
            let writes_reference = stored.is_none_or(|&value| self.may_be_reference(value));
            return Ok(arguments.get(destination).copied().filter(|_| writes_reference));
        }
        // An op that is not known may have both a place in the heap and something to put there.
        let is_unseen = (row.kind == Kind::Assembly || (row.kind == Kind::Other && op.may_write()))
            && !op.has_regions()
            && op.operands().filter(|value| self.strategy.holds_reference(value.ty())).count() >= 2;
        if is_unseen {
            let message =
                format!("{} may write a reference to the heap, with no barrier", op.name());
            let help = "use gc.store or llvm.store, or lower this op first";
            return Err(Diagnostic::error(op.location(), message, help));
        }
        Ok(None)
    }

    /// The reference that `address` is made from, unless it is not in the heap.
    fn target(&self, write: Op<'c>, mut address: Value<'c>) -> Outcome<'c, Option<Value<'c>>> {
        // Only unreachable code can make the chain a cycle.
        for _ in 0..=self.exposed.len() {
            if address.ty().is_gc_operand() {
                return Ok(Some(address));
            } else if !self.may_be_reference(address) {
                return Ok(None);
            }
            let computes = |op: &Op| op.kind() != Kind::Select && !op.has_regions();
            let maker = address
                .defining_op()
                .filter(computes)
                .filter(|_| self.exposed.contains_key(&address));
            let mut sources =
                maker.into_iter().flat_map(Op::operands).filter(|&it| self.may_be_reference(it));
            let (Some(source), None) = (sources.next(), sources.next()) else {
                break;
            };
            address = source;
        }
        let message =
            "this writes a reference to the heap, but the barrier cannot tell to which object";
        let help = "write one reference at a time, through a pointer that is still a reference";
        Err(Diagnostic::error(write.location(), message, help))
    }
}
