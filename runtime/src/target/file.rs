//! The sections that the headers in an image's file list. Only they tell of code without notes.

use std::{
    ffi::OsStr,
    fs::{self, File},
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
};

use object::{
    LittleEndian, ReadCache,
    elf::FileHeader64,
    read::elf::{FileHeader, SectionHeader},
};

use super::image::{Image, NamedRange};

/// The sections whose names are `wanted`. None if the file that was loaded cannot be read, or has
/// no section headers.
pub fn sections(image: &Image, wanted: impl Fn(&[u8]) -> bool) -> Option<Vec<NamedRange>> {
    let file = &ReadCache::new(of(image)?);
    let table =
        FileHeader64::<LittleEndian>::parse(file).ok()?.sections(LittleEndian, file).ok()?;
    let mut found = Vec::new();
    for header in table.iter() {
        let name = table.section_name(LittleEndian, header).ok()?;
        if wanted(name) {
            let start = image.address(header.sh_addr(LittleEndian));
            let end = start.saturating_add(header.sh_size(LittleEndian) as usize);
            found.push((name.to_vec(), start..end));
        }
    }
    (!table.is_empty()).then_some(found)
}

/// The file that was loaded, if it can be read.
pub fn of(image: &Image) -> Option<File> {
    let name = if image.name().is_empty() { b"/proc/thread-self/exe" } else { image.name() };
    open(image, OsStr::from_bytes(name).as_ref()).or_else(|| open(image, &mapped_path(image)?))
}

/// The file at `path`, if that is what was loaded. The name may have come to stand for anything.
fn open(image: &Image, path: &Path) -> Option<File> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let is_in_file = |(offset, loaded): (u64, &[u8])| {
        let mut stored = vec![0; loaded.len()];
        file.read_exact_at(&mut stored, offset).is_ok() && stored == loaded
    };
    (image.landmarks().next().is_some() && image.landmarks().all(is_in_file)).then_some(file)
}

/// What the kernel calls the file now.
fn mapped_path(image: &Image) -> Option<PathBuf> {
    let (mappings, start) = (fs::read("/proc/thread-self/maps").ok()?, image.span().start);
    // A line starts with the two ends of a mapping. Its path is last, and has the first slash.
    mappings.split(|&byte| byte == b'\n').find_map(|line| {
        let (head, path) = line.split_at(line.iter().position(|&byte| byte == b'/')?);
        let mut ends = str::from_utf8(head).ok()?.split(['-', ' ']);
        let mut next = || usize::from_str_radix(ends.next()?, 16).ok();
        (next()?..next()?).contains(&start).then(|| OsStr::from_bytes(path).into())
    })
}
