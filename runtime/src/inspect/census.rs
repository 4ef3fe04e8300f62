//! Counts the objects of each layout.

use std::{
    cmp::Reverse,
    ffi::{CStr, c_char},
    fmt::Write,
};

use hashbrown::HashMap;

use super::{printable, reach};
use crate::{stack::walker, support::lock, threads::Thread};

/// `gc_mlir_census_row` in the C header.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Row {
    layout: usize,
    name: *const c_char,
    objects: usize,
    bytes: usize,
}

/// A row for each layout, those with the most bytes first. Only what a collection has just left is
/// sure to be alive, since an object counts however weakly it is held.
pub fn take(thread: Thread) -> Vec<Row> {
    let mut rows = HashMap::new();
    reach::while_stopped(thread, |mut reach| {
        reach.local_roots().into_iter().for_each(|word| reach.add(word));
        // SAFETY: these are words of variables, and the world is stopped.
        lock(walker()).program.global_roots().for_each(|slot| reach.add(unsafe { *slot }));
        while let Some((object, words)) = reach.visit() {
            let (layout, name) = (words[0], object.name().unwrap_or(c"".as_ptr()));
            let row = rows.entry(layout).or_insert(Row { layout, name, objects: 0, bytes: 0 });
            row.objects += 1;
            row.bytes += size_of_val(words);
        }
    });
    let mut rows = Vec::from_iter(rows.into_values());
    rows.sort_by_key(|row| (Reverse(row.bytes), row.title()));
    rows
}

impl Row {
    fn title(&self) -> String {
        // SAFETY: a layout's name is a C string, which lasts as long as the layout's objects.
        match unsafe { CStr::from_ptr(self.name) }.to_string_lossy() {
            name if name.is_empty() => format!("the layout at {:#x}", self.layout),
            name => printable(&name),
        }
    }
}

/// A table of the first `most` rows, and of the sum of all.
pub fn to_text(rows: &[Row], most: usize) -> String {
    let mut text = format!("{:>14} {:>12}  layout\n", "bytes", "objects");
    let mut line = |rows: &[Row], title: String| {
        let [bytes, objects]: [usize; 2] =
            [rows.iter().map(|it| it.bytes).sum(), rows.iter().map(|it| it.objects).sum()];
        _ = writeln!(text, "{bytes:>14} {objects:>12}  {title}");
    };
    let (shown, rest) = rows.split_at(most.min(rows.len()));
    shown.chunks(1).for_each(|row| line(row, row[0].title()));
    if !rest.is_empty() {
        line(rest, format!("in {} more", rest.len()));
    }
    line(rows, "in all".to_owned());
    text
}
