//! The functions of the C library that may wait for another thread, or for ever.

use gc_mlir_dialects::ir::{Attribute, Op, Type};

use super::{attr, body_of, directives};

/// Each with its parameters: `i` for an `int`, `w` for any integer or pointer, and `.` for any
/// further ones. None of them calls back, and none waits only because its output is slow to print.
#[rustfmt::skip]
const BLOCKING: &[(&str, &[&str])] = &[
    ("", &["getchar", "getchar_unlocked", "getwchar", "pause"]),
    ("i", &["fdatasync", "fsync", "sleep", "tcdrain", "usleep"]),
    ("w", &[
        "fgetc", "fgetc_unlocked", "fgetwc", "flockfile", "getc", "getc_unlocked", "gethostbyname",
        "getwc", "mtx_lock", "pclose", "pthread_barrier_wait", "pthread_mutex_lock",
        "pthread_rwlock_rdlock", "pthread_rwlock_wrlock", "pthread_spin_lock", "sem_wait",
        "sigsuspend", "system", "wait",
    ]),
    ("ww", &[
        "cnd_wait", "eventfd_read", "flock", "mtx_timedlock", "nanosleep", "pthread_cond_wait",
        "pthread_join", "pthread_mutex_timedlock", "pthread_rwlock_timedrdlock",
        "pthread_rwlock_timedwrlock", "sem_timedwait", "sigwait", "sigwaitinfo", "thrd_join",
        "thrd_sleep",
    ]),
    ("iww", &[
        "accept", "connect", "lockf", "read", "readv", "recvmsg", "semop", "sendmsg", "waitpid",
        "write", "writev",
    ]),
    ("www", &[
        "aio_suspend", "cnd_timedwait", "fgets", "fgets_unlocked", "fgetws", "getline",
        "pthread_cond_timedwait", "pthread_mutex_clocklock", "pthread_rwlock_clockrdlock",
        "pthread_rwlock_clockwrlock", "pthread_timedjoin_np", "sem_clockwait", "sigtimedwait",
        "wait3",
    ]),
    ("wwi", &["poll"]),
    ("iwww", &[
        "__read_chk", "accept4", "clock_nanosleep", "epoll_wait", "mq_receive", "mq_send", "msgsnd",
        "pread", "pread64", "recv", "semtimedop", "send", "sendfile", "sendmmsg", "wait4", "waitid",
    ]),
    ("wwww", &[
        "__fgets_chk", "fread", "fread_unlocked", "getaddrinfo", "getdelim", "ppoll",
        "pthread_clockjoin_np", "pthread_cond_clockwait",
    ]),
    ("iwwww", &[
        "__recv_chk", "epoll_pwait", "epoll_pwait2", "mq_timedreceive", "mq_timedsend", "msgrcv",
        "recvmmsg", "select",
    ]),
    ("wwwww", &["__fread_chk"]),
    ("iwwwww", &["pselect", "recvfrom", "sendto", "splice"]),
    ("w.", &[
        "__isoc23_fscanf", "__isoc23_scanf", "__isoc99_fscanf", "__isoc99_scanf", "fscanf", "scanf",
        "vfscanf", "vscanf",
    ]),
    // These wait for a lock, or for the other end of a named pipe.
    ("ii.", &["fcntl", "fcntl64"]),
    ("wi.", &["open", "open64"]),
    ("iwi.", &["openat", "openat64"]),
];

/// Whether `function` declares one. A function that only shares a name has other parameters, or
/// is known to be the program's own.
pub fn is_known_to_block(function: Op) -> bool {
    let name = function.attribute(attr::SYM_NAME).and_then(Attribute::as_str).unwrap_or_default();
    let Some((shape, _)) = BLOCKING.iter().find(|(_, names)| names.contains(&name)) else {
        return false;
    };
    let (parameters, results) = function.signature().unwrap_or_default();
    let is_word =
        |ty: &Type| ty.is_gc_operand() || ty.address_space().or(ty.integer_width()).is_some();
    let fits = |(letter, ty): (char, &Type)| match letter {
        'i' => ty.integer_width() == Some(32),
        _ => is_word(ty),
    };
    let fixed = shape.trim_end_matches('.');
    (parameters.len() == fixed.len() || (fixed != *shape && parameters.len() > fixed.len()))
        && fixed.chars().zip(&parameters).all(fits)
        && results.iter().all(|ty| is_word(ty) && !ty.is_gc_operand())
        && body_of(function).is_none()
        && !directives::has(function, directives::OWN_FUNCTION)
}
