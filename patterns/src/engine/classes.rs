//! What saturation has found about a function, in flat arrays that extraction only reads.

use egg::{Id, Language};

use super::{ValueId, analysis::Data};
use crate::term::Term;

/// A term whose operands are classes, and the class that it is in.
#[derive(Clone, Copy)]
pub struct Node {
    pub term: Term,
    pub class: Id,
}

pub struct Classes {
    pub nodes: Vec<Node>,
    /// What each value of the function is.
    values: Vec<Node>,
    data: Vec<Data>,
    members: Lists,
}

impl Classes {
    pub fn new(nodes: Vec<Node>, values: Vec<Node>, data: Vec<Data>) -> Self {
        let members = Lists::new(data.len(), &nodes, |node| std::slice::from_ref(&node.class));
        Self { nodes, values, data, members }
    }

    pub fn count(&self) -> usize {
        self.data.len()
    }

    pub fn of(&self, value: ValueId) -> &Node {
        &self.values[value]
    }

    pub fn data(&self, class: Id) -> &Data {
        &self.data[usize::from(class)]
    }

    /// The terms of a class, the oldest first.
    pub fn terms(&self, class: Id) -> impl ExactSizeIterator<Item = Term> {
        self.members.of(class).map(|node| self.nodes[node].term)
    }

    pub fn oldest(&self, class: Id) -> Term {
        self.terms(class).next().expect("no class is empty")
    }

    /// For each class, the nodes that have it as an operand.
    pub fn users(&self) -> Lists {
        Lists::new(self.count(), &self.nodes, |node| node.term.children())
    }
}

/// A list of nodes for each class.
pub struct Lists {
    starts: Vec<u32>,
    nodes: Vec<u32>,
}

impl Lists {
    fn new(count: usize, all: &[Node], listed_under: impl Fn(&Node) -> &[Id]) -> Self {
        let mut starts = vec![0; count + 1];
        all.iter().flat_map(&listed_under).for_each(|&class| starts[usize::from(class)] += 1);
        (1..=count).for_each(|class| starts[class] += starts[class - 1]);
        // Each list is filled from its end.
        let mut nodes = vec![0; starts[count] as usize];
        for (index, node) in all.iter().enumerate().rev() {
            for &class in listed_under(node) {
                starts[usize::from(class)] -= 1;
                nodes[starts[usize::from(class)] as usize] = index as u32;
            }
        }
        Self { starts, nodes }
    }

    pub fn of(&self, class: Id) -> impl ExactSizeIterator<Item = usize> {
        let [start, end] = [0, 1].map(|step| self.starts[usize::from(class) + step] as usize);
        self.nodes[start..end].iter().map(|&node| node as usize)
    }
}
