//! The memory of modules: it is linked, told to the runtime, and freed once nothing leads to it.

use std::{
    collections::BTreeMap,
    ffi::{c_char, c_int, c_void},
    mem::{self, ManuallyDrop},
    ops::Range,
    ptr, slice,
};

use gc_mlir::{
    Collector,
    commands::loadable::{HANDLE, Loadable, Placed, Shared},
};
use gc_mlir_dialects::llvm::{Linked, Linker};

use crate::{ModuleId, host::Runtime};

/// A module takes about this much besides its code and data.
const OVERHEAD: usize = 32 << 10;
/// A search may look at this many bytes for each that has been unloaded since the last.
const PATIENCE: usize = 8;
/// Whoever calls one of these leaves an address with the C library, for good.
const KEEP_ADDRESSES: [&[u8]; 4] = [b"at_quick_exit", b"atexit", b"on_exit", b"pthread_atfork"];

unsafe extern "C" {
    fn __cxa_atexit(destructor: usize, argument: *mut c_void, handle: usize) -> c_int;
    fn __cxa_finalize(handle: usize);
    pub static environ: *const *const c_char;
}

struct Module {
    linked: Linked,
    placed: Placed,
    /// What its destructors are registered under.
    handle: usize,
    can_be_freed: bool,
}

pub struct Code {
    runtime: &'static Runtime,
    /// It is leaked if any module is in use at the end.
    linker: ManuallyDrop<Linker>,
    loaded: BTreeMap<ModuleId, Module>,
    /// Those that are unloaded, but may be in use.
    retired: Vec<(ModuleId, Module)>,
    count: u64,
    /// How many more bytes must be retired to pay for the last search.
    debt: usize,
}

impl Code {
    pub fn new(collector: Collector) -> Result<Self, String> {
        let (runtime, linker) = (Runtime::with(collector)?, ManuallyDrop::new(Linker::new()?));
        Ok(Self {
            runtime,
            linker,
            loaded: BTreeMap::new(),
            retired: Vec::new(),
            count: 0,
            debt: 0,
        })
    }

    /// Links a module and registers it. Also returns the address of each of `exports`.
    pub fn load(
        &mut self,
        mut loadable: Loadable,
        imports: &[(Vec<u8>, usize)],
        exports: &[Shared],
    ) -> Result<(ModuleId, Vec<usize>), String> {
        loadable.hold(&Vec::from_iter(imports.iter().map(|it| it.1 as u64)));
        let (object, marks) = loadable.to_linkable()?;
        let own = marks.iter().map(String::as_bytes).chain([HANDLE.as_bytes()]);
        let wanted = Vec::from_iter(exports.iter().map(|it| &it.name[..]).chain(own));
        let (linked, mut addresses) = self.linker.link(&object, imports, &wanted)?;
        let handle = addresses.pop().expect("it has been asked for");
        let placed = loadable.into_placed(&addresses.split_off(exports.len()));
        // SAFETY: the sections are linked, and they and the description stay until the runtime releases them.
        match placed.and_then(|it| unsafe { self.runtime.register(&it.description) }.map(|()| it)) {
            Ok(placed) => {
                let can_be_freed = !imports.iter().any(|it| KEEP_ADDRESSES.contains(&&it.0[..]));
                self.count += 1;
                self.loaded
                    .insert(ModuleId(self.count), Module { linked, placed, handle, can_be_freed });
                Ok((ModuleId(self.count), addresses))
            }
            Err(reason) => {
                // SAFETY: nothing has been told of it.
                unsafe { self.linker.free(linked) };
                Err(reason)
            }
        }
    }

    /// Runs a module's constructors. Its destructors run when it is retired, or else at exit.
    pub fn start(&self, module: ModuleId) {
        type Constructor = extern "C" fn(c_int, *const *const c_char, *const *const c_char);
        let Module { placed, handle, .. } = &self.loaded[&module];
        // SAFETY: the linker has filled these tables with the addresses of such functions.
        unsafe {
            let entries = |table: &Range<usize>| {
                slice::from_raw_parts(table.start as *const usize, table.len() / size_of::<usize>())
            };
            for &destructor in placed.destructors.iter().flat_map(entries) {
                __cxa_atexit(destructor, ptr::null_mut(), *handle);
            }
            for &constructor in placed.constructors.iter().flat_map(entries) {
                mem::transmute::<usize, Constructor>(constructor)(
                    0,
                    [ptr::null()].as_ptr(),
                    environ,
                );
            }
        }
    }

    /// Runs a module's destructors, and lets it be freed.
    pub fn retire(&mut self, id: ModuleId) {
        if let Some(module) = self.loaded.remove(&id) {
            // SAFETY: this runs what the module has registered, which is still there.
            unsafe { __cxa_finalize(module.handle) };
            self.debt = self.debt.saturating_sub(module.placed.size + OVERHEAD);
            self.retired.push((id, module));
        }
    }

    pub fn is_worth_a_search(&self) -> bool {
        self.debt == 0
    }

    pub fn retired_count(&self) -> usize {
        self.retired.len()
    }

    /// Returns the modules that it has freed.
    pub fn free_unused(&mut self) -> Vec<ModuleId> {
        let candidates = self.retired.iter().filter(|it| it.1.can_be_freed);
        let mut unused = Vec::from_iter(candidates.map(|it| it.1.placed.description.as_ptr()));
        if !unused.is_empty() {
            self.debt = self.runtime.release_unused(&mut unused) / PATIENCE;
        }
        unused.sort_unstable();
        let is_unused =
            |it: &mut (_, Module)| unused.binary_search(&it.1.placed.description.as_ptr()).is_ok();
        let free = |(id, module): (ModuleId, Module)| {
            // SAFETY: the runtime has found no address of it anywhere, and has forgotten it.
            unsafe { self.linker.free(module.linked) };
            id
        };
        self.retired.extract_if(.., is_unused).map(free).collect()
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        while let Some(&newest) = self.loaded.keys().next_back() {
            self.retire(newest);
        }
        self.free_unused();
        match self.retired.is_empty() {
            // SAFETY: it is not used again.
            true => unsafe { ManuallyDrop::drop(&mut self.linker) },
            false => mem::forget(mem::take(&mut self.retired)),
        }
    }
}
