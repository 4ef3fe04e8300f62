//! Finds the sections of the executable and of its shared libraries.
//!
//! LLVM gives `.llvm_stackmaps` no global symbol, so the sections are looked up in the files. That
//! also works for objects that were compiled by plain `llc`.

use std::mem;

use super::unit::{Section, Unit};
use crate::{
    support::error::Fatal,
    target::image::{self, Generation, Image},
};

/// The loaded files.
#[derive(Default)]
pub struct Images {
    units: Vec<(Image, Unit)>,
    /// When the files were read.
    generation: Option<Generation>,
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
        Some(image::generation()) != self.generation
    }

    /// Reads the section headers of the files that are new.
    pub fn read(&mut self) -> Result<(), Fatal> {
        let (images, generation) = image::loaded();
        let Self { units: mut known, generation: before } = mem::take(self);
        // Another file may have taken the name and the place of one that was unloaded.
        let is_ambiguous = before.is_some_and(|before| before.1 != generation.1);
        for image in images {
            let old = known.iter().position(|(old, _)| *old == image);
            let unit = match old.map(|position| known.swap_remove(position).1) {
                Some(unit) if !is_ambiguous => unit,
                // A file that has been deleted since is still the one that was read.
                Some(unit) if !image.path.exists() => unit,
                _ => read(&image)?,
            };
            self.units.push((image, unit));
        }
        self.generation = Some(generation);
        Ok(())
    }
}

fn read(image: &Image) -> Result<Unit, Fatal> {
    let path = image.path.canonicalize().unwrap_or(image.path.clone()).display().to_string();
    let unreadable = |reason| Fatal::UnreadableImage { path: path.clone(), reason };
    let sections = image.sections(Section::new).map_err(|error| unreadable(error.to_string()))?;
    // SAFETY: the sections lie in the image, and the unit goes when that is seen to have gone.
    let unit = unsafe { Unit::new(path, sections) };
    unit.check_collector()?;
    unit.check_barriers()?;
    Ok(unit)
}
