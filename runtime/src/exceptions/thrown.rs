//! Throws and catches objects.
//!
//! While only our own personality lies between the throw and its handler, the runtime goes from pad to
//! pad itself. Otherwise the system's unwinder does, which can also take over at any cleanup.
//! Cleanups may collect, so an exception holds its object by a handle.

use std::ffi::c_int;

use gc_mlir_heap::contract::Strength;

use crate::{
    roots::handles::Handle,
    stack::landing::{self, Landing},
    support::{caller::keeping_errno, error::Fatal},
    target::{anchor::Anchor, mutator::Mutator, stubs::call_in_turn},
    threads::while_attached,
};

/// Tells our exceptions from those of other languages.
const CLASS: u64 = u64::from_be_bytes(*b"GCMLOBJ1");

/// `_Unwind_Exception`.
#[repr(C, align(16))]
pub struct Header {
    class: u64,
    destroy: unsafe extern "C" fn(c_int, *mut Header),
    /// The system unwinder's. Both are null until it has searched, and the first stays null unless
    /// the unwinding is forced.
    private: [usize; 2],
}

#[repr(C)]
struct Exception {
    header: Header,
    object: Handle,
    /// What ends the program if nothing catches it.
    reason: Fatal,
}

unsafe extern "C" {
    fn _Unwind_RaiseException(exception: *mut Header) -> c_int;
    fn _Unwind_Resume(exception: *mut Header) -> !;
    fn _Unwind_DeleteException(exception: *mut Header);
}

/// Throws `object` out of the call that `anchor` is stopped in. The thread must be running.
///
/// # Safety
///
/// The anchor must be that of a caller. Nothing in the frames inside it is dropped.
pub unsafe fn throw(object: usize, reason: Fatal, anchor: &Anchor) -> ! {
    let header = Header { class: CLASS, destroy, private: [0; 2] };
    let wrap =
        || Box::new(Exception { header, object: Handle::new(object, Strength::Strong), reason });
    // SAFETY: the caller vouches for the anchor, and the exception is new.
    unsafe { raise(Box::into_raw(keeping_errno(wrap)).cast(), anchor, true) }
}

/// Goes on after a cleanup.
///
/// # Safety
///
/// As for [`throw`], and `exception` must be what the pad was given.
pub unsafe fn resume(exception: *mut Header, anchor: &Anchor) -> ! {
    #[unsafe(naked)]
    extern "C" fn by_system() {
        call_in_turn!(_Unwind_Resume, give_up)
    }
    // SAFETY: every language's exception starts with the header, and the class says whose it is.
    unsafe {
        if (*exception).class == CLASS && (*exception).private == [0; 2] {
            raise(exception, anchor, false);
        }
        anchor.call_instead(by_system, exception.addr())
    }
}

/// # Safety
///
/// As for [`throw`], and the exception must be ours.
unsafe fn raise(exception: *mut Header, anchor: &Anchor, is_new: bool) -> ! {
    #[unsafe(naked)]
    extern "C" fn by_system() {
        call_in_turn!(_Unwind_RaiseException, give_up)
    }
    // SAFETY: the pad's frame is live, and expects the two words. The system's unwinder must not
    // meet a frame of Rust's, which would abort.
    unsafe {
        let Some(Landing { anchor: pad, selector }) =
            keeping_errno(|| landing::find(anchor, is_new))
        else {
            anchor.call_instead(by_system, exception.addr())
        };
        Mutator::current().exception.set([exception.addr(), selector]);
        pad.resume([exception.addr(), selector])
    }
}

extern "C" fn give_up(exception: &Exception) -> ! {
    exception.reason.exit()
}

/// Frees an exception of ours, and returns its object.
///
/// # Safety
///
/// It must be one that [`throw`] made, and not be used again.
unsafe fn unwrap(exception: *mut Header) -> usize {
    // SAFETY: the header starts a boxed `Exception`, which alone has the handle.
    unsafe { Box::from_raw(exception.cast::<Exception>()).object.release() }
}

/// Called when another language has caught the exception, perhaps inside a native call.
unsafe extern "C" fn destroy(_reason: c_int, exception: *mut Header) {
    // SAFETY: the unwinder passes the exception that this was stored in, once.
    while_attached(|_| unsafe { unwrap(exception) });
}

/// Ends an exception, and returns its object. That of another language has none.
///
/// # Safety
///
/// `exception` must be what a landing pad was given, and not be used again.
#[inline(always)]
pub unsafe fn catch(exception: *mut Header) -> usize {
    // SAFETY: every language's exception starts with the header, and the class says whose it is.
    unsafe {
        if (*exception).class == CLASS {
            return keeping_errno(|| unwrap(exception));
        }
        // A cancelled thread gets here from a pad that cleans up too. It must go on ending.
        if (*exception).private[0] != 0 {
            _Unwind_Resume(exception);
        }
        _Unwind_DeleteException(exception);
    }
    0
}
