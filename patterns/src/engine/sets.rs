//! Disjoint sets of indices.

/// Each set is led by its least member.
pub struct Sets(Vec<u32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub fn leader(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    pub fn unite(&mut self, first: usize, second: usize) {
        let [first, second] = [first, second].map(|member| self.leader(member));
        self.0[first.max(second)] = first.min(second) as u32;
    }

    /// Every member behind its leader, sorted.
    pub fn in_order(mut self) -> Vec<(u32, u32)> {
        let mut all =
            Vec::from_iter((0..self.0.len()).map(|it| (self.leader(it) as u32, it as u32)));
        all.sort_by_key(|it| it.0);
        all
    }
}
