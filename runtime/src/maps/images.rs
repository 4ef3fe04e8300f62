//! Follows which files are loaded, and has the sections of each.

use std::{mem, ops::Range};

use super::{copies, locate, run::Run, unit::Unit};
use crate::{
    support::error::Fatal,
    target::image::{self, Generation, Identity, Image},
};

/// The executable and its shared libraries.
#[derive(Default)]
pub struct Images {
    units: Vec<(Identity, Unit)>,
    copied_roots: Vec<Range<usize>>,
    /// When they were last read without an error.
    generation: Option<Generation>,
}

impl Images {
    pub fn units(&mut self) -> impl Iterator<Item = &mut Unit> {
        self.units.iter_mut().map(|(_, unit)| unit)
    }

    /// The file that an address lies in.
    pub fn unit_at(&mut self, address: usize) -> Option<&mut Unit> {
        let mut units = self.units.iter_mut();
        units.find(|(image, _)| image.span.contains(&address)).map(|(_, unit)| unit)
    }

    /// The arrays of global roots.
    pub fn global_roots(&self) -> impl Iterator<Item = Range<usize>> {
        let own = self.units.iter().flat_map(|(_, unit)| unit.global_roots());
        own.chain(self.copied_roots.iter().cloned())
    }

    /// The references in other variables.
    pub fn root_runs(&self) -> impl Iterator<Item = Run> {
        self.units.iter().flat_map(|(_, unit)| unit.root_runs())
    }

    /// Whether a file has been loaded or unloaded since [`Self::read`].
    pub fn have_changed(&self) -> bool {
        Some(image::generation()) != self.generation
    }

    /// Finds the sections of the files that are new, and forgets those that have gone.
    pub fn read(&mut self) -> Result<(), Fatal> {
        let Self { units: mut known, generation: before, .. } = mem::take(self);
        let mut refusal = None;
        let generation = image::for_each(&mut |image| {
            let identity = image.identity();
            let old = known.iter().position(|(old, _)| *old == identity);
            match old.map_or_else(|| unit_of(image), |at| Ok(known.swap_remove(at).1)) {
                Ok(unit) => self.units.push((identity, unit)),
                Err(fatal) => _ = refusal.get_or_insert(fatal),
            }
        });
        // A library that has been loaded again may have bound its maps to other functions.
        if before.is_none_or(|before| before.1 != generation.1) {
            self.units().for_each(Unit::forget_stack_maps);
        }
        refusal.map_or(Ok(()), Err)?;
        self.copied_roots = copies::find(&Vec::from_iter(self.global_roots()));
        self.generation = Some(generation);
        Ok(())
    }
}

fn unit_of(image: &Image) -> Result<Unit, Fatal> {
    // SAFETY: the sections lie in the image, and the unit goes when that is seen to have gone.
    let unit = unsafe { Unit::new(image.title(), locate::sections(image)?) };
    unit.check_collector()?;
    unit.check_barriers()?;
    Ok(unit)
}
