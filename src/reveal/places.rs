//! Refuses a reference that is stored where no collector looks: in a field that holds a number, in a
//! variable of another type, or in the C library's heap.

use std::iter::successors;

use gc_mlir_dialects::gc::MemberKind;
use gc_mlir_dialects::ir::{Attribute, Builder, Op, Value};

use super::Subject;
use crate::{
    analysis::{Touch, touches},
    diagnostic::Diagnostic,
    graph::Direction::{Backward, Forward},
    model::{
        Build, Kind, Meaning, Offsets, Program, Words, attr, direct_callee, is_literal,
        is_small_integer, named_symbol, offsets_from, runtime,
    },
};

const ALLOCATORS: [&str; 7] =
    ["_Znam", "_Znwm", "aligned_alloc", "calloc", "malloc", "mmap", "realloc"];
const DEALLOCATORS: [&str; 6] = ["_ZdaPv", "_ZdaPvm", "_ZdlPv", "_ZdlPvm", "free", "munmap"];

/// Only code that cannot be reached has a longer chain of casts, which is then a cycle.
const LONGEST_CHAIN: usize = 64;

fn declares(program: &Program, name: &str) -> bool {
    program.symbol(program.module.context().symbol(name)).is_some()
}

pub fn allocates_natively(program: &Program) -> bool {
    ALLOCATORS.iter().any(|name| declares(program, name))
}

fn calls_one_of(call: Op, names: &[&str]) -> bool {
    direct_callee(call).and_then(Attribute::as_str).is_some_and(|name| names.contains(&name))
}

impl<'c> Subject<'_, 'c> {
    pub(super) fn check_places(&mut self) {
        let Self { program, function, ops, .. } = *self;
        if program.has_layouts() {
            ops.accesses.iter().for_each(|&access| self.check_field(access));
        }
        // Another runtime may have roots anywhere, and a pinned object may be named from anywhere.
        if !function.has_bundled_runtime || declares(program, runtime::PIN) {
            return;
        }
        ops.accesses.iter().for_each(|&access| _ = self.check_variable(access));
        for &call in ops.calls.iter().filter(|_| self.module.allocates_natively) {
            self.check_allocation(call);
        }
    }

    fn moves(&self, value: Value<'c>) -> bool {
        self.function.strategy.holds_reference(value.ty())
            && !is_literal(value)
            && !value.defining_op().is_some_and(is_small_integer)
    }

    fn refuse_store(&mut self, store: Op<'c>, place: &str, help: &'static str) {
        let message = format!("this stores a reference in {place}, where it is not updated");
        self.refusals.push(Diagnostic::error(store.location(), message, help));
    }

    fn check_field(&mut self, access: Op<'c>) {
        let Some(member) = self.program.member_accessed_by(self.function, access) else { return };
        if access.kind() != Kind::HeapLoad {
            if member.kind == MemberKind::Const {
                let help = "give it its value in gc.new, or remove `const` from the layout";
                let message = "this writes a member that is const";
                self.refusals.push(Diagnostic::error(access.location(), message, help));
            } else if !member.is_reference() && self.moves(access.operand(0)) {
                let help = "declare that field or element a reference in its layout";
                self.refuse_store(access, "a place that its layout gives to a number", help);
            }
        } else if member.is_reference() && access.result().ty().integer_width() == Some(64) {
            // It is the address of an object, and is treated as one from here on.
            let (builder, ty) = (Builder::before(access), access.context().gc_ref_type());
            let reference = builder.gc(Kind::HeapLoad, &Vec::from_iter(access.operands()), ty);
            access.replace_with([builder.gc(Kind::Address, &[reference], access.result().ty())]);
        }
    }

    fn check_variable(&mut self, store: Op<'c>) -> Option<()> {
        (store.kind() != Kind::HeapLoad && self.moves(store.operand(0))).then_some(())?;
        let (mut start, mut offsets) = offsets_from(self.function, store.operand(1));
        // An object in the program's data is a variable that has been made a reference.
        let is_cast = |op: &Op| {
            matches!(op.kind(), Kind::Cast(_) | Kind::ToInteger | Kind::FromAddress | Kind::Offset)
        };
        for cast in successors(start.defining_op().filter(is_cast), |op| {
            op.operands().next()?.defining_op().filter(is_cast)
        })
        .take(LONGEST_CHAIN)
        {
            (start, offsets) = (cast.operands().next()?, Offsets::ANY);
        }
        let start = start.defining_op()?;
        let start =
            if start.kind() == Kind::ThreadLocal { start.operand(0).defining_op()? } else { start };
        let variable = self.program.symbol(named_symbol(start)?)?;
        let ty = variable.inherent(attr::GLOBAL_TYPE)?.as_type()?;
        let is_root = |words: Words| {
            !store.operand(0).ty().is_gc_operand()
                || offsets.exact().is_none_or(|at| words.is_reference_at(at))
        };
        if !self.function.strategy.holds_reference(ty)
            || !Words::of(self.function, ty).is_none_or(is_root)
        {
            let help = "give the variable a type that has a reference there, which makes it a root; \
                        an object in the program's image is a gc.constant";
            self.refuse_store(store, "a global variable of another type", help);
        }
        None
    }

    /// Such memory may hold a reference from one safepoint to the next.
    fn check_allocation(&mut self, call: Op<'c>) {
        let Some(memory) = call.results().next().filter(|_| calls_one_of(call, &ALLOCATORS)) else {
            return;
        };
        let all = touches(self.function, self.function.op, memory);
        // What is made a reference is an object, of a collector of the program's own.
        if all.iter().any(|it| it.op.operand(it.position).ty().is_gc_operand()) {
            return;
        }
        let stores_reference = |it: &&Touch<'c>| {
            it.is_certain
                && it.value().is_some_and(|(value, is_write)| is_write && self.moves(value))
        };
        let stores = Vec::from_iter(all.iter().filter(stores_reference).map(|it| it.op));
        let Some(&store) = stores.first() else { return };
        let leaves = all.iter().any(|it| it.is_kept() || it.op.kind() == Kind::Return);
        let (ends, uses): (Vec<_>, Vec<_>) =
            all.iter().map(|it| it.op).partition(|&op| calls_one_of(op, &DEALLOCATORS));
        let reads = Vec::from_iter(uses.into_iter().filter(|op| op.kind() != Kind::Store));
        let order = self.order();
        let needed = order.sweep(Backward, reads.iter().copied(), [call]);
        let is_needed =
            |at| needed.covers(at) || reads.iter().any(|&op| order.point(op) == Some(at));
        if leaves || order.sweep(Forward, stores, ends).among(&order.safepoints).any(is_needed) {
            let help = "keep it in an object, or store a handle from gc_mlir_hold";
            self.refuse_store(store, "memory that the collector does not manage", help);
        }
    }
}
