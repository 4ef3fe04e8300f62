//! The body of an adapter that makes a native call.
//!
//! LLVM lowers a GC transition to nothing. It cannot be done around the statepoint either: the
//! roots must be in their slots before the thread says that it is safe, and be reloaded only after
//! it has waited for the collector. So the statepoint calls an adapter, which changes the thread's
//! state around the real call. The collector walks the stack from the adapter's frame.

use gc_mlir_dialects::ir::{Block, Builder, Op, Value};

use crate::model::{Access, Build, Kind, NewCall, attr, directives, target};

/// Makes `call` in `entry`, the empty first block of `adapter`, with `pins` pinned. Returns its
/// result, and where to go on once the thread runs again.
pub fn build<'c>(
    adapter: Op<'c>,
    entry: Block<'c>,
    mut call: NewCall<'c>,
    pins: &[Value<'c>],
) -> (Option<Value<'c>>, Builder<'c>) {
    let (context, location) = (adapter.context(), adapter.location());
    adapter.set_attribute(attr::PERSONALITY, context.symbol("gc_mlir_personality"));
    directives::add(adapter, directives::LEAF);

    let builder = Builder::at_end(entry, location);
    let list = builder.reference_array(pins.len());
    for (index, &pin) in (0..).zip(pins) {
        builder.store(pin, builder.fixed_offset(list, target::WORD * index), Access::Plain);
    }
    let count = builder.constant(64, pins.len() as i64);
    NewCall::leaf(builder, "gc_mlir_enter_native", &[list, count], None);
    let [unwound, returned] = [(); 2].map(|()| entry.insert_block_after());
    call.successors = vec![returned, unwound];
    let result = call.build(builder).results().next();

    let [unwound, returned] = [unwound, returned].map(|block| Builder::at_end(block, location));
    let ty = context.parse_type("!llvm.struct<(ptr, i32)>");
    let exception = unwound.native_pad(&[], true, ty);
    for way in [unwound, returned] {
        NewCall::leaf(way, "gc_mlir_leave_native", &[], None);
    }
    unwound.perform(Kind::Resume, &[exception]);
    (result, returned)
}
