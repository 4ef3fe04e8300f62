//! What the calling convention asks for, where a statepoint does not see to it.

use gc_mlir_dialects::ir::{Attribute, Op, Type};

use super::features::{has_part, is_sse_vector, regular_bits};
use crate::model::{Kind, Meaning, NewCall, attr, directives, slot_type};

const WORD_REGISTERS: usize = 6;
const VECTOR_REGISTERS: usize = 8;
const STACK_ALIGNMENT: i64 = 16;

/// A calling convention, as far as statepoints go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    C,
    /// The callee preserves the registers by which the caller's frame is found.
    KeepsFrame,
    /// It may not, as under `ghccc`.
    Other,
    /// The same, and the LLVM dialect has no name for it, so the back end cannot be asked about it.
    Unnamed,
}

fn name_of(convention: Option<Attribute>) -> String {
    let text = convention.map(|it| it.to_string());
    text.as_ref().map_or("ccc", |it| it.split(['<', '>']).nth(1).unwrap_or_default()).to_owned()
}

/// How many integers and pointers a call passes in registers that its callee has to restore.
pub fn restored_arguments(call: Op) -> usize {
    match &*name_of(call.inherent(attr::CCONV)) {
        "coldcc" | "preserve_mostcc" | "preserve_allcc" => 6,
        _ => 0,
    }
}

/// Whether a function of the C convention can always jump to one that takes these arguments.
pub fn can_jump_plainly(function: Op, arguments: &[Type]) -> bool {
    let count = |wanted: fn(Type) -> bool| arguments.iter().filter(|&&ty| wanted(ty)).count();
    let words =
        count(|ty| ty.address_space().is_some() || matches!(ty.integer_width(), Some(..=64)));
    let vectors = count(|ty| matches!(ty.float_width(), Some(..=64)) || is_sse_vector(ty));
    let is_realigned = |op: Op| {
        let is_wide = |ty: Type| ty.as_vector().is_some() && !is_sse_vector(ty);
        op.kind() == Kind::StackSlot
            && (op.number(attr::ALIGNMENT) > Some(STACK_ALIGNMENT)
                || slot_type(op).is_some_and(|ty| has_part(ty, is_wide)))
    };
    words + vectors == arguments.len()
        && words <= WORD_REGISTERS
        && vectors <= VECTOR_REGISTERS
        && !function.descendants().any(is_realigned)
}

impl Convention {
    pub fn of(call: &NewCall) -> Self {
        if call.attribute(attr::OTHER_CCONV).is_some() {
            return Self::Unnamed;
        }
        match &*name_of(call.attribute(attr::CCONV)) {
            "ccc" | "x86_64_sysvcc" => Self::C,
            "fastcc" | "coldcc" | "tailcc" | "swiftcc" | "swifttailcc" => Self::KeepsFrame,
            "preserve_mostcc" | "preserve_allcc" | "win64cc" => Self::KeepsFrame,
            _ => Self::Other,
        }
    }
}

/// Tells a variadic callee in %al how many vector registers carry arguments, and jumps to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trampoline(usize);

impl Trampoline {
    /// The count is exact for numbers, pointers and vectors that fit a register. For anything else
    /// it is an upper bound, which is all that the ABI asks for.
    pub fn for_arguments<'c>(types: impl Iterator<Item = Type<'c>>) -> Self {
        let registers = types.map(|ty| match ty.float_width() {
            Some(bits) => usize::from(bits != 80),
            None if ty.integer_width().or(ty.address_space()).is_some() => 0,
            None if is_sse_vector(ty) => 1,
            None => VECTOR_REGISTERS,
        });
        Self(registers.sum::<usize>().min(VECTOR_REGISTERS))
    }

    pub fn name(self) -> String {
        format!("gc.call_variadic.{}", self.0)
    }

    /// The callee is in %r10.
    pub fn definition(self) -> String {
        let (count, leaf) = (self.0, directives::LEAF);
        format!(
            r#"llvm.func internal @trampoline()
                 attributes {{no_inline, passthrough = ["naked", "{leaf}"]}} {{
               llvm.inline_asm has_side_effects "movl $${count}, %eax; jmpq *%r10", "" : () -> ()
               llvm.unreachable
             }}"#
        )
    }
}

/// Scalar floats after this many floats or vectors are returned in x87 registers.
const SSE_RESULTS: usize = 2;

/// Whether a result of this type, returned in registers, may have a value in an x87 register. A
/// vector of an odd shape may be taken apart into scalars.
pub fn crashes_a_statepoint(result: Type) -> bool {
    let is_odd = |ty: Type| match ty.as_vector() {
        Some(_) => regular_bits(ty).is_none(),
        None => ty.float_width() == Some(80),
    };
    if has_part(result, is_odd) {
        return true;
    }
    let (mut open, mut floats) = (vec![(result, 1)], 0usize);
    while let Some((ty, copies)) = open.pop() {
        match ty.float_width() {
            Some(_) => floats = floats.saturating_add(copies),
            None => {
                let copies = copies.saturating_mul(ty.array_length().unwrap_or(1));
                let members = ty.members();
                // A vector of integers may take the same registers.
                if ty != result && members.len() == 1 && ty.array_length().is_none() {
                    floats = floats.saturating_add(copies.saturating_mul(SSE_RESULTS));
                }
                open.extend(members.into_iter().map(|member| (member, copies)));
            }
        }
    }
    floats > SSE_RESULTS
}
