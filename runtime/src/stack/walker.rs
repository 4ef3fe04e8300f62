//! Goes from frame to frame, and keeps what it learns about each return address.

use std::{
    mem,
    sync::{LazyLock, Mutex},
};

use gc_mlir_maps::{Entry, Error as StackMapError};
use hashbrown::{HashMap, hash_map};

use super::unwind::Step;
use crate::{
    maps::{Call, Program},
    support::error::Fatal,
    target::{anchor::Anchor, frame::Frame, start_files},
};

#[derive(Default)]
pub struct Walker {
    /// It borrows from the program, so a walk first clears it if that has changed.
    sites: HashMap<usize, Site>,
    changes_seen: u64,
    pub program: Program,
}

struct Site {
    step: Step,
    call: Call<'static>,
}

/// The walker of this process's code. No thread stops while it holds the lock.
pub fn walker() -> &'static Mutex<Walker> {
    static WALKER: LazyLock<Mutex<Walker>> = LazyLock::new(Mutex::default);
    &WALKER
}

impl Walker {
    /// None if the code has no unwind table.
    fn site(&mut self, address: usize) -> Result<Option<&Site>, Fatal> {
        let vacant = match self.sites.entry(address) {
            hash_map::Entry::Occupied(known) => return Ok(Some(known.into_mut())),
            hash_map::Entry::Vacant(vacant) => vacant,
        };
        let Some(step) = Step::find(address) else { return Ok(None) };
        let call = self.program.call_at(address, step.function)?;
        // SAFETY: an entry points into a section or into a unit's own allocation. Neither moves or
        // goes unless the program changes, and `walk` then clears `sites`.
        let call = unsafe { mem::transmute::<Call, Call<'static>>(call) };
        Ok(Some(vacant.insert(Site { step, call })))
    }

    /// Whether any frame from `anchor` outwards has a root or a pin.
    ///
    /// # Safety
    ///
    /// The anchor's frame must last until this returns.
    pub unsafe fn finds_roots(&mut self, anchor: &Anchor) -> Result<bool, Fatal> {
        self.program.refresh()?;
        let mut count = 0;
        let visit = |frame: &Frame, entry: Entry| {
            entry.visit_pins(frame, |_, _| count += 1)?;
            entry.visit_roots(frame, |_, _| count += 1)
        };
        // SAFETY: the caller vouches for the anchor.
        match unsafe { self.walk(anchor, visit) } {
            // A stack of `makecontext` ends in a frame without a table.
            Ok(_) | Err(Fatal::NoUnwindTable(_)) => Ok(count > 0),
            Err(fatal) => Err(fatal),
        }
    }

    /// Visits every frame that has a stack map, from `anchor` outwards, or fails: a walk that ends
    /// early would lose roots. Returns why the roots of some other frame are lost, if they are.
    ///
    /// # Safety
    ///
    /// The anchor's frame must last until this returns.
    pub unsafe fn walk(
        &mut self,
        anchor: &Anchor,
        mut visit: impl FnMut(&Frame, Entry) -> Result<(), StackMapError>,
    ) -> Result<Option<Fatal>, Fatal> {
        if mem::replace(&mut self.changes_seen, self.program.changes()) != self.changes_seen {
            self.sites.clear();
        }
        let (mut frame, mut callee) = (Frame::at(anchor), 0);
        let (mut loss, mut resumes) = (None, true);
        while let address @ 1.. = frame.return_address() {
            let Some(site) = self.site(address)? else {
                // SAFETY: the callers of a live frame are live.
                if unsafe { start_files::step(&mut frame, mem::take(&mut callee)) } {
                    continue;
                }
                return Err(Fatal::NoUnwindTable(address));
            };
            callee = site.step.function;
            // Exit handlers may collect, though the callers of `exit` have taken it for a leaf.
            resumes &= callee != libc::exit as *const () as usize;
            match site.call {
                Call::Unmapped if resumes => _ = loss.get_or_insert(Fatal::Unmapped(address)),
                Call::Unregistered if resumes => {
                    _ = loss.get_or_insert(Fatal::Unregistered(address))
                }
                _ => {}
            }
            // Deep stacks are mostly one call, repeated.
            while frame.return_address() == address {
                if let Call::Statepoint(entry) = site.call {
                    visit(&frame, entry).map_err(|source| Fatal::BadStackMap {
                        path: format!("the code at {address:#x}"),
                        source,
                    })?;
                }
                // SAFETY: the callers of a live frame are live, and the step is for this address.
                unsafe { site.step.take(&mut frame) };
            }
        }
        Ok(loss)
    }
}
