//! Code that is compiled at run time.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char},
    ptr, slice,
};

use hashbrown::HashSet;

use crate::{
    collector,
    inspect::unused,
    maps::{Program, Section, Unit, engines},
    roots::thread_locals::{self, Template},
    stack::{landing, walker},
    support::{caller::keeping_errno, error::Fatal, lock},
    target::mutator::Mutator,
    threads::while_attached,
};

thread_local! {
    /// Why this thread's latest code was refused.
    static REFUSAL: RefCell<CString> = RefCell::default();
}

fn register(add: impl FnOnce(&mut Program) -> Result<(), Fatal>) -> *const c_char {
    // Being attached keeps a collection from running.
    match while_attached(|_| add(&mut lock(walker()).program)) {
        Ok(()) => ptr::null(),
        Err(refusal) => REFUSAL.with_borrow_mut(|message| {
            *message = CString::new(refusal.to_string()).unwrap_or_default();
            message.as_ptr()
        }),
    }
}

/// Drops what other layers have kept about code that is no longer registered.
fn forget(gone: &[(usize, Unit)]) {
    landing::forget();
    thread_locals::free(|template| gone.iter().any(|it| it.1.holds(template)));
}

/// # Safety
///
/// `name` must be a C string, and the section must stay as it is until it is unregistered.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_register_section(
    name: *const c_char,
    start: usize,
    size: usize,
) -> *const c_char {
    // SAFETY: the caller vouches for the name.
    let section = Section::new(unsafe { CStr::from_ptr(name) }.to_bytes(), start..start + size);
    // SAFETY: the caller vouches for the section.
    section.map_or(ptr::null(), |section| register(|it| unsafe { it.register(section) }))
}

/// # Safety
///
/// The bytes and the sections that they describe must stay as they are until they are unregistered.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_register_object(start: *const u8, size: usize) -> *const c_char {
    // SAFETY: the caller vouches for both.
    register(|program| unsafe { program.register_object(slice::from_raw_parts(start, size)) })
}

#[unsafe(no_mangle)]
extern "C" fn gc_mlir_unregister_section(start: usize) {
    while_attached(|_| {
        let gone = lock(walker()).program.unregister(|own| own == start);
        forget(&gone);
    });
}

/// # Safety
///
/// `count` words at `objects` must be writable.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_release_unused(objects: *mut usize, count: usize) -> usize {
    let objects = match count {
        0 => &mut [],
        // SAFETY: the caller vouches for them.
        _ => unsafe { slice::from_raw_parts_mut(objects, count) },
    };
    while_attached(|thread| {
        let (gone, work) = unused::unregister(thread, objects);
        if !gone.is_empty() {
            forget(&gone);
            // A collection of the young alone may still read the layout of an object that has died.
            collector::get().collect(thread);
        }
        let gone: HashSet<usize> = gone.iter().map(|it| it.0).collect();
        objects.iter_mut().filter(|it| !gone.contains(&**it)).for_each(|it| *it = 0);
        work
    })
}

/// Stands for `gc_mlir_mutator` among templates.
#[unsafe(no_mangle)]
#[allow(non_upper_case_globals)]
static gc_mlir_mutator_template: Template = Template::NONE;

/// What LLVM's JITs call as `__emutls_get_address`.
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_thread_copy(template: &Template) -> usize {
    match ptr::eq(template, &gc_mlir_mutator_template) {
        true => ptr::from_ref(Mutator::current()).addr(),
        false => keeping_errno(|| thread_locals::own_copy(template)),
    }
}

/// What our own JIT's code calls as `__tls_get_addr`.
#[unsafe(no_mangle)]
extern "C" fn gc_mlir_thread_variable(variable: &Variable) -> usize {
    gc_mlir_thread_copy(variable.template) + variable.offset
}

/// A thread-local variable, as a place in a template.
#[repr(C)]
struct Variable {
    template: &'static Template,
    offset: usize,
}

/// Called when one of MLIR's execution engines comes or goes.
///
/// # Safety
///
/// `list` must be LLVM's list of objects for debuggers.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_follow_engines(list: *mut engines::List) {
    landing::forget();
    // SAFETY: the caller vouches for it.
    unsafe { engines::follow(list) };
}
