//! Finds the stack maps and the global roots of the executable and of its shared libraries.
//!
//! LLVM gives `.llvm_stackmaps` no global symbol, so the sections are looked up in the files. That
//! also works for objects that were compiled by plain `llc`.

use std::{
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

use super::stack_map::StackMaps;
use crate::error::Fatal;

const STACK_MAPS: &[u8] = b".llvm_stackmaps";
const GLOBAL_ROOTS: &[u8] = b"gc_mlir_roots";

/// What the loaded files hold for the collector.
#[derive(Default)]
pub struct Images {
    stack_maps: StackMaps,
    global_roots: Vec<Range<usize>>,
    /// The loader's counts of loads and unloads when the files were read.
    generation: Option<(u64, u64)>,
}

impl Images {
    pub fn stack_maps(&self) -> &StackMaps {
        &self.stack_maps
    }

    /// The address of each global root.
    pub fn global_roots(&self) -> impl Iterator<Item = usize> {
        (self.global_roots.iter()).flat_map(|section| section.clone().step_by(size_of::<usize>()))
    }

    /// Reads the files, unless none has been loaded or unloaded since the last time.
    pub fn refresh(&mut self) -> Result<(), Fatal> {
        let mut generation = None;
        for_each_loaded(&mut |image| generation = Some((image.dlpi_adds, image.dlpi_subs)));
        if generation == self.generation {
            return Ok(());
        }

        *self = Self::default();
        let mut files = Vec::new();
        for_each_loaded(&mut |image| files.extend(Image::new(image)));
        files.iter().try_for_each(|image| self.add(image))?;
        self.generation = generation;
        Ok(())
    }

    fn add(&mut self, image: &Image) -> Result<(), Fatal> {
        let path = || image.path.display().to_string();
        let sections = image
            .sections()
            .map_err(|error| Fatal::UnreadableImage { path: path(), reason: error.to_string() })?;
        for (name, addresses) in sections {
            if name == GLOBAL_ROOTS {
                self.global_roots.push(addresses);
                continue;
            }
            // SAFETY: the loader has mapped the section there, with its relocations applied.
            let bytes = unsafe { slice::from_raw_parts(addresses.start as _, addresses.len()) };
            (self.stack_maps.add_section(bytes))
                .map_err(|source| Fatal::BadStackMap { path: path(), source })?;
        }
        Ok(())
    }
}

struct Image {
    path: PathBuf,
    load_bias: usize,
}

type Sections = Vec<(&'static [u8], Range<usize>)>;

impl Image {
    fn new(info: &libc::dl_phdr_info) -> Option<Self> {
        // SAFETY: the loader gives every image a C string as its name.
        let name = unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes();
        let path = match name {
            b"" => PathBuf::from("/proc/self/exe"),
            // The kernel's own library has no file.
            _ if name.starts_with(b"linux-vdso") => return None,
            _ => PathBuf::from(OsStr::from_bytes(name)),
        };
        let load_bias = info.dlpi_addr as usize;
        Some(Self { path, load_bias })
    }

    /// The sections of interest, with their addresses in memory.
    fn sections(&self) -> Result<Sections, Box<dyn std::error::Error>> {
        let file = &ReadCache::new(File::open(&self.path)?);
        let table = FileHeader64::<LittleEndian>::parse(file)?.sections(LittleEndian, file)?;
        let mut found = Vec::new();
        for section in table.iter() {
            let name = table.section_name(LittleEndian, section)?;
            if let Some(name) = [STACK_MAPS, GLOBAL_ROOTS].into_iter().find(|&n| n == name) {
                let start = self.load_bias + section.sh_addr(LittleEndian) as usize;
                found.push((name, start..start + section.sh_size(LittleEndian) as usize));
            }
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
