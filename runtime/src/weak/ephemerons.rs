//! Slots that hold their objects only while a key is alive. A weak slot is its own key.

use std::mem;

use gc_mlir_heap::{Object, Tagging};
use hashbrown::{HashMap, HashSet};

use super::tracer::Tracer;

/// Each round looks at every slot that waits. After this many, chains are followed ahead of the
/// collector, since a round for each link would take quadratic time.
const PLAIN_ROUNDS: usize = 2;

/// A slot and that of its key.
#[derive(Clone, Copy)]
pub struct Pair([usize; 2]);

impl Pair {
    /// # Safety
    ///
    /// Both words must stay where they are until the pair has been resolved or cleared, and each
    /// reference in them must be a whole object.
    pub unsafe fn new(slot: *mut usize, key: *mut usize) -> Self {
        Self([slot as usize, key as usize])
    }

    /// What the slot and the key hold.
    fn words(self) -> [usize; 2] {
        // SAFETY: `new` requires the words to be there, and the world is stopped.
        self.0.map(|address| unsafe { *(address as *const usize) })
    }

    fn set(self, word: usize) {
        // SAFETY: as above.
        unsafe { *(self.0[0] as *mut usize) = word };
    }
}

/// The pairs whose keys have not been found alive.
pub struct Ephemerons {
    tagging: Tagging,
    waiting: Vec<Pair>,
    rounds: usize,
}

impl Ephemerons {
    pub fn new(tagging: Tagging) -> Self {
        Self { tagging, waiting: Vec::new(), rounds: 0 }
    }

    pub fn add(&mut self, pair: Pair) {
        self.waiting.push(pair);
    }

    /// Adds those of an object that is where it will stay.
    pub fn add_object(&mut self, object: Object) {
        // SAFETY: they are words of that object.
        object.for_each_weak_slot(|slot, key| self.add(unsafe { Pair::new(slot, key) }));
    }

    /// Traces each slot whose key is alive. Says whether that has reached any more objects.
    pub fn resolve(&mut self, tracer: &mut dyn Tracer) -> bool {
        let (tagging, mut ready) = (self.tagging, Vec::new());
        let mut unreached = |word| unreached(tagging, tracer, word);
        self.waiting.retain(|&pair| {
            let waits = unreached(pair.words()[1]).is_some();
            ready.extend((!waits).then_some(pair));
            waits
        });
        let reached = Vec::from_iter(ready.iter().filter_map(|pair| unreached(pair.words()[0])));
        let is_news = !reached.is_empty();
        self.rounds += 1;
        if is_news && self.rounds > PLAIN_ROUNDS {
            self.look_ahead(tracer, reached).into_iter().for_each(|it| _ = tracer.trace(it));
        }
        for pair in ready {
            pair.set(tagging.forwarded(pair.words()[0], |object| tracer.trace(object)));
        }
        is_news
    }

    /// The objects that will be reached through pairs, once those in `open` have been.
    fn look_ahead(&self, tracer: &mut dyn Tracer, mut open: Vec<usize>) -> Vec<usize> {
        let mut unreached = |word| unreached(self.tagging, tracer, word);
        let (mut seen, mut by_key) = (HashSet::new(), HashMap::<usize, Vec<usize>>::new());
        let (mut pairs, mut found) = (self.waiting.clone(), Vec::new());
        loop {
            for [value, key] in pairs.drain(..).map(Pair::words) {
                match (unreached(value), unreached(key).filter(|key| !seen.contains(key))) {
                    (Some(value), Some(key)) => by_key.entry(key).or_default().push(value),
                    (Some(value), None) => {
                        open.push(value);
                        found.push(value);
                    }
                    (None, _) => {}
                }
            }
            let Some(address) = open.pop() else { return found };
            // SAFETY: an object that has not been reached is whole, and still where it was.
            let object = unsafe { Object::new(address, *(address as *const usize)) };
            let Some(object) = object.filter(|_| seen.insert(address)) else { continue };
            let values = by_key.remove(&address).unwrap_or_default();
            open.extend(&values);
            found.extend(values);
            // SAFETY: they are words of that object.
            object.for_each_slot(|slot| open.extend(unreached(unsafe { *slot })));
            // SAFETY: as above, and the pairs are gone before anything moves.
            object.for_each_weak_slot(|slot, key| pairs.push(unsafe { Pair::new(slot, key) }));
        }
    }

    /// Makes null of each slot whose key has died.
    pub fn clear(&mut self) {
        mem::take(&mut self.waiting).into_iter().for_each(|pair| pair.set(0));
    }
}

/// The object in a word, if there is one and nothing has reached it.
fn unreached(tagging: Tagging, tracer: &mut dyn Tracer, word: usize) -> Option<usize> {
    Some(tagging.address_in(word)).filter(|&object| object != 0 && tracer.survivor(object) == 0)
}
