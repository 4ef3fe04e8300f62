//! Walks a function down its dominator tree, and renames each use under the predicates above it.
//!
//! A copy stands in front of its branch, so no edge is split. It serves the operands of its edge,
//! and all that the edge dominates.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::{Op, Region};
use hashbrown::HashMap;

use super::{
    Scope,
    conditions::{self, Premises},
    names::{Group, Names},
};
use crate::{
    graph::{DominatorTree, Edge, Graph, Node},
    model::{Cast, Dialect, Flow, Kind, Meaning},
};

struct Shape<'c> {
    flow: Flow<'c>,
    dominator_tree: Graph,
    /// For each block that can be entered in only one way, that edge.
    entrances: Vec<Option<Edge>>,
}

enum Task<'c> {
    Region(Region<'c>, Group),
    Block(Rc<Shape<'c>>, Node, Group),
    /// An op, and the rest of its block.
    Op(Rc<Shape<'c>>, Node, Op<'c>),
    Leave(usize),
}

pub fn rename(body: Region, scope: Scope) {
    let tasks = vec![Task::Region(body, Group::default())];
    let mut walk = Walk { scope, names: Names::default(), tasks };
    while let Some(task) = walk.tasks.pop() {
        match task {
            Task::Region(region, group) => {
                walk.tasks.push(Task::Block(Rc::new(Shape::of(region)), Node::ROOT, group));
            }
            Task::Block(shape, node, group) => {
                walk.tasks.push(Task::Leave(walk.names.depth()));
                walk.names.enter(group);
                let first = shape.flow.blocks[node].ops().next();
                walk.tasks.extend(first.map(|op| Task::Op(shape, node, op)));
            }
            Task::Op(shape, node, op) => walk.visit(shape, node, op),
            Task::Leave(depth) => walk.names.leave(depth),
        }
    }
}

impl<'c> Shape<'c> {
    fn of(region: Region<'c>) -> Self {
        let flow = Flow::of_blocks(region);
        let (graph, tree) = (&flow.graph, DominatorTree::new(&flow.graph));
        let dominates = tree.dominance();
        let entrance = |node: Node| {
            let incoming = graph.incoming(node).iter().copied();
            let mut entering = incoming.filter(|&edge| !dominates(node, graph.source(edge)));
            entering.next().filter(|_| entering.next().is_none())
        };
        let links = tree.top_down().map(|(node, parent)| (parent, node));
        Self {
            dominator_tree: Graph::new(graph.node_count(), links.collect()),
            entrances: graph.nodes().map(entrance).collect(),
            flow,
        }
    }
}

struct Walk<'c> {
    scope: Scope,
    names: Names<'c>,
    tasks: Vec<Task<'c>>,
}

impl<'c> Walk<'c> {
    fn learn(&mut self, anchor: Op<'c>, mut predicates: Premises<'c>) -> Group {
        predicates.retain(|p| self.scope == Scope::Everything || p.is_null.is_some());
        self.names.learn(anchor, predicates)
    }

    /// Learns what holds on one arm of `op`, and leaves it in force.
    fn learn_arm(&mut self, op: Op<'c>, arm: usize) -> Group {
        self.learn(op, conditions::on_arm(op, arm, |value| self.names.original(value)))
    }

    fn visit(&mut self, shape: Rc<Shape<'c>>, node: Node, op: Op<'c>) {
        match op.kind() {
            // Its condition names what was tested.
            Kind::Cast(Cast::Predicated) => self.names.rename(op, 0..1),
            // Their operands must be the induction variables and symbols themselves.
            _ if op.dialect() == Dialect::Affine => {}
            _ => self.names.rename(op, 0..op.operand_count()),
        }
        if op.kind() == Kind::Assume {
            self.learn(op, conditions::given(op.operand(0), true, |v| self.names.original(v)));
        }
        match op.next() {
            Some(next) => self.tasks.push(Task::Op(shape, node, next)),
            None => self.branch(&shape, node, op),
        }

        let depth = self.names.depth();
        for (arm, region) in op.regions().enumerate().filter(|(_, r)| r.entry().is_some()) {
            let group = self.learn_arm(op, arm);
            self.names.leave(depth);
            self.tasks.push(Task::Region(region, group));
        }
    }

    fn branch(&mut self, shape: &Rc<Shape<'c>>, node: Node, op: Op<'c>) {
        let depth = self.names.depth();
        let mut groups = HashMap::new();
        for (arm, &edge) in shape.flow.graph.outgoing(node).iter().enumerate() {
            let group = self.learn_arm(op, arm);
            if !group.is_empty() {
                if op.successor(arm).arguments().len() > 0 {
                    self.names.rename(op, op.forwarded_operands(arm).unwrap_or_default());
                }
                groups.insert(edge, group);
            }
            self.names.leave(depth);
        }
        let first = self.tasks.len();
        for child in shape.dominator_tree.successors(node) {
            let entrance = shape.entrances[child.index()];
            let group = entrance.and_then(|edge| groups.remove(&edge)).unwrap_or_default();
            self.tasks.push(Task::Block(Rc::clone(shape), child, group));
        }
        self.tasks[first..].reverse();
    }
}
