//! The address space of the heap, and the pages that go back to the system.

use std::{
    ffi::{c_int, c_void},
    ops::Range,
    sync::{
        LazyLock, Mutex, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use gc_mlir_heap::contract::Buffer;
use mmtk::{
    MMTKBuilder, memory_manager,
    plan::IMMIX_CONSTRAINTS,
    util::{
        Address, ObjectReference,
        constants::BYTES_IN_PAGE,
        heap::vm_layout::{BYTES_IN_CHUNK, VMLayout},
    },
};

use crate::{
    lock,
    objects::{LOG_BITS, MARK_BITS},
    options,
};

/// Each of MMTk's spaces has at least this many times the limit in addresses.
pub const SLACK: usize = 8;
const LARGEST_HEAP: usize = (1 << 41) / SLACK;
/// Immix, the immortal objects, the large ones, and those that never move.
const SPACES: usize = 4;
/// The unit in which Immix hands out memory.
pub const BLOCK: usize = 32 << 10;
/// Larger objects get pages of their own. No buffer is larger, so compiled code need not ask.
pub const LARGEST_SMALL: usize = IMMIX_CONSTRAINTS.max_non_los_default_alloc_bytes;
/// How many bytes of the heap one byte of a table of bits stands for.
const BYTES_PER_BYTE: usize = 64;
/// A large object of this size gives its pages back as soon as it is found dead.
const HUGE: usize = 4 << 20;
/// What MMTk allocates as it starts.
const OVERHEAD: usize = 3 << 20;
/// Under a smaller limit, the unused parts of huge pages would be too much of it.
const ROOMY: usize = 256 << 20;
/// Linux maps nothing here by itself until the program has used terabytes.
const TABLES_WITHOUT_RESERVATION: usize = 0x3c00_0000_0000;

/// The start of the first space, which is also the distance between two.
static SPACE: AtomicUsize = AtomicUsize::new(0);
/// Where the small objects start. MMTk's own lists lie below.
static FIRST_CHUNK: OnceLock<usize> = OnceLock::new();
static SMALL: LazyLock<Mutex<Pages>> = LazyLock::new(Mutex::default);
static LARGE: LazyLock<Mutex<Large>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Large {
    objects: Vec<(ObjectReference, usize)>,
    touched: Range<usize>,
    bytes: usize,
    pages: Pages,
}

/// Which pages of one space are in memory. MMTk may take new ones while it has free ones that are.
#[derive(Default)]
struct Pages {
    are_resident: Vec<bool>,
    count: usize,
}

impl Pages {
    fn set(&mut self, start: usize, size: usize, is_resident: bool) {
        let first = start % SPACE.load(Relaxed) / BYTES_IN_PAGE;
        let pages = first..first + size / BYTES_IN_PAGE;
        self.are_resident.resize(self.are_resident.len().max(pages.end), false);
        for page in &mut self.are_resident[pages] {
            self.count = self.count + usize::from(is_resident) - usize::from(*page);
            *page = is_resident;
        }
    }
}

/// Whether `ulimit -v` is set. It counts addresses that are only reserved, and MMTk reserves terabytes.
static IS_CRAMPED: LazyLock<bool> = LazyLock::new(|| {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
});

/// What is left of a limit for objects, beside the two tables of bits and MMTk itself.
pub fn for_objects(limit: usize) -> usize {
    (limit - 2 * (limit / BYTES_PER_BYTE) - OVERHEAD.min(limit / 16)).min(LARGEST_HEAP)
}

pub fn address(number: usize) -> Address {
    Address::ZERO + number
}

/// Puts the heap as low as its limit allows. Without a limit on the stack, Linux maps files where
/// MMTk would put it.
pub fn lay_out(builder: &mut MMTKBuilder) {
    let space = (options().heap_limit * SLACK).next_power_of_two().max(1 << 38);
    SPACE.store(space, Relaxed);
    builder.set_vm_layout(VMLayout {
        heap_start: address(space),
        heap_end: address(space * 17),
        log_space_extent: space.ilog2() as usize,
        ..VMLayout::default()
    });
    if *IS_CRAMPED {
        builder.options.side_metadata_base_address.set(address(TABLES_WITHOUT_RESERVATION));
    }
}

/// The addresses that objects may have. The first space is that of the small ones.
#[inline]
pub fn heap() -> Range<usize> {
    let space = SPACE.load(Relaxed);
    space..space * (SPACES + 1)
}

pub extern "C" fn extent() -> Buffer {
    Buffer { cursor: heap().start, limit: heap().end }
}

/// The build has MMTk call this in place of `mmap`.
///
/// # Safety
///
/// As for `mmap`.
#[unsafe(no_mangle)]
unsafe extern "C" fn gc_mlir_mmtk_map(
    start: *mut c_void,
    size: usize,
    protection: c_int,
    mut flags: c_int,
    file: c_int,
    offset: i64,
) -> *mut c_void {
    if *IS_CRAMPED && !start.is_null() {
        if protection == libc::PROT_NONE {
            return start;
        }
        // Nothing has been reserved, so what is there is somebody else's.
        flags = flags & !libc::MAP_FIXED | libc::MAP_FIXED_NOREPLACE;
    }
    // SAFETY: the caller vouches for the mapping, and the rest is only advice about it.
    unsafe {
        let mapped = libc::mmap64(start, size, protection, flags, file, offset);
        // MMTk's own option also blows up its sparse tables, and panics if the advice is refused.
        let has_room = options().heap_limit >= ROOMY && !options().stress;
        if heap().contains(&mapped.addr()) && size >= BYTES_IN_CHUNK && has_room {
            libc::madvise(mapped, size, libc::MADV_HUGEPAGE);
        }
        mapped
    }
}

/// Takes note of a block that is being filled. The first lies in the first chunk.
#[cold]
pub fn add_block(start: usize) {
    lock(&SMALL).set(start, BLOCK, true);
    FIRST_CHUNK.get_or_init(|| start / BYTES_IN_CHUNK * BYTES_IN_CHUNK);
}

pub fn add_large(object: ObjectReference, size: usize) {
    let Large { objects, touched, bytes, pages } = &mut *lock(&LARGE);
    let size = size.next_multiple_of(BYTES_IN_PAGE);
    let start = object.to_raw_address().as_usize();
    pages.set(start, size, true);
    let lowest = if touched.end == 0 { start } else { touched.start.min(start) };
    *touched = lowest..touched.end.max(start + size);
    *bytes += size;
    objects.push((object, size));
}

/// The bytes in large objects that have not been found dead.
pub fn large_bytes() -> usize {
    lock(&LARGE).bytes
}

/// The memory that small and large objects have touched, and that has not gone back to the system.
pub fn resident() -> [usize; 2] {
    let small = lock(&SMALL).count;
    [small, lock(&LARGE).pages.count].map(|pages| pages * BYTES_IN_PAGE)
}

/// Forgets the large objects that have died. Nothing may look at them any more.
pub fn sweep_large(survives: impl Fn(ObjectReference) -> bool) {
    let Large { objects, bytes, pages, .. } = &mut *lock(&LARGE);
    for (object, size) in objects.extract_if(.., |it| !survives(it.0)) {
        *bytes -= size;
        if size >= HUGE {
            let start = object.to_raw_address().as_usize();
            release(start..start + size);
            pages.set(start, size, false);
        }
    }
}

/// Gives back every page that holds no object. A collection must just have ended.
pub fn give_back() {
    let Large { objects, touched, pages, .. } = &mut *lock(&LARGE);
    *pages = Pages::default();
    objects.sort_unstable();
    let mut free = touched.start;
    for (object, size) in objects {
        let start = object.to_raw_address().as_usize();
        release(free..start);
        pages.set(start, *size, true);
        free = start + *size;
    }
    release(free..touched.end);

    let Some(&first) = FIRST_CHUNK.get() else { return };
    let mut chunks = (first..).step_by(BYTES_IN_CHUNK);
    let end = chunks.find(|&chunk| !memory_manager::is_mapped_address(address(chunk)));
    let end = end.expect("the space ends");
    let (mut free, mut small) = (first, lock(&SMALL));
    for block in (first..end).step_by(BLOCK).filter(|&block| has_marks(block)).chain([end]) {
        release(free..block);
        small.set(free, block - free, false);
        for table in [MARK_BITS, LOG_BITS].map(|bits| bits.get_starting_address().as_usize()) {
            release(table + free / BYTES_PER_BYTE..table + block / BYTES_PER_BYTE);
        }
        free = block + BLOCK;
    }
}

fn has_marks(block: usize) -> bool {
    let bits = MARK_BITS.get_starting_address() + block / BYTES_PER_BYTE;
    // SAFETY: MMTk has mapped the table with the block, and its workers are idle.
    unsafe { *bits.to_ptr::<[u8; BLOCK / BYTES_PER_BYTE]>() != [0; _] }
}

fn release(addresses: Range<usize>) {
    let start = addresses.start.next_multiple_of(BYTES_IN_PAGE);
    let size = (addresses.end / BYTES_IN_PAGE * BYTES_IN_PAGE).saturating_sub(start);
    if size > 0 {
        // SAFETY: the callers name pages of the heap in which nothing lives, or their bits, which
        // may as well be zero.
        unsafe { libc::madvise(start as *mut c_void, size, libc::MADV_DONTNEED) };
    }
}
