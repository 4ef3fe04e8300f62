//! The libraries of each collector, and the check that compiled code was built for the one in use.

use std::{fs, path::Path};

use gc_mlir::{Collector, commands};
use gc_mlir_bundle::{HEADER, Libraries};
use object::{
    LittleEndian,
    elf::FileHeader64,
    read::elf::{FileHeader, SectionHeader},
};

use crate::{
    failure::Failure,
    files::{self, Usage},
};

/// What a program with this collector links with.
pub fn libraries(collector: Collector) -> Result<&'static Libraries, Failure> {
    gc_mlir_bundle::libraries(collector.name()).map_err(|reason| Failure::Usage(reason.to_owned()))
}

/// Writes every library, and their header, below `prefix`, for those who link by themselves.
pub fn write_runtime(prefix: &Path) -> Result<(), Failure> {
    let all = gc_mlir_bundle::ALL
        .iter()
        .flat_map(|it| it.archives.last().copied().into_iter().chain([&it.shared]));
    for (folder, (name, bytes)) in all.map(|library| ("lib", library)).chain([("include", &HEADER)])
    {
        let folder = prefix.join(folder);
        fs::create_dir_all(&folder)
            .map_err(|reason| Failure::Write { path: folder.display().to_string(), reason })?;
        files::write(&folder.join(name), bytes, Usage::Data)?;
    }
    Ok(())
}

/// Refuses an object, an archive or a shared library with code for another collector. A file that
/// is none of these is left to the C compiler.
pub fn check(path: &Path, bytes: &[u8], collector: Collector) -> Result<(), Failure> {
    let mut marks = super::members_of(bytes)
        .into_iter()
        .flat_map(|object| built_for(object).unwrap_or_default());
    match marks.find(|&mark| mark != Some(collector)) {
        None => Ok(()),
        Some(other) => Err(Failure::WrongCollector {
            path: path.display().to_string(),
            built_for: other.map_or("a newer release", Collector::name),
            linked: collector.name(),
        }),
    }
}

fn built_for(object: &[u8]) -> object::Result<Vec<Option<Collector>>> {
    let sections = FileHeader64::<LittleEndian>::parse(object)?.sections(LittleEndian, object)?;
    let (mut marks, mut is_managed) = (Vec::new(), false);
    for section in sections.iter() {
        match sections.section_name(LittleEndian, section)? {
            b".llvm_stackmaps" | b"gc_mlir_maps" => is_managed = true,
            name if name == commands::MARK_SECTION.as_bytes() => {
                marks.extend(commands::marks_in(section.data(LittleEndian, object)?));
            }
            _ => {}
        }
    }
    // Managed code that says nothing has no barriers.
    if is_managed && marks.is_empty() {
        marks.push(Some(Collector::Semispace));
    }
    Ok(marks)
}
