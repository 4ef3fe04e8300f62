//! Looks at a running program, and changes nothing: its calls, its objects, and the code that it can
//! still reach.

pub mod census;
mod reach;
pub mod trace;
pub mod unused;

/// A name of the program's as it is printed, so that it cannot steer a terminal.
fn printable(name: &str) -> String {
    name.chars()
        .map(|it| if it.is_control() { it.escape_default().collect() } else { String::from(it) })
        .collect()
}
