//! Hashes, finalizers, and what the runtime is told about words and layouts.

use std::ffi::c_char;

use gc_mlir_heap::{Object, Tagging};

use crate::{
    support::{caller::keeping_errno, tagging},
    threads::{Caller, Thread},
    weak::{finalizers, hashes},
};

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_hash(word: usize) -> u64 {
    Thread::require_running();
    keeping_errno(|| match tagging::get().address_in(word) {
        0 => hashes::scrambled(word as u64),
        object => hashes::of(object),
    })
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_finalize(object: usize, value: usize) {
    Thread::require_running();
    if object != 0 {
        keeping_errno(|| finalizers::add(object, if value == 0 { object } else { value }));
    }
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_take_finalized(wait: i32) -> usize {
    keeping_errno(|| finalizers::take(Thread::running(Caller::Any), wait != 0))
}

/// # Safety
///
/// `object` must be one.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_layout_name(object: *const usize) -> *const c_char {
    // SAFETY: the caller vouches for it, and it starts with its header.
    let object = unsafe { Object::new(object.addr(), *object) };
    object.and_then(Object::name).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_use_tagging(number_bits: usize, tag_bits: usize) {
    tagging::choose(Tagging { number_bits, tag_bits }).unwrap_or_else(|fatal| fatal.exit());
}
