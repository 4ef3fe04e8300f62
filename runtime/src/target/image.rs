//! The executable and its shared libraries, as the loader has mapped them.

use std::{
    ffi::{CStr, c_int, c_void},
    ops::Range,
    slice,
};

use libc::{Elf64_Phdr, PF_R, PT_LOAD, PT_NOTE, dl_phdr_info};

/// The loader's counts of loads and of unloads.
pub type Generation = (u64, u64);

/// A section's name, and its addresses.
pub type NamedRange = (Vec<u8>, Range<usize>);

/// A loaded file. Nothing can unload it while this exists.
pub struct Image<'a>(&'a dl_phdr_info);

/// Tells an image from another that has taken its place.
#[derive(PartialEq)]
pub struct Identity {
    name: Vec<u8>,
    /// From the start of its first segment to the end of its last.
    pub span: Range<usize>,
    landmarks: Vec<u8>,
}

pub fn generation() -> Generation {
    unsafe extern "C" fn first(
        info: *mut dl_phdr_info,
        _: usize,
        generation: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, with the pair from below.
        unsafe { *generation.cast::<Generation>() = ((*info).dlpi_adds, (*info).dlpi_subs) };
        1
    }
    let mut generation = Generation::default();
    // SAFETY: `first` gets the pair that it expects.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut generation).cast()) };
    generation
}

/// Visits the executable, and then each library.
pub fn for_each(visit: &mut dyn FnMut(&Image)) -> Generation {
    type State<'a> = (&'a mut dyn FnMut(&Image), Generation);
    unsafe extern "C" fn step(info: *mut dl_phdr_info, _: usize, state: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid record, with the state from below.
        let (info, (visit, generation)) = unsafe { (&*info, &mut *state.cast::<State>()) };
        *generation = (info.dlpi_adds, info.dlpi_subs);
        // The kernel's own library has no file, and calls nothing.
        if !Image(info).name().starts_with(b"linux-vdso") {
            visit(&Image(info));
        }
        0
    }
    let mut state: State = (visit, (0, 0));
    // SAFETY: `step` gets the data that it expects, and only during this call.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut state).cast()) };
    state.1
}

impl Image<'_> {
    /// The path by which it was opened. That of the executable is empty.
    pub fn name(&self) -> &[u8] {
        // SAFETY: the loader gives every image a C string as its name.
        unsafe { CStr::from_ptr(self.0.dlpi_name) }.to_bytes()
    }

    /// What a message calls it.
    pub fn title(&self) -> String {
        // SAFETY: it has no precondition, and gives null or a C string that lasts.
        let started = unsafe {
            (libc::getauxval(libc::AT_EXECFN) as *const i8).as_ref().map(|it| CStr::from_ptr(it))
        };
        let started = started.map_or(&b"the program"[..], CStr::to_bytes);
        String::from_utf8_lossy(if self.name().is_empty() { started } else { self.name() }).into()
    }

    pub fn identity(&self) -> Identity {
        let landmarks = self.landmarks().flat_map(|(_, bytes)| bytes).copied().collect();
        Identity { name: self.name().to_vec(), span: self.span(), landmarks }
    }

    /// From the start of its first segment to the end of its last.
    pub fn span(&self) -> Range<usize> {
        let segments = self.headers(PT_LOAD).map(|header| self.addresses(header));
        segments.reduce(|first, last| first.start..last.end).unwrap_or_default()
    }

    /// Where an address of the file has been loaded.
    pub fn address(&self, in_file: u64) -> usize {
        self.0.dlpi_addr.wrapping_add(in_file) as usize
    }

    fn addresses(&self, header: &Elf64_Phdr) -> Range<usize> {
        self.address(header.p_vaddr)..self.address(header.p_vaddr + header.p_memsz)
    }

    /// The program headers of one type.
    pub fn headers(&self, ty: u32) -> impl Iterator<Item = &Elf64_Phdr> {
        // SAFETY: the loader gives every image that many program headers.
        let all = unsafe { slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        all.iter().filter(move |header| header.p_type == ty)
    }

    /// Whether `addresses` lie in one segment.
    pub fn holds(&self, addresses: &Range<usize>) -> bool {
        let mut segments = self.headers(PT_LOAD).map(|header| self.addresses(header));
        segments.any(|it| it.start <= addresses.start && addresses.end <= it.end)
    }

    /// The bytes from `address` to the end of what the file gave its segment. There are none if
    /// that cannot be read.
    pub fn bytes_from(&self, address: usize) -> &[u8] {
        let readable = self.headers(PT_LOAD).filter(|header| header.p_flags & PF_R != 0);
        let mut segments =
            readable.map(|it| self.address(it.p_vaddr)..self.address(it.p_vaddr + it.p_filesz));
        segments.find(|segment| segment.contains(&address)).map_or(&[], |segment| {
            // SAFETY: the loader has mapped the segment, and keeps it while `self` exists.
            unsafe { slice::from_raw_parts(address as *const u8, segment.end - address) }
        })
    }

    /// What has been loaded of a segment.
    pub fn contents(&self, header: &Elf64_Phdr) -> &[u8] {
        let rest = self.bytes_from(self.address(header.p_vaddr));
        rest.get(..header.p_filesz as usize).unwrap_or_default()
    }

    /// What has been loaded of each segment.
    pub fn segments(&self) -> impl Iterator<Item = &[u8]> {
        self.headers(PT_LOAD).map(|header| self.contents(header))
    }

    /// Bytes that are as in the file, with their offsets there, and that differ between builds: the
    /// file's header, the program headers, and the notes, which have the build id.
    pub fn landmarks(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let size = size_of::<libc::Elf64_Ehdr>()
            + size_of::<Elf64_Phdr>() * usize::from(self.0.dlpi_phnum);
        let first = self.headers(PT_LOAD).find(|header| header.p_offset == 0);
        let head =
            first.and_then(|header| self.contents(header).get(..size)).map(|bytes| (0, bytes));
        head.into_iter().chain(self.headers(PT_NOTE).map(|it| (it.p_offset, self.contents(it))))
    }
}
