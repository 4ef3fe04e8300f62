//! What the calling convention asks for, where a statepoint does not see to it.

use gc_mlir_dialects::ir::Type;

use crate::model::directives;

const VECTOR_REGISTERS: usize = 8;

/// Tells a variadic callee in %al how many vector registers carry arguments, and jumps to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trampoline(usize);

impl Trampoline {
    /// The count is exact for numbers, pointers and vectors that fit a register. For anything else
    /// it is an upper bound, which is all that the ABI asks for.
    pub fn for_arguments<'c>(types: impl Iterator<Item = Type<'c>>) -> Self {
        let bits =
            |ty: Type| ty.float_width().or(ty.integer_width()).or(ty.address_space().map(|_| 64));
        let registers = types.map(|ty| match (ty.as_vector(), bits(ty)) {
            (Some((lane, lanes)), _)
                if lanes.is_power_of_two()
                    && bits(lane).is_some_and(|bits| bits >= 8 && bits as usize * lanes <= 128) =>
            {
                1
            }
            (_, Some(_)) => usize::from(ty.float_width().is_some_and(|bits| bits != 80)),
            _ => VECTOR_REGISTERS,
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

/// Whether a result of this type, returned in registers, may have an x87 value after another one.
pub fn crashes_a_statepoint(result: Type) -> bool {
    let (mut open, mut floats) = (vec![(result, 1)], 0usize);
    while let Some((ty, copies)) = open.pop() {
        match ty.float_width() {
            Some(80) if ty != result => return true,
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
