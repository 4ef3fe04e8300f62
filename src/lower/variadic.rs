//! Trampolines for variadic callees, which must be told in %al how many vector registers carry
//! arguments. A statepoint never sets it.

use gc_mlir_dialects::ir::Type;

use crate::program::leaves::LLVM_LEAF;

const VECTOR_REGISTERS: usize = 8;

/// The trampoline for one count of registers.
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
        let (name, count) = (self.name(), self.0);
        format!(
            r#"llvm.func internal @{name}()
                 attributes {{no_inline, passthrough = ["naked", "{LLVM_LEAF}"]}} {{
               llvm.inline_asm has_side_effects "movl $${count}, %eax; jmpq *%r10", "" : () -> ()
               llvm.unreachable
             }}"#
        )
    }
}
