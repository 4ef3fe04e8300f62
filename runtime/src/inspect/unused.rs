//! Finds the registered code that the program can no longer reach.
//!
//! Code is in use if any word may be an address in it: a word of a stack, of an object that is alive,
//! or of other code that is in use. That covers return addresses, layouts, closures and constant
//! objects alike. Its own roots count only once it is in use, or it would keep itself.

use std::ops::Range;

use gc_mlir_heap::WORD;
use hashbrown::HashSet;

use super::reach::{self, Reach};
use crate::{
    maps::{Program, Unit},
    stack::{frames, walker},
    support::lock,
    target::frame::Frame,
    threads::Thread,
};

/// Two frames that lie further apart are not on one stack.
const LARGEST_FRAME: usize = 1 << 30;

struct Search<'a> {
    reach: Reach<'a>,
    /// The sections of the candidates in order, each with the index of its own.
    sections: Vec<(Range<usize>, usize)>,
    /// Those that nothing has led to so far.
    candidates: Vec<Option<&'a Unit>>,
    open: Vec<&'a Unit>,
    /// In bytes.
    work: usize,
}

/// Unregisters those of `candidates` that are not in use, and returns them, with the number of bytes
/// that it has looked at. Each is the address under which it was registered.
pub fn unregister(thread: Thread, candidates: &[usize]) -> (Vec<(usize, Unit)>, usize) {
    reach::while_stopped(thread, |reach| {
        let roots = reach.local_roots();
        let program = &mut lock(walker()).program;
        let (unused, work) =
            find(reach, roots, program, &HashSet::from_iter(candidates.iter().copied()));
        (program.unregister(|start| unused.contains(&start)), work)
    })
}

fn find(
    reach: Reach,
    roots: Vec<usize>,
    program: &Program,
    wanted: &HashSet<usize>,
) -> (HashSet<usize>, usize) {
    let (candidates, others): (Vec<_>, Vec<_>) =
        program.registered().partition(|it| wanted.contains(&it.0));
    let sections = candidates.iter().enumerate();
    let sections =
        sections.flat_map(|(index, it)| it.1.extents().map(move |extent| (extent, index)));
    let mut search = Search {
        reach,
        sections: sections.collect(),
        candidates: candidates.iter().map(|it| Some(it.1)).collect(),
        open: others.iter().map(|it| it.1).collect(),
        work: 0,
    };
    search.sections.sort_by_key(|section| section.0.start);
    roots.into_iter().for_each(|word| search.add_root(word));
    // SAFETY: these are words of variables, and the world is stopped.
    program.roots_of_files().for_each(|slot| search.add_root(unsafe { *slot }));
    search.scan_stacks();
    search.finish();
    let unused = candidates.iter().zip(search.candidates).filter(|it| it.1.is_some());
    (unused.map(|it| it.0.0).collect(), search.work)
}

impl Search<'_> {
    fn add_root(&mut self, word: usize) {
        self.reach.add(word);
        self.note(word);
    }

    fn note(&mut self, word: usize) {
        self.work += WORD;
        for address in [word, self.reach.tagging().address_in(word)] {
            let before =
                &self.sections[..self.sections.partition_point(|it| it.0.start <= address)];
            if let Some(&(_, index)) = before.last().filter(|it| address <= it.0.end) {
                self.open.extend(self.candidates[index].take());
            }
        }
    }

    /// # Safety
    ///
    /// The addresses must be mapped.
    unsafe fn scan(&mut self, addresses: Range<usize>) {
        for address in
            (addresses.start.next_multiple_of(WORD)..addresses.end / WORD * WORD).step_by(WORD)
        {
            // SAFETY: the caller vouches for it. A thread in a native call may be writing it.
            self.note(unsafe { (address as *const usize).read_volatile() });
        }
    }

    fn scan_stacks(&mut self) {
        for anchor in self.reach.pause.anchors() {
            let mut callee: Option<Frame> = None;
            // SAFETY: a stopped thread cannot return from the frame of its anchor.
            for frame in unsafe { frames(&anchor) } {
                frame.registers().for_each(|word| self.note(word));
                let between = callee.replace(frame).map(|it| it.bottom()..frame.bottom());
                // SAFETY: that is the callee's frame.
                between
                    .filter(|it| it.len() < LARGEST_FRAME)
                    .into_iter()
                    .for_each(|it| unsafe { self.scan(it) });
            }
        }
    }

    fn finish(&mut self) {
        loop {
            if let Some((_, words)) = self.reach.visit() {
                words.iter().for_each(|&word| self.note(word));
            } else if let Some(unit) = self.open.pop() {
                // SAFETY: a unit's sections and roots are mapped, and the world is stopped.
                unsafe {
                    unit.extents().for_each(|extent| self.scan(extent));
                    unit.roots().for_each(|slot| self.add_root(*slot));
                }
            } else {
                return;
            }
        }
    }
}
