//! Recognises small integers and address casts, before and after they are lowered.

use gc_mlir_dialects::ir::{Attribute, Op, Value};

use super::constant_integer;

/// The attributes of the assembly that hands a word back unchanged.
pub const ADDRESS_CAST: [(&str, &str); 2] = [("asm_string", ""), ("constraints", "=r,0")];

/// Whether `op` is what `gc.address` or `gc.from_address` is lowered to.
pub fn is_address_cast(op: Op) -> bool {
    let has =
        |&(name, text): &(&str, &str)| op.inherent(name).and_then(Attribute::as_str) == Some(text);
    op.is("llvm.inline_asm") && ADDRESS_CAST.iter().all(has)
}

/// Whether `op` is a `gc.tag`, or what one is lowered to. Setting the low bit is not enough, since
/// another runtime may tag its addresses that way.
pub fn is_small_integer(op: Op) -> bool {
    fn with_one<'c>(value: Value<'c>, name: &str) -> Option<Value<'c>> {
        let op = value.defining_op().filter(|op| op.is(name))?;
        (constant_integer(op.operand(1)) == Some(1)).then(|| op.operand(0))
    }
    match op.name().as_str() {
        "gc.tag" => true,
        "llvm.inttoptr" => {
            with_one(op.operand(0), "llvm.or").and_then(|even| with_one(even, "llvm.shl")).is_some()
        }
        _ => false,
    }
}
