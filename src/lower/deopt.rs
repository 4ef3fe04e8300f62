//! Keeps the true base of a derived pointer in deopt state.
//!
//! The back end drops the relocate of a small constant offset from its base, and then records the
//! pointer as its own base. So it must not see the offset.

use gc_mlir_dialects::{
    gc::{Relocate, Statepoint},
    ir::{Builder, Value},
};
use hashbrown::{HashMap, HashSet};

use crate::model::{Build, DEOPT, Kind, LIVE, NewCall, made_by};

/// Gives the bundles of `call` an opaque copy in place of each derived pointer of its deopt state.
pub fn pin_derived_values<'c>(
    builder: Builder<'c>,
    statepoint: Statepoint<'c>,
    call: &mut NewCall<'c>,
) {
    let bundle = |tag| call.bundles.iter().find(|bundle| bundle.0 == tag).map(|bundle| &bundle.1);
    let Some((deopt, live)) = bundle(DEOPT).zip(bundle(LIVE)) else {
        return;
    };
    let relocates = statepoint.projections().filter_map(Relocate::of);
    let derived = relocates.filter(|relocate| relocate.base_index() != relocate.derived_index());
    let mut derived: HashSet<Value> = derived.map(|r| live[r.derived_index()]).collect();
    derived.retain(|value| made_by(*value, Kind::Assembly).is_none());
    let pin = |&value: &Value<'c>| {
        let copy = builder.opaque_copy(builder.first_lane(value));
        (value, value.ty().as_vector().map_or(copy, |_| builder.with_first_lane(value, copy)))
    };
    let pinned: HashMap<Value, Value> =
        deopt.iter().filter(|v| derived.remove(*v)).map(pin).collect();
    for value in call.bundles.iter_mut().flat_map(|bundle| &mut bundle.1) {
        *value = pinned.get(value).copied().unwrap_or(*value);
    }
}
