//! The check that the files of one program give each layout one shape.

use std::{collections::HashMap, path::Path};

use gc_mlir::commands;
use object::{Object, ObjectSymbol, read::elf::ElfFile64};

use super::members_of;
use crate::failure::Failure;

/// The shape of each layout so far, with the file that it was first seen in.
#[derive(Default)]
pub struct Layouts(HashMap<String, (String, String)>);

impl Layouts {
    /// Adds those of an object, an archive or a shared library.
    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<(), Failure> {
        let files = members_of(bytes).into_iter();
        for file in files.filter_map(|it| ElfFile64::<object::LittleEndian>::parse(it).ok()) {
            let shared = file.symbols().chain(file.dynamic_symbols()).filter(|it| it.is_global());
            for (name, shape) in shared.filter_map(|it| commands::layout_in(it.name().ok()?)) {
                let own = (shape.to_owned(), path.display().to_string());
                let first = self.0.entry(name.to_owned()).or_insert_with(|| own.clone());
                if first.0 != shape {
                    let shapes = Box::new([first.clone(), own]);
                    return Err(Failure::TwoShapes { name: name.to_owned(), shapes });
                }
            }
        }
        Ok(())
    }
}
