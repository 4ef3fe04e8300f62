//! The flow graph of a random function.

use std::iter;

use fastrand::Rng;

/// Blocks form a tree. Each may also branch to a child of any of its ancestors, which keeps that
/// tree within the dominator tree and makes loops of every kind, irreducible ones too.
pub struct Shape {
    /// The parent of each block, which comes before it. The entry is its own.
    pub parents: Vec<usize>,
}

impl Shape {
    pub fn new(random: &mut Rng, most_blocks: usize) -> Self {
        let count = random.usize(2..most_blocks + 1);
        Self { parents: (0..count).map(|block| random.usize(0..block.max(1))).collect() }
    }

    /// The blocks that `block` may branch to.
    pub fn targets(&self, block: usize) -> Vec<usize> {
        let is_ancestor = |other| {
            iter::successors(Some(block), |&b| (b > 0).then(|| self.parents[b])).any(|b| b == other)
        };
        (1..self.parents.len()).filter(|&b| is_ancestor(self.parents[b])).collect()
    }
}
