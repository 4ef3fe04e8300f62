//! Leaves out the parts of a failing program that it fails without.

use hashbrown::HashSet;

use crate::generator::batch;

/// Tries ever shorter runs of parts. The batch of `seed` must fail.
pub fn smallest(seed: u64, functions: usize, fails: impl Fn(&str) -> bool) -> String {
    let mut omitted = HashSet::new();
    let mut current = batch(seed, functions, &omitted);
    let mut length = current.parts.len();
    while length > 1 {
        length = length.div_ceil(2);
        let mut start = 0;
        while start < current.parts.len() {
            let run = current.parts[start..].iter().take(length);
            let without = omitted.iter().chain(run).copied().collect();
            let smaller = batch(seed, functions, &without);
            if fails(&smaller.text) {
                (omitted, current) = (without, smaller);
            } else {
                start += length;
            }
        }
    }
    current.text
}
