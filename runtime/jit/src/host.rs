//! The runtime in this process, and the other symbols that the process has.

use std::{
    arch::asm,
    ffi::{CStr, CString, c_char, c_int, c_void},
    fs::File,
    io::{self, Write},
    mem,
    os::fd::{FromRawFd, IntoRawFd},
    ptr, slice,
    sync::{Mutex, PoisonError},
};

use gc_mlir::{Collector, commands::loadable::MUTATOR_OFFSET};

unsafe extern "C" {
    fn at_quick_exit(handler: extern "C" fn()) -> c_int;
}

/// The functions by which code is made known to the runtime.
pub struct Runtime {
    register: unsafe extern "C" fn(*const u8, usize) -> *const c_char,
    release_unused: unsafe extern "C" fn(*mut *const u8, usize) -> usize,
}

fn exported(name: &[u8]) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a C string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as usize).filter(|&it| it != 0)
}

/// What the process has for an object's import.
pub fn address_of(name: &[u8]) -> Option<usize> {
    match str::from_utf8(name) {
        // The loader has put the runtime's variable at one distance in all threads.
        Ok(MUTATOR_OFFSET) => Some(exported(b"gc_mlir_mutator")?.wrapping_sub(thread_pointer())),
        Ok("__tls_get_addr") => exported(b"gc_mlir_thread_variable"),
        // These are in the static part of the C library.
        Ok("at_quick_exit") => Some(at_quick_exit as *const () as usize),
        Ok("atexit") => Some(libc::atexit as *const () as usize),
        Ok("pthread_atfork") => Some(libc::pthread_atfork as *const () as usize),
        _ => exported(name),
    }
}

fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: by the ABI, the first word of a thread's block holds its own address.
    unsafe { asm!("mov {}, qword ptr fs:[0]", out(reg) pointer, options(nostack, readonly)) };
    pointer
}

/// Whether any loaded file has a runtime in it, by the owner of the notes that each has.
fn has_runtime() -> bool {
    const OWNER: &[u8] = b"gc-mlir\0";
    unsafe extern "C" fn has_note(
        file: *mut libc::dl_phdr_info,
        _: usize,
        _: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a file that is loaded, and its notes are mapped.
        unsafe {
            let headers = slice::from_raw_parts((*file).dlpi_phdr, (*file).dlpi_phnum.into());
            let mut notes = headers.iter().filter(|it| it.p_type == libc::PT_NOTE).map(|it| {
                slice::from_raw_parts(
                    (*file).dlpi_addr.wrapping_add(it.p_vaddr) as *const u8,
                    it.p_memsz as usize,
                )
            });
            notes.any(|bytes| bytes.windows(OWNER.len()).any(|it| it == OWNER)).into()
        }
    }
    // SAFETY: the callback needs no data.
    unsafe { libc::dl_iterate_phdr(Some(has_note), ptr::null_mut()) != 0 }
}

/// Loads a shared library for good, and has all later code see its symbols.
pub fn open(path: &CStr) -> Result<(), String> {
    // SAFETY: the path is a C string, and so is the message of a failure.
    unsafe {
        match libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL).is_null() {
            true => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
            false => Ok(()),
        }
    }
}

/// The path of a file in memory that has these bytes. It lasts as long as the process.
fn file_of(bytes: &[u8]) -> io::Result<CString> {
    // SAFETY: the name is a C string, and nothing else has the new descriptor.
    let mut file =
        match unsafe { libc::memfd_create(c"gc-mlir runtime".as_ptr(), libc::MFD_CLOEXEC) } {
            ..0 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
    file.write_all(bytes)?;
    Ok(CString::new(format!("/proc/self/fd/{}", file.into_raw_fd()))?)
}

impl Runtime {
    /// The one that the process exports, or else the bundled one. It must have this collector.
    pub fn with(collector: Collector) -> Result<&'static Self, String> {
        static FOUND: Mutex<Option<&Runtime>> = Mutex::new(None);
        let found = &mut *FOUND.lock().unwrap_or_else(PoisonError::into_inner);
        let runtime = match found {
            Some(runtime) => runtime,
            None => found.insert(Box::leak(Box::new(Self::find(collector)?))),
        };
        let is_linked =
            |it: &&Collector| it.library().and_then(|name| exported(name.as_bytes())).is_some();
        match Collector::ALL.iter().find(is_linked).copied().unwrap_or_default() {
            linked if linked == collector => Ok(runtime),
            linked => Err(format!(
                "this process has the collector {}, and can have no other",
                linked.name()
            )),
        }
    }

    fn find(collector: Collector) -> Result<Self, String> {
        if exported(b"gc_mlir_mutator").is_none() {
            if has_runtime() {
                let help =
                    "link it with --export-dynamic-symbol='gc_mlir_*', so that there is one heap";
                return Err(format!("this process has a runtime that it does not export: {help}"));
            }
            let library = gc_mlir_bundle::libraries(collector.name())?.shared.1;
            let opened =
                file_of(library).map_err(|reason| reason.to_string()).and_then(|path| open(&path));
            opened.map_err(|reason| format!("cannot load the runtime: {reason}"))?;
        }
        let function = |name: &str| {
            exported(name.as_bytes())
                .ok_or(format!("the runtime of this process does not export {name}"))
        };
        // SAFETY: `gc_mlir.h` gives them these types.
        unsafe {
            Ok(Self {
                register: mem::transmute::<usize, unsafe extern "C" fn(_, _) -> _>(function(
                    "gc_mlir_register_object",
                )?),
                release_unused: mem::transmute::<usize, unsafe extern "C" fn(_, _) -> _>(function(
                    "gc_mlir_release_unused",
                )?),
            })
        }
    }

    /// # Safety
    ///
    /// The object file and the sections that it describes must stay until they are released.
    pub unsafe fn register(&self, description: &[u8]) -> Result<(), String> {
        // SAFETY: the caller vouches for the object, and a refusal is a C string.
        unsafe {
            let refusal = (self.register)(description.as_ptr(), description.len());
            refusal
                .is_null()
                .then_some(())
                .ok_or_else(|| CStr::from_ptr(refusal).to_string_lossy().into_owned())
        }
    }

    /// Makes null of each description whose code is in use. Returns how many bytes it has looked at.
    pub fn release_unused(&self, descriptions: &mut [*const u8]) -> usize {
        // SAFETY: the list comes with its length, and its entries are only compared.
        unsafe { (self.release_unused)(descriptions.as_mut_ptr(), descriptions.len()) }
    }
}
