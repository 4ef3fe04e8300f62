//! Applies the rules to each op, and asks no question about an object twice.
//!
//! What never changes is known wherever an earlier answer dominates, whatever safepoints lie between. So
//! is a test that a branch has made. LLVM would lose both at each relocate. It sees to integers itself,
//! and so drops a repeated bounds check once both read one length.

use gc_mlir_dialects::{
    gc::Place,
    ir::{Attribute, Builder, Op, Value},
};
use hashbrown::HashMap;

use super::Rules;
use crate::{
    graph::{DominatorTree, Node},
    model::{
        Build, Flow, Kind, Meaning, Program, Slot, attr, constant_choice, implied, types_agree,
        uncast,
    },
};

/// How many parts of a condition are looked at.
const MOST_CONDITIONS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question<'c> {
    IsNull,
    IsInstance(Attribute<'c>),
    Length,
    Data,
    Member(Slot<'c>),
}

#[derive(Clone, Copy)]
enum Answer<'c> {
    Value(Value<'c>),
    Truth(bool),
}

type Key<'c> = (Value<'c>, Question<'c>);

struct Knowledge<'a, 'c> {
    program: &'a Program<'c>,
    answers: HashMap<Key<'c>, Answer<'c>>,
    /// What each entry was before, to go back to where a block's dominance ends.
    earlier: Vec<(Key<'c>, Option<Answer<'c>>)>,
}

/// Returns whether a branch has been decided.
pub fn run<'c>(program: &Program<'c>, flow: &Flow<'c>, rules: Rules<'_, 'c>) -> bool {
    let mut known = Knowledge { program, answers: HashMap::new(), earlier: Vec::new() };
    let (mut scopes, mut has_decided) = (Vec::new(), false);
    for (position, (node, end)) in (0..).zip(DominatorTree::new(&flow.graph).preorder()) {
        while let Some((_, count)) = scopes.pop_if(|scope: &mut (u32, usize)| scope.0 <= position) {
            known.go_back(count);
        }
        scopes.push((end, known.earlier.len()));
        known.enter(flow, node);
        for op in flow.blocks[node].ops() {
            if op.has_regions() {
                Vec::from_iter(op.descendants()).into_iter().for_each(|inner| _ = rules(inner));
            } else if op.kind() == Kind::Branch {
                known.decide(op);
            } else if !rules(op) {
                known.share(op);
            }
        }
        has_decided |= constant_choice(flow.last(node)).is_some();
    }
    has_decided
}

impl<'c> Knowledge<'_, 'c> {
    fn key(&self, op: Op<'c>) -> Option<Key<'c>> {
        let question = match op.kind() {
            Kind::IsNull => Question::IsNull,
            Kind::IsInstance => Question::IsInstance(op.inherent(attr::LAYOUT)?),
            Kind::Length => Question::Length,
            Kind::LayoutData => Question::Data,
            Kind::HeapLoad => {
                let slot = self.program.slot_of(op).filter(|slot| slot.is_const)?;
                return Some((uncast(Place::of(op).object), Question::Member(slot)));
            }
            _ => return None,
        };
        Some((uncast(op.operand(0)), question))
    }

    fn learn(&mut self, key: Key<'c>, answer: Answer<'c>) {
        self.earlier.push((key, self.answers.insert(key, answer)));
    }

    fn go_back(&mut self, count: usize) {
        for (key, answer) in self.earlier.drain(count..).rev() {
            match answer {
                Some(answer) => self.answers.insert(key, answer),
                None => self.answers.remove(&key),
            };
        }
    }

    /// Learns what the branch into a block has found.
    fn enter(&mut self, flow: &Flow<'c>, node: Node) {
        let &[edge] = flow.graph.incoming(node) else { return };
        let (branch, arm) = flow.branch(edge);
        if branch.kind() != Kind::Branch {
            return;
        }
        for (test, holds) in implied((branch.operand(0), arm == 0), |it| it, MOST_CONDITIONS) {
            let Some((object, question)) = test.defining_op().and_then(|op| self.key(op)) else {
                continue;
            };
            self.learn((object, question), Answer::Truth(holds));
            if let (Question::IsInstance(layout), true) = (question, holds) {
                self.learn((object, Question::IsNull), Answer::Truth(false));
                for &ancestor in &self.program.class(layout).ancestors {
                    self.learn((object, Question::IsInstance(ancestor)), Answer::Truth(true));
                }
            }
        }
    }

    /// A branch goes one way if the other would contradict what is known.
    fn decide(&self, branch: Op<'c>) {
        let contradicts = |(test, holds): (Value<'c>, bool)| {
            let answer = test.defining_op().and_then(|op| self.answers.get(&self.key(op)?));
            matches!(answer, Some(&Answer::Truth(truth)) if truth != holds)
        };
        let is_impossible = |&way: &bool| {
            implied((branch.operand(0), way), |it| it, MOST_CONDITIONS).into_iter().any(contradicts)
        };
        if let Some(way) = [true, false].into_iter().find(is_impossible) {
            branch.set_operand(0, Builder::before(branch).boolean(!way));
        }
    }

    fn share(&mut self, op: Op<'c>) {
        let Some(key) = self.key(op) else { return };
        let (builder, ty) = (Builder::before(op), op.result().ty());
        match self.answers.get(&key) {
            Some(&Answer::Truth(truth)) if ty.integer_width() == Some(1) => {
                op.replace_with([builder.boolean(truth)])
            }
            Some(&Answer::Value(value)) if types_agree(value.ty(), ty) => {
                op.replace_with([builder.cast(value, ty)])
            }
            _ => self.learn(key, Answer::Value(op.result())),
        }
    }
}
