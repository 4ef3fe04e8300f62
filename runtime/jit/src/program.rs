//! What `gc-mlir run --jit` needs. It is not a stable interface.

use std::{
    convert::Infallible,
    ffi::{CString, OsString, c_char, c_int},
    io, mem,
    os::unix::{ffi::OsStringExt, process::ExitStatusExt},
    path::PathBuf,
    process::ExitStatus,
    ptr,
};

use gc_mlir::{Collector, Options};

use crate::{Error, Jit, host};

/// A whole program.
pub struct Program {
    /// The collector that it is built for.
    pub collector: Collector,
    /// Its object files.
    pub objects: Vec<Vec<u8>>,
    /// The absolute paths of the shared libraries that it needs.
    pub libraries: Vec<PathBuf>,
    /// Its own name, and its arguments.
    pub arguments: Vec<OsString>,
}

fn c_string(text: impl Into<OsString>) -> CString {
    CString::new(text.into().into_vec()).expect("it comes from a command line")
}

impl Program {
    /// Runs it in a copy of this process, which must have one thread, and waits for that. If it cannot
    /// be started, the copy ends with the status that `report` gives.
    pub fn run(self, report: impl FnOnce(Error) -> i32) -> io::Result<ExitStatus> {
        let mut status = 0;
        // SAFETY: no other thread holds a lock, and `status` is writable.
        unsafe {
            match libc::fork() {
                ..0 => return Err(io::Error::last_os_error()),
                0 => libc::_exit(report(self.enter().unwrap_err())),
                child if libc::waitpid(child, &raw mut status, 0) < 0 => {
                    return Err(io::Error::last_os_error());
                }
                _ => {}
            }
        }
        Ok(ExitStatus::from_raw(status))
    }

    fn enter(self) -> Result<Infallible, Error> {
        type Main = extern "C" fn(c_int, *const *const c_char, *const *const c_char) -> c_int;
        reset_signals();
        let mut options = Options::default();
        options.collector = self.collector;
        // An error must not run the destructors of a program that has not run.
        let mut jit = mem::ManuallyDrop::new(Jit::new(&options)?);
        self.libraries
            .into_iter()
            .try_for_each(|path| host::open(&c_string(path)))
            .map_err(Error::Load)?;
        jit.add_objects(&self.objects, &Default::default())?;
        let main = jit.names.is_defined_here(b"main").then(|| jit.lookup("main")).flatten();
        let main = main.ok_or(Error::Undefined(vec!["main".to_owned()]))?;
        let words = Vec::from_iter(self.arguments.into_iter().map(c_string));
        let argv = Vec::from_iter(words.iter().map(|word| word.as_ptr()).chain([ptr::null()]));
        // SAFETY: `main` is called as the C library would, and all that it gets lasts.
        unsafe {
            let main = mem::transmute::<*mut _, Main>(main.as_ptr());
            libc::exit(main(words.len() as c_int, argv.as_ptr(), crate::code::environ))
        }
    }
}

/// Undoes what Rust's library has set up, as `exec` would.
fn reset_signals() {
    let no_stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
    // SAFETY: these are the defaults.
    unsafe {
        for signal in [libc::SIGBUS, libc::SIGPIPE, libc::SIGSEGV] {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigaltstack(&raw const no_stack, ptr::null_mut());
    }
}
