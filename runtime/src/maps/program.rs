//! All the code of this process: that of files, and that which was compiled at run time.

use gc_mlir_maps::Entry;

use super::{engines, images::Images, places, run::Run, section::Section, unit::Unit};
use crate::{
    support::{caller::without_cancellation, error::Fatal},
    target::loaded::Elf,
};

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
    /// Code that was compiled at run time, by the address of its section or of its object file.
    registered: Vec<(usize, Unit)>,
    /// Copies of the object files that execution engines have listed. They are among the registered.
    adopted: Vec<Vec<u8>>,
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
        if !engines::objects().eq(&self.adopted) {
            for old in std::mem::take(&mut self.adopted) {
                self.unregister(|start| start == old.as_ptr().addr());
            }
            for object in engines::objects().map(<[u8]>::to_vec) {
                // SAFETY: the copy stays until it is unregistered, and a walk starts with a refresh.
                unsafe { self.register_object(&*std::ptr::from_ref(&object[..])) }?;
                self.adopted.push(object);
            }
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
        self.add(start, unsafe { Unit::new(format!("the section at {start:#x}"), vec![section]) })
    }

    /// Adds the sections to which an object file has been loaded.
    ///
    /// # Safety
    ///
    /// They must be relocated. They and the bytes must stay as they are until they are unregistered.
    pub unsafe fn register_object(&mut self, bytes: &'static [u8]) -> Result<(), Fatal> {
        let start = bytes.as_ptr().addr();
        let file = Elf::parse(bytes).map_err(|reason| Fatal::BadObjectFile(start, reason))?;
        let sections = file.loaded_sections().into_iter();
        let sections = sections.filter_map(|(name, addresses)| Section::new(&name, addresses));
        // SAFETY: the caller vouches for them.
        let unit = unsafe { Unit::new("a JIT's module".to_owned(), sections.collect()) };
        let extents = unit.extents().collect();
        unit.check_barriers()?;
        self.add(start, unit)?;
        places::add(bytes, extents);
        Ok(())
    }

    fn add(&mut self, start: usize, mut unit: Unit) -> Result<(), Fatal> {
        unit.check_collector()?;
        unit.read_stack_maps()?;
        self.changes += 1;
        self.registered.push((start, unit));
        Ok(())
    }

    /// Takes out what was registered at some addresses.
    pub fn unregister(&mut self, is_gone: impl Fn(usize) -> bool) -> Vec<(usize, Unit)> {
        self.changes += 1;
        let gone = self.registered.extract_if(.., |it| is_gone(it.0));
        gone.inspect(|it| places::remove(it.0)).collect()
    }

    /// All that is registered, with the address by which it is.
    pub fn registered(&self) -> impl Iterator<Item = (usize, &Unit)> {
        self.registered.iter().map(|(start, unit)| (*start, unit))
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
        self.roots_of_files().chain(self.registered.iter().flat_map(|(_, unit)| unit.roots()))
    }

    /// The same, but for those of registered code.
    pub fn roots_of_files(&self) -> impl Iterator<Item = *mut usize> {
        let arrays = self.images.global_roots().map(Run::of_words);
        arrays.chain(self.images.root_runs()).flat_map(Run::slots)
    }
}
