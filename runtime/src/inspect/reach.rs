//! Visits each object that some words lead to, once. It follows weak references too.

use std::ops::Range;

use gc_mlir_heap::{Object, Tagging, WORD};
use hashbrown::HashMap;

use crate::{collector, roots::Pause, threads::Thread, weak::finalizers};

/// How many words of the heap share an allocation of marks.
const CHUNK: usize = 1 << 15;

pub struct Reach<'a> {
    pub pause: &'a Pause,
    /// In order.
    heap: Vec<Range<usize>>,
    /// The collector's own marks may be in use, by a marking that runs beside the program.
    seen: HashMap<usize, Box<[u64; CHUNK / 64]>>,
    open: Vec<usize>,
}

/// Stops the world for `work`.
pub fn while_stopped<T>(thread: Thread, work: impl FnOnce(Reach) -> T) -> T {
    thread.while_safe(|| {
        let pause = Pause::begin();
        let mut heap = collector::get().extents();
        heap.retain(|extent| !extent.is_empty());
        heap.sort_by_key(|extent| extent.start);
        let result = work(Reach { pause: &pause, heap, seen: HashMap::new(), open: Vec::new() });
        pause.end(None);
        result
    })
}

impl Reach<'_> {
    pub fn tagging(&self) -> Tagging {
        self.pause.tagging
    }

    /// The words in all roots but global variables, and in the entries of finalizers.
    pub fn local_roots(&self) -> Vec<usize> {
        let mut roots = finalizers::words();
        self.pause.for_each_local_root(|word| roots.push(word));
        roots
    }

    /// Has the object of a root or a field visited, if it is in the heap.
    pub fn add(&mut self, word: usize) {
        let address = self.tagging().address_in(word);
        let before = &self.heap[..self.heap.partition_point(|extent| extent.start <= address)];
        if before.last().is_some_and(|extent| extent.contains(&address)) {
            let index = address / WORD;
            let marks = self.seen.entry(index / CHUNK).or_insert_with(|| Box::new([0; _]));
            let (group, bit) = (&mut marks[index % CHUNK / 64], 1 << (index % 64));
            self.open.extend((*group & bit == 0).then_some(address));
            *group |= bit;
        }
    }

    /// The next object, with all its words. Those that it refers to will follow.
    pub fn visit(&mut self) -> Option<(Object, &'static [usize])> {
        loop {
            let start = self.open.pop()? as *const usize;
            // SAFETY: a reference into the heap is the start of an object, and the world is stopped.
            unsafe {
                let Some(object) = Object::new(start.addr(), *start) else { continue };
                object.for_each_slot(|slot| self.add(*slot));
                object.for_each_weak_slot(|slot, _| self.add(*slot));
                return Some((object, std::slice::from_raw_parts(start, object.size() / WORD)));
            }
        }
    }
}
