//! Root enumeration: all that a collector needs to know about stacks, globals and handles.

pub mod deopt;
pub mod handles;
mod images;
mod unit;
mod unwind;

use std::{
    mem,
    sync::{LazyLock, Mutex},
};

use gc_mlir_maps::Entry;
pub use gc_mlir_maps::Error as StackMapError;
use hashbrown::{HashMap, hash_map};
use images::Images;
pub use unit::Section;
use unit::Unit;
use unwind::{Frame, Step};

use crate::{
    error::Fatal,
    threads::{Anchor, Caller, Thread},
};

/// A collector's answer for one root: given an object's address, where the object is now.
///
/// It is never asked about null, a tagged integer or a derived pointer. It may be asked twice about
/// one address, and about addresses outside its heap, which it must return unchanged.
pub type Forward<'a> = &'a mut dyn FnMut(usize) -> usize;

/// The code that is loaded, with its stack maps and its global roots.
#[derive(Default)]
pub struct Program {
    /// What has been learnt about each return address. It borrows from the units, so it is cleared
    /// whenever one goes.
    sites: HashMap<usize, Site>,
    images: Images,
    /// Sections of code that was compiled at run time, each with its address.
    registered: Vec<(usize, Unit)>,
}

struct Site {
    step: Step,
    /// Its stack map, if it is a statepoint.
    entry: Option<Entry<'static>>,
}

/// This process's code. No thread stops while it holds the lock.
pub fn program() -> &'static Mutex<Program> {
    static PROGRAM: LazyLock<Mutex<Program>> = LazyLock::new(Mutex::default);
    &PROGRAM
}

impl Program {
    /// Takes note of the files that have been loaded or unloaded since the last time.
    pub fn refresh(&mut self) -> Result<(), Fatal> {
        if self.images.have_changed() {
            self.sites.clear();
            self.images.read()?;
        }
        Ok(())
    }

    /// Reads every file's stack maps now, rather than when they are first needed. No other thread
    /// may be loading one.
    pub fn check(&mut self) -> Result<(), Fatal> {
        self.refresh()?;
        self.images.units().try_for_each(|unit| unit.stack_maps().map(drop))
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
        unit.stack_maps()?;
        self.sites.clear();
        self.registered.push((start, unit));
        Ok(())
    }

    /// Forgets the section that was registered at `start`, if there is one.
    pub fn unregister(&mut self, start: usize) {
        self.sites.clear();
        self.registered.retain(|&(own, _)| own != start);
    }

    fn site(&mut self, address: usize) -> Result<&Site, Fatal> {
        let vacant = match self.sites.entry(address) {
            hash_map::Entry::Occupied(known) => return Ok(known.into_mut()),
            hash_map::Entry::Vacant(vacant) => vacant,
        };
        let step = Step::find(address).ok_or(Fatal::NoUnwindTable(address))?;
        let registered = self.registered.iter_mut().map(|(_, unit)| unit);
        let mut entry = None;
        for unit in self.images.unit_at(address).into_iter().chain(registered) {
            entry = entry.or(unit.stack_maps()?.find(address));
        }
        // SAFETY: an entry points into a section or into a unit's own allocation. Neither moves or
        // goes before `sites` is cleared.
        let entry = unsafe { mem::transmute::<Option<Entry>, Option<Entry<'static>>>(entry) };
        Ok(vacant.insert(Site { step, entry }))
    }

    /// Visits every managed frame from `anchor` outwards, or fails: a walk that ends early would
    /// lose roots.
    ///
    /// # Safety
    ///
    /// The anchor's frame must last until this returns.
    unsafe fn walk(
        &mut self,
        anchor: &Anchor,
        mut visit: impl FnMut(&Frame, Entry) -> Result<(), StackMapError>,
    ) -> Result<(), Fatal> {
        let mut frame = Frame::at(anchor);
        while let address @ 1.. = frame.return_address() {
            let site = self.site(address)?;
            // Deep stacks are mostly one call, repeated.
            while frame.return_address() == address {
                site.entry.map_or(Ok(()), |entry| visit(&frame, entry)).map_err(|source| {
                    Fatal::BadStackMap { path: format!("the code at {address:#x}"), source }
                })?;
                // SAFETY: the callers of a live frame are live, and the step is for this address.
                unsafe { site.step.take(&mut frame) };
            }
        }
        Ok(())
    }

    /// Gives `take` each deopt value of the managed frame that has `depth` others inside it, with
    /// its index. Returns none if the stack has no such frame.
    ///
    /// # Safety
    ///
    /// The anchor's frame must last until this returns.
    pub unsafe fn read_frame(
        &mut self,
        (anchor, depth): (&Anchor, usize),
        take: &mut dyn FnMut(usize, deopt::Value),
    ) -> Result<Option<deopt::Summary>, Fatal> {
        self.refresh()?;
        let (mut passed, mut summary) = (0, None);
        let visit = |frame: &Frame, entry: Entry| {
            if passed == depth {
                let record = entry.decode()?;
                summary = Some(deopt::Summary { id: record.id, count: record.deopt.len() });
                for (index, &location) in record.deopt.iter().enumerate() {
                    take(index, deopt::Value::read(frame, location));
                }
            }
            passed += 1;
            Ok(())
        };
        // SAFETY: the caller vouches for the anchor.
        unsafe { self.walk(anchor, visit) }.map(|()| summary)
    }

    /// Passes every global root, and every root on the threads' stacks, through `forward` and
    /// stores the answer. A derived pointer moves as far as its base does.
    ///
    /// # Safety
    ///
    /// `threads` must be stopped, and no other may use a global root.
    pub unsafe fn update(&mut self, threads: &[Thread], forward: Forward) -> Result<(), Fatal> {
        let registered = self.registered.iter_mut().map(|(_, unit)| unit);
        for slot in self.images.units().chain(registered).flat_map(|unit| unit.global_roots()) {
            // SAFETY: the section of global roots is a writable array of references.
            unsafe { *slot = forward(*slot) };
        }

        for (anchor, caller) in threads.iter().map(|thread| thread.stack()) {
            let mut found_managed_frame = false;
            let visit = |frame: &Frame, entry: Entry| {
                found_managed_frame = true;
                // Derived pointers come first, while their bases still hold the old addresses.
                entry.visit_roots(frame, |base_slot, derived_slot| {
                    let [base, derived] = [base_slot, derived_slot].map(|slot| slot as *mut usize);
                    // SAFETY: the stack map says that this live frame has references there, and
                    // expects them to change.
                    unsafe {
                        *derived = forward(*base).wrapping_add((*derived).wrapping_sub(*base))
                    };
                })
            };
            // SAFETY: a stopped thread cannot return from the frame of its anchor.
            unsafe { self.walk(&anchor, visit) }?;
            if caller == Caller::Managed && !found_managed_frame {
                return Err(Fatal::NoStackMaps);
            }
        }
        Ok(())
    }
}
