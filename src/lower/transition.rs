//! The body of an adapter that makes a native call.
//!
//! LLVM lowers a GC transition to nothing. It cannot be done around the statepoint either: the
//! roots must be in their slots before the thread says that it is safe, and be reloaded only after
//! it has waited for the collector. So the statepoint calls an adapter, which changes the thread's
//! state around the real call. The collector walks the stack from the adapter's frame.

use gc_mlir_dialects::ir::{Block, Builder, NewOp, Op, Value};

use super::{call::Call, runtime::leaf_call};
use crate::{ir::BuildLlvm, program::leaves::LLVM_LEAF};

/// Makes `call` in `entry`, the empty first block of `adapter`, with `pins` pinned. Returns its
/// result, and where to go on once the thread runs again.
pub fn build<'c>(
    adapter: Op<'c>,
    entry: Block<'c>,
    mut call: Call<'c>,
    pins: &[Value<'c>],
) -> (Option<Value<'c>>, Builder<'c>) {
    let (context, location) = (adapter.context(), adapter.location());
    adapter.set_attribute("personality", context.symbol("gc_mlir_personality"));
    // A tail call would give up the frame while the collector is still reading it.
    let attributes = format!(r#"[["disable-tail-calls", "true"], "{LLVM_LEAF}"]"#);
    adapter.set_attribute("passthrough", context.parse_attribute(&attributes));

    let builder = Builder::at_end(entry, location);
    let list =
        builder.stack_slot(context.parse_type(&format!("!llvm.array<{} x ptr<1>>", pins.len())));
    for (index, &pin) in (0..).zip(pins) {
        builder.store(pin, builder.fixed_offset(list, 8 * index), &[]);
    }
    let count = builder.constant(64, pins.len() as i64);
    leaf_call(builder, "gc_mlir_enter_native", &[list, count], None);
    let [unwound, returned] = [(); 2].map(|()| entry.insert_block_after());
    call.successors = vec![returned, unwound];
    let result = call.build(builder).results().next();

    let [unwound, returned] = [unwound, returned].map(|block| Builder::at_end(block, location));
    let ty = context.parse_type("!llvm.struct<(ptr, i32)>");
    let exception = unwound.value_with("llvm.landingpad", &[], &[("cleanup", context.unit())], ty);
    for way in [unwound, returned] {
        leaf_call(way, "gc_mlir_leave_native", &[], None);
    }
    unwound.create(NewOp { operands: &[exception], ..NewOp::named("llvm.resume") });
    (result, returned)
}
