//! The libraries of each collector, and the check that compiled code was built for the one in use.

use std::{fs, path::Path};

use gc_mlir::{Collector, commands};
use object::{
    LittleEndian,
    elf::FileHeader64,
    read::elf::{FileHeader, SectionHeader},
};

use crate::{
    failure::Failure,
    files::{self, Usage},
};

/// A static library, with its file name.
pub type Library = (&'static str, &'static [u8]);

pub const HEADER: (&str, &[u8]) =
    ("gc_mlir.h", include_bytes!("../../../runtime/include/gc_mlir.h"));
macro_rules! built {
    ($name:literal) => {
        ($name, include_bytes!(concat!(env!("OUT_DIR"), "/", $name)))
    };
}

static RUNTIME: Library = built!("libgc_mlir_runtime.a");
/// Each is named after the symbol that [`Collector::library`] gives.
#[cfg(feature = "mmtk")]
static COLLECTORS: &[Library] =
    &[built!("libgc_mlir_mmtk.a"), built!("libgc_mlir_mmtk_concurrent.a")];
#[cfg(not(feature = "mmtk"))]
static COLLECTORS: &[Library] = &[];

/// What a program with this collector links with.
pub fn libraries(collector: Collector) -> Result<Vec<Library>, Failure> {
    let Some(symbol) = collector.library() else { return Ok(vec![RUNTIME]) };
    let own = COLLECTORS.iter().find(|library| library.0 == format!("lib{symbol}.a"));
    own.map(|&own| vec![RUNTIME, own]).ok_or(Failure::Usage(
        "this gc-mlir was built without MMTk: build it with `make build`, or with the Cargo \
         feature `mmtk`"
            .to_owned(),
    ))
}

/// Writes every library, and their header, below `prefix`, for those who link by themselves.
pub fn write_runtime(prefix: &Path) -> Result<(), Failure> {
    let libraries = [&RUNTIME].into_iter().chain(COLLECTORS).map(|&library| ("lib", library));
    for (folder, (name, bytes)) in libraries.chain([("include", HEADER)]) {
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
