//! An explanation for programs to read. `docs/inspecting.md` describes the format.

use serde_json::{Value as Json, json};

use super::model::{Allocation, Crossing, Function, Loop, Safepoint, Use, Value};
use crate::report::Position;

/// Raise it when a field goes, or changes its meaning.
const VERSION: u32 = 1;

pub fn render(functions: &[Function]) -> String {
    format!("{:#}\n", json!({"version": VERSION, "functions": each(functions, function)}))
}

fn each<T>(items: &[T], convert: fn(&T) -> Json) -> Json {
    items.iter().map(convert).collect()
}

fn function(function: &Function) -> Json {
    json!({
        "name": function.name,
        "location": location(&function.place),
        "strategy": function.strategy,
        "no_entry_poll": function.no_entry_poll,
        "safepoints": each(&function.safepoints, safepoint),
        "allocations": each(&function.allocations, allocation),
        "loops": each(&function.loops, looping),
        "blocks": each(&function.blocks, |successors| json!({"successors": successors})),
    })
}

fn safepoint(safepoint: &Safepoint) -> Json {
    json!({
        "location": location(&safepoint.place),
        "kind": safepoint.kind,
        "reason": safepoint.reason,
        "block": safepoint.block,
        "live": each(&safepoint.live, crossing),
        "rematerialised": each(&safepoint.rematerialised, crossing),
    })
}

fn allocation(Allocation { place, layout, fate, reason, cause }: &Allocation) -> Json {
    let (place, cause) = (location(place), location(cause));
    json!({"location": place, "layout": layout, "fate": fate, "reason": reason, "cause": cause})
}

fn looping(Loop { place, is_polled, reason }: &Loop) -> Json {
    json!({"location": location(place), "polled": is_polled, "reason": reason})
}

fn crossing(crossing: &Crossing) -> Json {
    let later_use = crossing.later_use.as_ref().map(|Use { op, place, through }| {
        json!({"op": op, "location": location(place), "through": through.as_ref().map(value)})
    });
    json!({
        "value": value(&crossing.value),
        "base": crossing.base.as_ref().map(value),
        "later_use": later_use,
    })
}

fn value(Value { name, ty, place }: &Value) -> Json {
    json!({"name": name, "type": ty, "location": location(place)})
}

fn location(place: &Option<Position>) -> Json {
    let fields =
        |place: &Position| json!({"file": place.file, "line": place.line, "column": place.column});
    place.as_ref().map_or(Json::Null, fields)
}
