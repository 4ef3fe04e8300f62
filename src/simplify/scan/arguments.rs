//! Block arguments. What a branch passes to one is needed only if the argument is.

use cranelift_entity::PrimaryMap;

use gc_mlir_patterns::{
    engine::{Definition, Point, Use},
    facts::Facts,
};
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::Scanner;
use crate::{
    edit::{has_editable_edges, is_editable},
    graph::Node,
    simplify::{
        facts,
        handles::{Handle, Operand},
    },
};

impl Scanner<'_, '_> {
    pub fn arguments(&mut self, node: Node) {
        let (arguments, mut editable) = (self.flow.blocks[node].arguments(), None);
        for (position, value) in arguments.enumerate() {
            if self.types.moving(value.ty()).is_none() {
                continue;
            } else if node == Node::ROOT {
                let facts = facts::of_parameter(self.function, position);
                self.define(value, Handle::Leaf(value), Definition::Opaque(facts));
                continue;
            }
            if *editable.get_or_insert_with(|| has_editable_edges(self.flow, node)) {
                let handle = Handle::Argument { value, block: node, position };
                self.define(value, handle, Definition::Argument(0..0));
            } else {
                self.define(value, Handle::Leaf(value), Definition::Opaque(Facts::default()));
            }
        }
    }

    /// Reads the operands of all branches, now that every value has its number.
    pub fn connect_arguments(&mut self, exits: &PrimaryMap<Node, Point>) {
        for (handle, value) in self.handles.values.iter().zip(&mut self.input.values) {
            if let Handle::Argument { block, .. } = *handle {
                let start = self.handles.inputs.len();
                self.handles.inputs.resize(start + self.flow.graph.incoming(block).len(), None);
                value.definition = Definition::Argument(start..self.handles.inputs.len());
            }
        }
        self.input.inputs = vec![Use { value: 0, at: Point::default() }; self.handles.inputs.len()];

        let mut is_input = HashSet::new();
        for (node, block) in self.flow.blocks.iter().skip(1) {
            let arguments = block.arguments().enumerate().filter_map(|(position, argument)| {
                match &self.input.values[*self.numbers.get(&argument)?].definition {
                    Definition::Argument(inputs) => Some((position, inputs.start)),
                    _ => None,
                }
            });
            let arguments: SmallVec<[_; 8]> = arguments.collect();
            let edges = self.flow.graph.incoming(node).iter().take_while(|_| !arguments.is_empty());
            for (turn, &edge) in edges.enumerate() {
                let (op, successor) = self.flow.branch(edge);
                let first = op.forwarded_operands(successor).expect("it is editable").start;
                let at = before_terminator(exits[self.flow.graph.source(edge)]);
                for &(argument, inputs) in &arguments {
                    let position = first + argument;
                    self.input.inputs[inputs + turn] =
                        Use { value: self.numbers[&op.operand(position)], at };
                    self.handles.inputs[inputs + turn] =
                        Some(Operand { op, position, negated: false });
                    is_input.insert((op, position));
                }
            }
        }
        for (node, block) in &self.flow.blocks {
            if let Some(branch) = block.terminator().filter(|&op| is_editable(op)) {
                self.here = before_terminator(exits[node]);
                let positions = 0..branch.operand_count();
                self.record_uses(branch, positions.filter(|&p| !is_input.contains(&(branch, p))));
            }
        }
    }
}

fn before_terminator(exit: Point) -> Point {
    Point { index: exit.index - 1, is_past_end: false, ..exit }
}
