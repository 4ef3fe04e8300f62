//! The ELF files that are loaded.

use std::{
    error::Error,
    ffi::{CStr, OsStr, c_int, c_void},
    fs::File,
    ops::Range,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
    slice,
};

use object::{
    LittleEndian, ReadCache,
    elf::FileHeader64,
    read::elf::{FileHeader, SectionHeader},
};

/// The loader's counts of loads and of unloads.
pub type Generation = (u64, u64);

pub fn generation() -> Generation {
    let mut generation = (0, 0);
    for_each_loaded(&mut |info| generation = (info.dlpi_adds, info.dlpi_subs));
    generation
}

/// The files that are loaded now.
pub fn loaded() -> (Vec<Image>, Generation) {
    let (mut images, mut generation) = (Vec::new(), (0, 0));
    for_each_loaded(&mut |info| {
        generation = (info.dlpi_adds, info.dlpi_subs);
        images.extend(Image::new(info));
    });
    (images, generation)
}

/// The executable, or a shared library.
#[derive(PartialEq)]
pub struct Image {
    pub path: PathBuf,
    load_bias: usize,
    /// From the start of its first segment to the end of its last.
    pub span: Range<usize>,
}

impl Image {
    fn new(info: &libc::dl_phdr_info) -> Option<Self> {
        // SAFETY: the loader gives every image a C string as its name.
        let name = unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes();
        let path = match name {
            b"" => PathBuf::from("/proc/thread-self/exe"),
            // The kernel's own library has no file.
            _ if name.starts_with(b"linux-vdso") => return None,
            _ => PathBuf::from(OsStr::from_bytes(name)),
        };
        // SAFETY: the loader gives every image that many program headers.
        let headers = unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        let mut segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        let (first, last) = (segments.clone().next()?, segments.next_back()?);
        let address = |offset: u64| info.dlpi_addr.wrapping_add(offset) as usize;
        let span = address(first.p_vaddr)..address(last.p_vaddr + last.p_memsz);
        Some(Self { path, load_bias: address(0), span })
    }

    /// What `choose` makes of the name and the addresses of each section.
    pub fn sections<T>(
        &self,
        choose: impl Fn(&[u8], Range<usize>) -> Option<T>,
    ) -> Result<Vec<T>, Box<dyn Error>> {
        let file = &ReadCache::new(File::open(&self.path)?);
        let table = FileHeader64::<LittleEndian>::parse(file)?.sections(LittleEndian, file)?;
        let mut found = Vec::new();
        for header in table.iter() {
            let start = self.load_bias.wrapping_add(header.sh_addr(LittleEndian) as usize);
            let end = start.saturating_add(header.sh_size(LittleEndian) as usize);
            let section = choose(table.section_name(LittleEndian, header)?, start..end);
            if section.is_some() && (start < self.span.start || end > self.span.end) {
                return Err("a section lies outside what was loaded".into());
            }
            found.extend(section);
        }
        Ok(found)
    }
}

fn for_each_loaded(mut visit: &mut dyn FnMut(&libc::dl_phdr_info)) {
    unsafe extern "C" fn step(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, with the closure from below.
        unsafe { (*visit.cast::<&mut dyn FnMut(&libc::dl_phdr_info)>())(&*info) };
        0
    }
    // SAFETY: `step` gets the data that it expects, and only during this call.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}
