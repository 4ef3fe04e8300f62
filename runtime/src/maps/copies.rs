//! Global roots that the executable has taken over from its libraries.
//!
//! Where C in the executable names a library's variable, the linker may give the executable a copy,
//! outside any section of roots. All code then uses that.

use std::ops::Range;

use gc_mlir_heap::WORD;
use hashbrown::HashMap;

use crate::target::{exports, image};

/// The variables of the executable that stand for exported ones among `roots`.
pub fn find(roots: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut sizes = HashMap::new();
    image::for_each(&mut |library| {
        let own = roots.iter().filter(|roots| !library.name().is_empty() && library.holds(roots));
        let variables = own.flat_map(|roots| exports::variables(library, roots));
        sizes.extend(variables.map(|(name, addresses)| (name, addresses.len())));
    });
    let mut copies = Vec::new();
    image::for_each(&mut |executable| {
        if executable.name().is_empty() && !sizes.is_empty() {
            let variables = exports::variables(executable, &executable.span()).into_iter();
            let alike = variables.filter(|(name, it)| sizes.get(name) == Some(&it.len()));
            copies.extend(alike.map(|variable| variable.1));
        }
    });
    let is_root = |copy: &Range<usize>| roots.iter().any(|roots| roots.contains(&copy.start));
    copies.retain(|copy| copy.start.is_multiple_of(WORD) && !is_root(copy));
    copies
}
