//! Conditions, and comparisons of references, in both spellings.

use gc_mlir_dialects::ir::{Attribute, Builder, Op, Value};

use super::null_reference;

/// The values of `llvm.icmp`'s predicate.
const EQUAL: i64 = 0;
const UNEQUAL: i64 = 1;

/// A test of whether two addresses are the same.
#[derive(Clone, Copy)]
pub struct Equality<'c> {
    pub left: Value<'c>,
    /// Nothing stands for null.
    pub right: Option<Value<'c>>,
    /// Whether the op gives true if they differ.
    pub negated: bool,
}

impl<'c> Equality<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let negated = match op.name().as_str() {
            "gc.is_null" | "gc.equal" => false,
            "llvm.icmp" if op.operand(0).ty().address_space().is_some() => {
                match op.inherent("predicate").and_then(Attribute::as_integer)? {
                    EQUAL => false,
                    UNEQUAL => true,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Self { left: op.operand(0), right: op.operands().nth(1), negated })
    }

    /// Inserts the test, in the spelling of its operands.
    pub fn build(self, builder: Builder<'c>) -> Value<'c> {
        let (context, ty) = (builder.context(), self.left.ty());
        let boolean = context.integer_type(1);
        if ty.address_space().is_some() {
            let right = self.right.unwrap_or_else(|| null_reference(builder, ty));
            let predicate = context.integer(64, if self.negated { UNEQUAL } else { EQUAL });
            let predicate = [("predicate", predicate)];
            return builder.value_with("llvm.icmp", &[self.left, right], &predicate, boolean);
        }
        let same = match self.right {
            Some(right) => builder.value("gc.equal", &[self.left, right], boolean),
            None => builder.value("gc.is_null", &[self.left], boolean),
        };
        if self.negated { not(builder, same) } else { same }
    }
}

/// True or false, in the LLVM dialect wherever the function is.
pub fn boolean(builder: Builder<'_>, value: bool) -> Value<'_> {
    let (context, name) =
        (builder.context(), spelling(builder, "llvm.mlir.constant", "arith.constant"));
    let value = [("value", context.integer(1, value.into()))];
    builder.value_with(name, &[], &value, context.integer_type(1))
}

/// The opposite of a condition.
pub fn not<'c>(builder: Builder<'c>, condition: Value<'c>) -> Value<'c> {
    let name = spelling(builder, "llvm.xor", "arith.xori");
    builder.value(name, &[condition, boolean(builder, true)], condition.ty())
}

fn spelling(builder: Builder, llvm: &'static str, builtin: &'static str) -> &'static str {
    if builder.block().parent().is("llvm.func") { llvm } else { builtin }
}

/// The value that a short chain of `gc.ssa_copy` ops starts from.
pub fn uncopied(value: Value<'_>) -> Value<'_> {
    const LONGEST_CHAIN: usize = 16;
    (0..LONGEST_CHAIN)
        .try_fold(value, |value, _| {
            value
                .defining_op()
                .filter(|op| op.is("gc.ssa_copy"))
                .map(|copy| copy.operand(0))
                .ok_or(value)
        })
        .unwrap_or_else(|original| original)
}

/// The value of an integer constant.
pub fn constant_integer(value: Value) -> Option<i64> {
    let op =
        value.defining_op().filter(|op| op.is("llvm.mlir.constant") || op.is("arith.constant"));
    op?.inherent("value")?.as_integer()
}
