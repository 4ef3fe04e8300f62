//! The memory of stacks, and the pages that guard it.

use std::{collections::BTreeMap, ffi::c_int, io, mem, ops::Range, ptr, sync::Mutex};

use super::memory::PAGE;
use crate::support::{error::Fatal, lock};

/// Since Linux 6.13 a guard needs no mapping of its own, of which a process has only some 65,000.
const MADV_GUARD_INSTALL: c_int = 102;
const MADV_GUARD_REMOVE: c_int = 103;
const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;
/// Native code need not probe its frames, so a guard is wider than the common ones.
const GUARD: usize = 64 << 10;
/// A thread's stack that seems larger has no limit but the memory.
const LARGEST: usize = 1 << 40;

/// The starts of the mappings that are free, by their lengths. To unmap one would split another.
static SPARES: Mutex<BTreeMap<usize, Vec<usize>>> = Mutex::new(BTreeMap::new());

/// A stack above a guard. Only the pages that have been touched cost memory.
pub struct Mapping(Range<usize>);

impl Mapping {
    pub fn new(size: usize) -> Result<Self, Fatal> {
        let length = size.min(usize::MAX / 2).next_multiple_of(GUARD) + GUARD;
        if let Some(start) = lock(&SPARES).get_mut(&length).and_then(Vec::pop) {
            return Ok(Self(start..start + length));
        }
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new anonymous mapping aliases nothing, and nothing uses its first pages.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), length, READ_WRITE, flags, -1, 0);
            if start == libc::MAP_FAILED || !guard(start.addr()..start.addr() + GUARD) {
                return Err(Fatal::NoFiber(io::Error::last_os_error()));
            }
            libc::madvise(start, length, libc::MADV_NOHUGEPAGE);
            Ok(Self(start.addr()..start.addr() + length))
        }
    }

    pub fn usable(&self) -> Range<usize> {
        self.0.start + GUARD..self.0.end
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this owns the pages, and no thread runs on them.
        unsafe {
            libc::madvise(self.usable().start as _, self.usable().len(), libc::MADV_DONTNEED)
        };
        lock(&SPARES).entry(self.0.len()).or_default().push(self.0.start);
    }
}

/// Has each access of these pages fault, and says whether the system has agreed.
///
/// # Safety
///
/// What they hold is lost.
pub unsafe fn guard(pages: Range<usize>) -> bool {
    let (start, length) = (pages.start as _, pages.len());
    // SAFETY: the caller gives the pages up.
    unsafe {
        libc::madvise(start, length, MADV_GUARD_INSTALL) == 0
            || libc::mprotect(start, length, libc::PROT_NONE) == 0
    }
}

/// Undoes [`guard`], in either of its ways. A signal handler may call it.
pub fn unguard(pages: Range<usize>) {
    // SAFETY: neither call takes anything away.
    unsafe {
        libc::madvise(pages.start as _, pages.len(), MADV_GUARD_REMOVE);
        libc::mprotect(pages.start as _, pages.len(), READ_WRITE);
    }
}

/// The calling thread's own stack, all of it mapped, if it has a known end.
pub fn of_this_thread() -> Option<Range<usize>> {
    let (mut start, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they have been filled in, and all else is a local.
    unsafe {
        let mut attributes = mem::zeroed();
        (libc::pthread_getattr_np(libc::pthread_self(), &raw mut attributes) == 0).then_some(())?;
        libc::pthread_attr_getstack(&raw const attributes, &raw mut start, &raw mut size);
        libc::pthread_attr_destroy(&raw mut attributes);
    }
    let whole = start.addr().next_multiple_of(PAGE)..start.addr() + size;
    // The first thread's stack grows as it is touched. The kernel reports where a read would fault.
    // SAFETY: the call only reads, as a path that it then fails to find.
    let can_read = || unsafe {
        libc::access(whole.start as _, libc::F_OK) == 0 || *libc::__errno_location() != libc::EFAULT
    };
    (size < LARGEST && can_read()).then_some(whole)
}
