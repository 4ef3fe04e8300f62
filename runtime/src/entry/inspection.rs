//! Stack traces, and the census of the heap.

use std::{
    cell::RefCell,
    ffi::{CString, c_char, c_void},
    io::{self, Write},
};

use crate::{
    collector,
    inspect::{census, trace},
    maps::places,
    stack::frames,
    support::caller::{keeping_errno, without_cancellation},
    target::{anchor::Anchor, stubs::anchor_caller},
    threads::while_attached,
};

/// `gc_mlir_place` in the C header.
#[repr(C)]
struct Place {
    function: *const c_char,
    file: *const c_char,
    line: u32,
    column: u32,
}

thread_local! {
    /// The names in this thread's latest place.
    static NAMES: RefCell<[CString; 2]> = RefCell::default();
}

fn print(text: impl FnOnce() -> String) {
    keeping_errno(|| without_cancellation(|| _ = io::stderr().write_all(text().as_bytes())));
}

/// # Safety
///
/// `capacity` words at `addresses` must be writable.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_stack_trace(addresses: *mut usize, capacity: usize) -> usize {
    unsafe extern "C" fn fill(addresses: *mut usize, capacity: usize, anchor: &Anchor) -> usize {
        // SAFETY: the entry point's caller has this anchor, and room for that many.
        keeping_errno(|| unsafe {
            let store = |(index, address)| addresses.add(index).write(address);
            frames(anchor)
                .map(|it| it.return_address())
                .take(capacity)
                .enumerate()
                .map(store)
                .count()
        })
    }
    anchor_caller!(fill)
}

/// # Safety
///
/// `place` must be writable.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_find_place(address: usize, depth: usize, place: *mut Place) -> bool {
    let all = keeping_errno(|| without_cancellation(|| places::at(address)));
    let Some(places::Place { function, file, line, column }) = all.into_iter().nth(depth) else {
        return false;
    };
    let [function, file] = NAMES.with_borrow_mut(|names| {
        *names = [function, file].map(|name| CString::new(name).unwrap_or_default());
        names.each_ref().map(|name| name.as_ptr())
    });
    // SAFETY: the caller has room for it.
    unsafe { place.write(Place { function, file, line, column }) };
    true
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_print_stack_trace() {
    unsafe extern "C" fn anchored(_: *mut c_void, _: usize, anchor: &Anchor) {
        // SAFETY: the anchor is that of the entry point's caller.
        print(|| unsafe { trace::to_text(anchor) });
    }
    anchor_caller!(anchored)
}

fn take_census() -> Vec<census::Row> {
    while_attached(|thread| {
        collector::get().collect(thread);
        census::take(thread)
    })
}

/// # Safety
///
/// `capacity` rows at `rows` must be writable.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_census(rows: *mut census::Row, capacity: usize) -> usize {
    let all = take_census();
    for (index, &row) in all.iter().enumerate().take(capacity) {
        // SAFETY: the caller has room for it.
        unsafe { rows.add(index).write(row) };
    }
    all.len()
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_print_census() {
    print(|| census::to_text(&take_census(), usize::MAX));
}
