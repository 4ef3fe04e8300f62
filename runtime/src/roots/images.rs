//! Finds the sections of the executable and of its shared libraries.
//!
//! LLVM gives `.llvm_stackmaps` no global symbol, so the sections are looked up in the files. That
//! also works for objects that were compiled by plain `llc`.

use std::{
    ffi::{CStr, OsStr, c_int, c_void},
    fs::File,
    mem,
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

use super::unit::{Section, Unit};
use crate::error::Fatal;

/// The loaded files.
#[derive(Default)]
pub struct Images {
    units: Vec<(Image, Unit)>,
    /// The loader's counts of loads and unloads when the files were read.
    generation: Option<(u64, u64)>,
}

impl Images {
    pub fn units(&mut self) -> impl Iterator<Item = &mut Unit> {
        self.units.iter_mut().map(|(_, unit)| unit)
    }

    /// The file that a return address lies in.
    pub fn unit_at(&mut self, return_address: usize) -> Option<&mut Unit> {
        let mut units = self.units.iter_mut();
        units.find(|(image, _)| image.span.contains(&(return_address - 1))).map(|(_, unit)| unit)
    }

    /// Whether a file has been loaded or unloaded since [`Self::read`].
    pub fn have_changed(&self) -> bool {
        let mut generation = None;
        for_each_loaded(&mut |info| generation = Some((info.dlpi_adds, info.dlpi_subs)));
        generation != self.generation
    }

    /// Reads the section headers of the files that are new.
    pub fn read(&mut self) -> Result<(), Fatal> {
        let (mut images, mut generation) = (Vec::new(), (0, 0));
        for_each_loaded(&mut |info| {
            generation = (info.dlpi_adds, info.dlpi_subs);
            images.extend(Image::new(info));
        });
        let Self { units: mut known, generation: before } = mem::take(self);
        // Another file may have taken the name and the place of one that was unloaded.
        let is_ambiguous = before.is_some_and(|before| before.1 != generation.1);
        for image in images {
            let old = known.iter().position(|(old, _)| *old == image);
            let unit = match old.map(|position| known.swap_remove(position).1) {
                Some(unit) if !is_ambiguous => unit,
                // A file that has been deleted since is still the one that was read.
                Some(unit) if !image.path.exists() => unit,
                _ => image.read()?,
            };
            self.units.push((image, unit));
        }
        self.generation = Some(generation);
        Ok(())
    }
}

#[derive(PartialEq)]
struct Image {
    path: PathBuf,
    load_bias: usize,
    /// From the start of its first segment to the end of its last.
    span: Range<usize>,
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

    fn read(&self) -> Result<Unit, Fatal> {
        let path = self.path.canonicalize().unwrap_or(self.path.clone()).display().to_string();
        let unreadable = |reason| Fatal::UnreadableImage { path: path.clone(), reason };
        let sections = self.sections().map_err(|error| unreadable(error.to_string()))?;
        // SAFETY: the sections lie in the image, and the unit goes when that is seen to have gone.
        let unit = unsafe { Unit::new(path, sections) };
        unit.check_collector()?;
        unit.check_barriers()?;
        Ok(unit)
    }

    fn sections(&self) -> Result<Vec<Section>, Box<dyn std::error::Error>> {
        let file = &ReadCache::new(File::open(&self.path)?);
        let table = FileHeader64::<LittleEndian>::parse(file)?.sections(LittleEndian, file)?;
        let mut found = Vec::new();
        for header in table.iter() {
            let start = self.load_bias.wrapping_add(header.sh_addr(LittleEndian) as usize);
            let end = start.saturating_add(header.sh_size(LittleEndian) as usize);
            let section = Section::new(table.section_name(LittleEndian, header)?, start..end);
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
