//! Target features, which decide how a function passes its vectors.

use gc_mlir_dialects::ir::{Attribute, Op, Type};
use hashbrown::HashSet;

use crate::model::{attr, directives};

const INHERENT: [&str; 2] = [attr::TARGET_CPU, attr::TARGET_FEATURES];
const IN_PASSTHROUGH: [&str; 5] = [
    "min-legal-vector-width",
    "prefer-vector-width",
    "target-cpu",
    "target-features",
    "use-soft-float",
];
/// The registers that every x86-64 has.
const SSE_BITS: usize = 128;

fn in_passthrough(function: Op<'_>) -> impl Iterator<Item = Attribute<'_>> {
    let is_feature = |key| IN_PASSTHROUGH.contains(&key);
    directives::entries(function).filter(move |&it| directives::key(it).is_some_and(is_feature))
}

/// Whether a function asks for any but the baseline's.
pub fn are_named_by(function: Op) -> bool {
    INHERENT.iter().any(|name| function.attribute(name).is_some())
        || in_passthrough(function).next().is_some()
}

/// Whether a function makes its indirect calls through a thunk, against speculation.
pub fn use_call_thunks(function: Op) -> bool {
    let features = function.attribute(attr::TARGET_FEATURES).into_iter();
    let mut texts = features.chain(in_passthrough(function)).map(|it| it.to_string());
    texts.any(|text| ["+retpoline", "+lvi-cfi", "+seses"].iter().any(|name| text.contains(name)))
}

/// Gives the `new` function, which makes calls on behalf of `model`, the features of that.
pub fn inherit<'c>(new: Op<'c>, model: Op<'c>) {
    for name in INHERENT {
        model.attribute(name).inspect(|&value| new.set_attribute(name, value));
    }
    for entry in in_passthrough(model) {
        let list = directives::with(new.attribute(attr::PASSTHROUGH), entry);
        new.set_attribute(attr::PASSTHROUGH, list);
    }
}

/// Whether features may change how a value of this type is passed or returned.
pub fn matter_to(ty: Type) -> bool {
    has_part(ty, |part| part.as_vector().is_some() && !is_sse_vector(part))
}

/// Whether they may change how `op` passes what it takes or gives.
pub fn matter_at(op: Op) -> bool {
    op.operands().chain(op.results()).any(|value| matter_to(value.ty()))
}

/// Whether `ty` is a vector that fits one of the baseline's registers as it is.
pub(super) fn is_sse_vector(ty: Type) -> bool {
    regular_bits(ty).is_some_and(|bits| bits <= SSE_BITS)
}

/// The size of a vector whose lanes are whole bytes, and a power of two in size and in number.
pub(super) fn regular_bits(ty: Type) -> Option<usize> {
    let (lane, lanes) = ty.as_vector()?;
    let bits = lane.float_width().or(lane.integer_width()).or(lane.address_space().map(|_| 64))?;
    (bits >= 8 && bits.is_power_of_two() && lanes.is_power_of_two()).then(|| bits as usize * lanes)
}

/// Whether `test` holds for a scalar or a vector that is `ty`, or is inside it.
pub fn has_part<'c>(ty: Type<'c>, test: impl Fn(Type<'c>) -> bool) -> bool {
    if !ty.is_llvm_aggregate() {
        return test(ty);
    }
    let (mut open, mut seen) = (ty.members(), HashSet::new());
    while let Some(ty) = open.pop() {
        if !ty.is_llvm_aggregate() && test(ty) {
            return true;
        } else if ty.is_llvm_aggregate() && seen.insert(ty) {
            open.extend(ty.members());
        }
    }
    false
}
