//! What `gc-mlir run --jit` needs. It is not a stable interface.

use std::{
    arch::naked_asm,
    convert::Infallible,
    ffi::{CString, OsString, c_char, c_int},
    io::{self, PipeReader, PipeWriter, Read, Write},
    mem,
    os::unix::{ffi::OsStringExt, process::ExitStatusExt},
    path::PathBuf,
    process::ExitStatus,
    ptr,
};

use gc_mlir::{Collector, Options};

use crate::{Error, Jit, code::environ, host};

/// A program, but for its objects.
pub struct Program {
    /// The collector that it is built for.
    pub collector: Collector,
    /// The absolute paths of the shared libraries that it needs.
    pub libraries: Vec<PathBuf>,
    /// Its own name, and its arguments.
    pub arguments: Vec<OsString>,
    /// Tells the user why it cannot be started. Its status is then 1.
    pub report: fn(Error),
}

/// A process that loads the runtime while the objects are compiled. It ends if this is dropped.
pub struct Process {
    id: libc::pid_t,
    objects: PipeWriter,
}

fn c_string(text: impl Into<OsString>) -> CString {
    CString::new(text.into().into_vec()).expect("it comes from a command line")
}

impl Process {
    /// Makes it as a copy of this one, which must have no other thread.
    pub fn start(program: Program) -> io::Result<Self> {
        let (reader, objects) = io::pipe()?;
        // SAFETY: no other thread holds a lock.
        match unsafe { libc::fork() } {
            ..0 => Err(io::Error::last_os_error()),
            0 => {
                drop(objects);
                as_outermost_frame(Box::new((program, reader)))
            }
            id => Ok(Self { id, objects }),
        }
    }

    /// Has it run the objects, and waits for its end.
    pub fn run(mut self, objects: &[Vec<u8>]) -> io::Result<ExitStatus> {
        let mut send = |bytes: &[u8]| self.objects.write_all(bytes);
        // If it has ended already, its status says why.
        _ = send(&objects.len().to_ne_bytes()).and_then(|()| {
            objects.iter().try_for_each(|it| send(&it.len().to_ne_bytes()).and_then(|()| send(it)))
        });
        let mut status = 0;
        // SAFETY: `status` is writable.
        match unsafe { libc::waitpid(self.id, &raw mut status, 0) } {
            ..0 => Err(io::Error::last_os_error()),
            _ => Ok(ExitStatus::from_raw(status)),
        }
    }
}

fn receive(mut pipe: PipeReader) -> io::Result<Vec<Vec<u8>>> {
    let mut bytes = |count| -> io::Result<_> {
        let mut bytes = vec![0; count];
        pipe.read_exact(&mut bytes).map(|()| bytes)
    };
    let number = |bytes: Vec<u8>| usize::from_ne_bytes(bytes.try_into().expect("it has that size"));
    let count = bytes(size_of::<usize>()).map(number)?;
    (0..count).map(|_| bytes(size_of::<usize>()).map(number).and_then(&mut bytes)).collect()
}

/// Rust's frames outside this one would take an exception that the program does not catch.
#[unsafe(naked)]
extern "C" fn as_outermost_frame(parts: Box<(Program, PipeReader)>) -> ! {
    extern "C-unwind" fn become_program(parts: Box<(Program, PipeReader)>) -> ! {
        let (program, pipe) = *parts;
        (program.report)(program.enter(pipe).unwrap_err());
        // SAFETY: it has no precondition. No destructor is due, since the program has not run.
        unsafe { libc::_exit(1) }
    }
    naked_asm!(".cfi_startproc", ".cfi_undefined rip", "push rax", "call {}", "ud2", ".cfi_endproc", sym become_program)
}

impl Program {
    fn enter(&self, pipe: PipeReader) -> Result<Infallible, Error> {
        type Main =
            extern "C-unwind" fn(c_int, *const *const c_char, *const *const c_char) -> c_int;
        reset_signals();
        let mut options = Options::default();
        options.collector = self.collector;
        let jit = Jit::new(&options).map(mem::ManuallyDrop::new);
        // SAFETY: it has no precondition. The other process has said why there are no objects.
        let objects = receive(pipe).unwrap_or_else(|_| unsafe { libc::_exit(1) });
        let mut jit = jit?;
        self.libraries
            .iter()
            .try_for_each(|path| host::open(&c_string(path)))
            .map_err(Error::Load)?;
        jit.add_objects(&objects, &Default::default())?;
        let main = jit.names.is_defined_here(b"main").then(|| jit.lookup("main")).flatten();
        let main = main.ok_or(Error::Undefined(vec!["main".to_owned()]))?;
        let words = Vec::from_iter(self.arguments.iter().map(c_string)).leak();
        let argv =
            Vec::from_iter(words.iter().map(|word| word.as_ptr()).chain([ptr::null()])).leak();
        // SAFETY: `main` is called as the C library would, and all that it gets lasts.
        unsafe {
            let main = mem::transmute::<*mut _, Main>(main.as_ptr());
            libc::exit(main(words.len() as c_int, argv.as_ptr(), environ))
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
