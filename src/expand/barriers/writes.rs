//! Finds the ops that may put a reference in the heap.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Attribute, Op, Value},
};
use hashbrown::HashSet;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    foreign,
    ir::{Kind, Kinds},
    program::{Program, direct_callee, strategy::Strategy},
};

const COPYING_OPS: [&str; 3] = ["llvm.intr.memcpy", "llvm.intr.memcpy.inline", "llvm.intr.memmove"];
/// Functions that copy any bytes to their first argument, by the start of their names for LLVM's.
const COPYING_INTRINSICS: [&str; 2] = ["llvm.memcpy", "llvm.memmove"];
const COPYING_FUNCTIONS: [&str; 6] =
    ["__memcpy_chk", "__memmove_chk", "gc_mlir_copy", "memcpy", "memmove", "mempcpy"];
/// Ops that compute an address from a number that is one.
const ARITHMETIC: [&str; 10] = [
    "arith.addi",
    "arith.andi",
    "arith.ori",
    "arith.subi",
    "llvm.add",
    "llvm.and",
    "llvm.intr.ptrmask",
    "llvm.or",
    "llvm.ptrtoint",
    "llvm.sub",
];

#[derive(Clone, Copy)]
pub struct Write<'c> {
    pub op: Op<'c>,
    /// A reference whose base is the object that is written to.
    pub target: Value<'c>,
}

pub struct Writes<'a, 'c> {
    function: Op<'c>,
    strategy: &'a Strategy<'c>,
    kinds: &'a Kinds<'c>,
    /// The plain pointers and numbers that may be addresses in the heap.
    exposed: HashSet<Value<'c>>,
}

impl<'a, 'c> Writes<'a, 'c> {
    pub fn new(program: &'a Program<'c>, function: Op<'c>, strategy: &'a Strategy<'c>) -> Self {
        Self { function, strategy, kinds: &program.kinds, exposed: HashSet::new() }
    }

    /// Every write of the function, in order. One whose object cannot be told is an error.
    pub fn all(mut self) -> Outcome<'c, Vec<Write<'c>>> {
        self.find_exposed();
        let mut writes = Vec::new();
        for op in self.function.descendants() {
            if let Some(address) = self.destination(op)? {
                writes.extend(self.target(op, address)?.map(|target| Write { op, target }));
            }
        }
        Ok(writes)
    }

    /// Whether the result of `op` is its first operand, moved or retyped.
    fn passes_address_on(&self, op: Op<'c>) -> bool {
        op.results().len() == 1
            && op.operand_count() > 0
            && (matches!(self.kinds.of(op), Kind::Cast | Kind::Offset)
                || op.is("gc.address")
                || ARITHMETIC.contains(&op.name().as_str()))
    }

    fn find_exposed(&mut self) {
        let mut open = Vec::new();
        for op in self.function.descendants() {
            if self.passes_address_on(op) && op.operand(0).ty().is_gc_operand() {
                open.push(op.result());
            }
        }
        while let Some(value) = open.pop() {
            if value.ty().is_gc_operand() || !self.exposed.insert(value) {
                continue;
            }
            for (user, position) in value.uses() {
                let kind = self.kinds.of(user);
                let is_index = kind == Kind::Offset && position > 0;
                if kind == Kind::Select || (self.passes_address_on(user) && !is_index) {
                    open.push(user.result());
                } else if user.has_regions() || user.traits().return_like {
                    // Which value of a structured op it becomes is not worth knowing.
                    let holder = if user.has_regions() { user } else { user.block().parent() };
                    let blocks = holder.regions().flat_map(|region| region.blocks());
                    let all = holder.results().chain(blocks.flat_map(|block| block.arguments()));
                    open.extend(all.filter(|it| holder != self.function && it.ty() == value.ty()));
                }
                for (edge, successor) in user.successors().enumerate() {
                    let passed = user.forwarded_operands(edge).unwrap_or_default();
                    if passed.contains(&position) {
                        open.extend(successor.arguments().nth(position - passed.start));
                    }
                }
            }
        }
    }

    fn may_be_reference(&self, value: Value<'c>) -> bool {
        self.strategy.holds_reference(value.ty()) || self.exposed.contains(&value)
    }

    /// The address to which `op` may write a reference.
    fn destination(&self, op: Op<'c>) -> Outcome<'c, Option<Value<'c>>> {
        let kind = self.kinds.of(op);
        let (address, value) = match op.name().as_str() {
            "gc.store" | "llvm.store" | "llvm.intr.masked.store" | "llvm.intr.vp.store" => (1, 0),
            "llvm.intr.masked.compressstore" | "llvm.intr.masked.scatter" => (1, 0),
            "llvm.atomicrmw" => (0, 1),
            "llvm.cmpxchg" => (0, 2),

            _ if is_copy(op, kind) => return Ok(arguments(op).first().copied()),
            _ if self.may_write_unseen(op, kind) => {
                let message =
                    format!("{} may write a reference to the heap, with no barrier", op.name());
                let help = "use gc.store or llvm.store, or lower this op first";
                return Err(Diagnostic::error(op.location(), message, help));
            }
            _ => return Ok(None),
        };
        Ok(self.may_be_reference(op.operand(value)).then(|| op.operand(address)))
    }

    /// Whether an op that is not known has both a place in the heap and something to put there.
    fn may_write_unseen(&self, op: Op<'c>, kind: Kind) -> bool {
        let references = op.operands().filter(|value| self.strategy.holds_reference(value.ty()));
        kind == Kind::Other
            && op.dialect() != "gc"
            && !foreign::is_foreign(op)
            && op.successors().len() == 0
            && !op.has_regions()
            && references.count() >= 2
            && !op.is("llvm.intr.masked.load")
            && !op.is("llvm.intr.masked.gather")
            && !op.is("llvm.intr.assume")
            && op.inherent("intrin").and_then(Attribute::as_str).is_none_or(names_a_write)
            && (op.may_write() || op.is("llvm.inline_asm"))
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
            let Some(op) = address.defining_op().filter(|&op| self.passes_address_on(op)) else {
                break;
            };
            let mut sources = op.operands().filter(|&source| self.may_be_reference(source));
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

fn names_a_write(intrinsic: &str) -> bool {
    ["store", "scatter"].iter().any(|word| intrinsic.contains(word))
}

/// Whether `op` copies bytes of any kind to its first argument.
pub fn is_copy(op: Op, kind: Kind) -> bool {
    let callee = match kind {
        _ if COPYING_OPS.contains(&op.name().as_str()) => return true,
        Kind::Call | Kind::Statepoint => direct_callee(op),
        _ => op.is("llvm.call_intrinsic").then(|| op.inherent("intrin")).flatten(),
    };
    callee.and_then(Attribute::as_str).is_some_and(|name| {
        COPYING_FUNCTIONS.contains(&name)
            || COPYING_INTRINSICS.iter().any(|prefix| name.starts_with(prefix))
    })
}

/// The arguments of a call, of a statepoint or of an intrinsic.
pub fn arguments(op: Op<'_>) -> Vec<Value<'_>> {
    match (Statepoint::of(op), op.as_call()) {
        (Some(statepoint), _) => statepoint.operands(Segment::Arguments).collect(),
        (_, Some(call)) => op.operands_at(call.arguments).collect(),
        _ => op.operands().collect(),
    }
}
