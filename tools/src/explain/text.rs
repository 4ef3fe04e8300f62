//! An explanation for people to read.

use std::fmt::Write;

use super::model::{Allocation, Crossing, Function, Loop, Safepoint};
use crate::report::{Position, escaped};

pub fn render(functions: &[Function]) -> String {
    let mut lines = Vec::new();
    for function in functions {
        lines.extend((!lines.is_empty()).then(String::new));
        lines.push(heading(function));
        lines.extend(remarks(function).map(|line| format!("  {line}")));
        lines.extend(
            function.allocations.iter().map(|it| format!("  {}", allocation(function, it))),
        );
        for safepoint in &function.safepoints {
            lines.extend(safepoint_lines(function, safepoint).map(|line| format!("  {line}")));
        }
    }
    lines.iter().map(|line| escaped(line) + "\n").collect()
}

pub fn heading(function: &Function) -> String {
    let Function { name, strategy, .. } = function;
    let place = function.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    let count = function.safepoints.len();
    let plural = if count == 1 { "" } else { "s" };
    format!("@{name}{place}, strategy {strategy}: {count} safepoint{plural}")
}

/// What placement has to say about the entry and the loops.
pub fn remarks(function: &Function) -> impl Iterator<Item = String> {
    let entry = function.no_entry_poll.iter().map(|reason| format!("no entry poll: {reason}"));
    entry.chain(function.loops.iter().map(|Loop { place, is_polled, reason }| {
        let verdict = if *is_polled { "polled" } else { "no poll" };
        format!("loop at {}: {verdict}: {reason}", short(function, place))
    }))
}

fn allocation(function: &Function, allocation: &Allocation) -> String {
    let Allocation { place, layout, fate, reason, cause } = allocation;
    let cause =
        if cause.is_some() { format!(" at {}", short(function, cause)) } else { String::new() };
    format!("allocation of {layout} at {}: {fate}: {reason}{cause}", short(function, place))
}

pub fn safepoint_lines(function: &Function, safepoint: &Safepoint) -> impl Iterator<Item = String> {
    let first = format!("safepoint at {}: {}", short(function, &safepoint.place), safepoint.reason);
    let live = safepoint.live.iter().map(|live| ("live", live));
    let again = safepoint.rematerialised.iter().map(|pointer| ("rematerialised", pointer));
    let rest = live.chain(again).map(|(what, one)| format!("  {what} {}", crossing(function, one)));
    [first].into_iter().chain(rest)
}

fn crossing(function: &Function, Crossing { value, base, later_use }: &Crossing) -> String {
    let mut text = format!("{} ({})", value.name, short(function, &value.place));
    if let Some(base) = base {
        _ = write!(text, ", derived from {}", base.name);
    }
    let Some(user) = later_use else {
        return text + ": only the runtime reads it";
    };
    _ = write!(text, ": used by {} at {}", user.op, short(function, &user.place));
    if let Some(pointer) = &user.through {
        _ = write!(text, ", through {}", pointer.name);
    }
    text
}

/// A place, without its file if that is the function's.
fn short(function: &Function, place: &Option<Position>) -> String {
    match (place, &function.place) {
        (None, _) => "an unknown place".to_owned(),
        (Some(place), Some(own)) if place.file == own.file => {
            format!("{}:{}", place.line, place.column)
        }
        (Some(place), _) => place.to_string(),
    }
}
