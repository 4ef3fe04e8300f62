//! Leaves out the parts of a failing program that it fails without.

use std::mem;

use fastrand::Rng;
use hashbrown::HashSet;

/// The functions and statements of a program. Each is written from a seed of its own, which names
/// it, so that it can be left out without changing the random choices of the others.
pub struct Parts {
    omitted: HashSet<u64>,
    pub written: Vec<u64>,
}

impl Parts {
    pub fn without(omitted: &HashSet<u64>) -> Self {
        Self { omitted: omitted.clone(), written: Vec::new() }
    }

    /// Unless the next part is left out, this seeds `random` for it, and returns what to put back.
    pub fn enter(&mut self, random: &mut Rng) -> Option<Rng> {
        let seed = random.u64(..);
        (!self.omitted.contains(&seed)).then(|| {
            self.written.push(seed);
            mem::replace(random, Rng::with_seed(seed))
        })
    }
}

/// Tries ever shorter runs of parts. What `write` gives with none left out must fail.
pub fn smallest<Program>(
    write: impl Fn(&HashSet<u64>) -> Program,
    parts: impl Fn(&Program) -> &[u64],
    fails: impl Fn(&Program) -> bool,
) -> Program {
    let mut omitted = HashSet::new();
    let mut current = write(&omitted);
    let mut length = parts(&current).len();
    while length > 1 {
        length = length.div_ceil(2);
        let mut start = 0;
        while start < parts(&current).len() {
            let run = parts(&current)[start..].iter().take(length);
            let without = omitted.iter().chain(run).copied().collect();
            let smaller = write(&without);
            if fails(&smaller) {
                (omitted, current) = (without, smaller);
            } else {
                start += length;
            }
        }
    }
    current
}
