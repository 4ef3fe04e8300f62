//! A stack trace as text.

use std::fmt::Write;

use super::printable;
use crate::{
    maps::places::{self, Place},
    stack::frames,
    target::anchor::Anchor,
};

/// Of a longer trace, so many calls at each end are shown. A recursion of one call counts once.
const SHOWN: [usize; 2] = [48, 16];

/// Whether this is the mangled name of a function of the runtime, or of Rust's library in it.
fn is_the_runtimes(function: &str) -> bool {
    ["_ZN", "_R"].iter().any(|start| function.starts_with(start))
        && ["gc_mlir_", "4mmtk", "3std", "4core"].iter().any(|part| function.contains(part))
}

fn line(place: &Place, address: usize) -> String {
    let (function, file) = (printable(&place.function), printable(&place.file));
    let function = if function.is_empty() { format!("{address:#x}") } else { function };
    match (place.line, place.column) {
        _ if file.is_empty() => format!("  at {function}\n"),
        (0, _) => format!("  at {function} ({file})\n"),
        (line, 0) => format!("  at {function} ({file}:{line})\n"),
        (line, column) => format!("  at {function} ({file}:{line}:{column})\n"),
    }
}

/// A line for each call from `anchor` outwards, as far as `main`.
///
/// # Safety
///
/// The anchor's frame must be live.
pub unsafe fn to_text(anchor: &Anchor) -> String {
    // SAFETY: the caller vouches for the anchor.
    let addresses = Vec::from_iter(unsafe { frames(anchor) }.map(|frame| frame.return_address()));
    let runs = Vec::from_iter(addresses.chunk_by(|a, b| a == b));
    let skipped = SHOWN[0]..runs.len().saturating_sub(SHOWN[1]).max(SHOWN[0]);
    let mut text = String::new();
    for (index, run) in runs.iter().enumerate() {
        if skipped.contains(&index) {
            if index == skipped.start {
                let count: usize = runs[skipped.clone()].iter().map(|run| run.len()).sum();
                _ = writeln!(text, "  ... {count} other frames");
            }
            continue;
        }
        let places = places::at(run[0]);
        let own = places.last().map_or("", |place| &place.function);
        if !is_the_runtimes(own) {
            text.extend(places.iter().map(|place| line(place, run[0])));
            if run.len() > 1 {
                _ = writeln!(text, "  ... the same {} more times", run.len() - 1);
            }
        }
        if own == "main" {
            break;
        }
    }
    text
}
