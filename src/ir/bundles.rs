//! The operand bundles of a call in the LLVM dialect.

use gc_mlir_dialects::ir::{Op, Value};
use gc_mlir_maps::{Region, regions};
use smallvec::SmallVec;

use super::constant_integer;

/// Each tag with its operands, which come last among the call's.
pub fn bundles(call: Op<'_>) -> Vec<(&str, SmallVec<[Value<'_>; 8]>)> {
    let (Some(tags), Some(sizes)) =
        (call.inherent("op_bundle_tags"), call.inherent("op_bundle_sizes"))
    else {
        return Vec::new();
    };
    let mut start = call.operand_count() - sizes.i32_elements().sum::<i32>() as usize;
    let bundles = tags.elements().zip(sizes.i32_elements()).map(|(tag, size)| {
        let operands = call.operands_at(start..start + size as usize);
        start += size as usize;
        (tag.as_str().unwrap_or_default(), operands.collect())
    });
    bundles.collect()
}

/// The stack memory that a lowered statepoint lists as roots, in the tail of its deopt values.
pub fn listed_regions(call: Op<'_>) -> Vec<Region<Value<'_>>> {
    let deopt = bundles(call).into_iter().find(|bundle| bundle.0 == "deopt");
    let parsed =
        deopt.and_then(|(_, values)| Some(regions::split_off(&values, constant_integer).ok()?.1));
    parsed.unwrap_or_default()
}
