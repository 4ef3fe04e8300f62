//! All the code of this process: that of files, and that which was compiled at run time.

use gc_mlir_maps::Entry;

use super::{images::Images, run::Run, section::Section, unit::Unit};
use crate::support::{caller::without_cancellation, error::Fatal};

/// A call that a frame is stopped in.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    Statepoint(Entry<'a>),
    /// Its function holds no references.
    Native,
    /// Its function is managed, but counts on nothing moving, or has lost its map.
    Unmapped,
    /// Its code is in no file, and has not been registered.
    Unregistered,
}

#[derive(Default)]
pub struct Program {
    images: Images,
    /// Sections of code that was compiled at run time, each with its address.
    registered: Vec<(usize, Unit)>,
    changes: u64,
}

impl Program {
    /// How often code has come or gone. An [`Entry`] stays good for as long as this is the same.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Takes note of the files that have been loaded or unloaded since the last time.
    pub fn refresh(&mut self) -> Result<(), Fatal> {
        if self.images.have_changed() {
            self.changes += 1;
            without_cancellation(|| self.images.read())?;
        }
        Ok(())
    }

    /// Reads every file's stack maps now, rather than when they are first needed. No other thread
    /// may be loading one.
    pub fn check(&mut self) -> Result<(), Fatal> {
        self.refresh()?;
        self.images.units().try_for_each(Unit::read_stack_maps)
    }

    /// Adds a section that no file holds.
    ///
    /// # Safety
    ///
    /// It must be relocated, and stay as it is until it is unregistered.
    pub unsafe fn register(&mut self, section: Section) -> Result<(), Fatal> {
        let start = section.addresses.start;
        // SAFETY: the caller vouches for it.
        let mut unit = unsafe { Unit::new(format!("the section at {start:#x}"), vec![section]) };
        unit.check_collector()?;
        unit.read_stack_maps()?;
        self.changes += 1;
        self.registered.push((start, unit));
        Ok(())
    }

    /// Forgets the section that was registered at `start`, if there is one.
    pub fn unregister(&mut self, start: usize) {
        self.changes += 1;
        self.registered.retain(|&(own, _)| own != start);
    }

    /// What kind of call has this return address, in the function that starts at `function`.
    pub fn call_at(&mut self, address: usize, function: usize) -> Result<Call<'_>, Fatal> {
        let registered = self.registered.iter_mut().map(|(_, unit)| unit);
        let image = self.images.unit_at(function);
        let in_image = image.is_some();
        let units = image.into_iter().chain(registered);
        let units = units.map(|unit| unit.read_stack_maps().map(|()| &*unit));
        let units = units.collect::<Result<Vec<_>, _>>()?;
        Ok(match units.iter().find_map(|unit| unit.stack_map(address).transpose()) {
            Some(entry) => Call::Statepoint(entry?),
            None if units.iter().any(|unit| unit.is_managed(function)) => Call::Unmapped,
            None if in_image || units.iter().any(|unit| unit.holds(function)) => Call::Native,
            None => Call::Unregistered,
        })
    }

    /// The address of each global root.
    pub fn global_roots(&self) -> impl Iterator<Item = *mut usize> {
        let registered = self.registered.iter().flat_map(|(_, unit)| unit.global_roots());
        let arrays = self.images.global_roots().chain(registered);
        let registered = self.registered.iter().flat_map(|(_, unit)| unit.root_runs());
        arrays
            .map(Run::of_words)
            .chain(self.images.root_runs())
            .chain(registered)
            .flat_map(Run::slots)
    }
}
