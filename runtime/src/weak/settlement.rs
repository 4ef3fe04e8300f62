//! The order in which one collection settles what is weak.
//!
//! Weak fields and handles are cleared before a finalizer brings anything back to life, so they never
//! show an object that is being finalized. Such an object keeps its hash.

use gc_mlir_heap::{Object, contract::Strength};

use super::{
    ephemerons::{Ephemerons, Pair},
    finalizers::{self, Entry},
    hashes,
    tracer::Tracer,
};
use crate::roots::Pause;

enum Phase {
    Fresh,
    /// Some of the pairs lie in these entries.
    Finding(Vec<Entry>),
    Reviving,
}

pub struct Settlement {
    ephemerons: Ephemerons,
    phase: Phase,
}

impl Settlement {
    pub fn new(pause: &Pause) -> Self {
        Self { ephemerons: Ephemerons::new(pause.tagging), phase: Phase::Fresh }
    }

    /// Takes note of a live object that has weak members, where it will stay.
    pub fn note(&mut self, object: Object) {
        self.ephemerons.add_object(object);
    }

    /// Goes on as far as it can. If it returns true, the collector must trace all that it has been
    /// given, and call it again. `everything` says whether old objects may have moved or died.
    pub fn advance(&mut self, pause: &Pause, tracer: &mut dyn Tracer, everything: bool) -> bool {
        if let Phase::Fresh = self.phase {
            let mut entries = finalizers::due(everything);
            for Entry { object, value } in &mut entries {
                // SAFETY: the entries are kept, untouched, until the pairs have been cleared.
                self.ephemerons.add(unsafe { Pair::new(value, object) });
            }
            self.phase = Phase::Finding(entries);
        }
        if self.ephemerons.resolve(tracer) {
            return true;
        }
        let orphans = match &self.phase {
            Phase::Finding(entries) => {
                pause.update_roots(Strength::Weak, &mut |object| tracer.survivor(object));
                finalizers::part(entries, pause.tagging, tracer)
            }
            _ => Vec::new(),
        };
        self.ephemerons.clear();
        self.phase = Phase::Reviving;
        if orphans.is_empty() {
            hashes::update(tracer, everything);
            return false;
        }
        let revive = |value| pause.tagging.forwarded(value, |object| tracer.trace(object));
        finalizers::enqueue(orphans.into_iter().map(revive));
        true
    }
}
