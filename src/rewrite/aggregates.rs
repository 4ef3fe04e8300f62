//! Takes the references out of struct and array values, so that they are relocated like any other.
//!
//! An aggregate becomes its *parts*: each reference in it, and each largest member that holds none.
//! Inserts, extracts, selects and block arguments then work on parts. Any other op gets its operand
//! put together just in front of it, and has its result taken apart just behind it.

use std::{ops::Range, rc::Rc};

use gc_mlir_dialects::ir::{Builder, Op, Type, Value};
use hashbrown::HashMap;

use super::Rewriter;
use crate::{
    edit::{first_place, pass_along_edge, prune},
    graph::Node,
    model::{Build, Cast, Flow, Kind, Meaning, Strategy, home_of, made_by, member_path},
};

/// An aggregate with more parts stays whole.
const MOST_PARTS: usize = 1024;

/// The position and the type of each part of a type, in order.
type Shape<'c> = Rc<[(Vec<i64>, Type<'c>)]>;
type Parts<'c> = Rc<[Value<'c>]>;

impl Rewriter<'_, '_> {
    /// Splits the function's aggregates, if that shows the rewrite anything.
    pub fn split_aggregates(&self) {
        let flow = prune(self.function.body);
        split(&self.function.strategy, &flow, &flow.graph.reverse_postorder());
    }
}

fn split<'c>(strategy: &Strategy<'c>, flow: &Flow<'c>, order: &[Node]) {
    let (shapes, parts, stretches, replaced) = Default::default();
    let mut splitter = Splitter { strategy, shapes, parts, stretches, replaced };
    if !splitter.hides_anything(flow, order) {
        return;
    }
    // The extracts that take an aggregate apart are not to be visited themselves.
    let ops: Vec<Op> = order.iter().flat_map(|&node| flow.blocks[node].ops()).collect();
    let merges: Vec<_> =
        order[1..].iter().map(|&node| (node, splitter.split_arguments(flow, node))).collect();
    ops.into_iter().for_each(|op| splitter.op(op));

    let mut passed = Vec::new();
    for (node, positions) in merges.iter().filter(|merge| !merge.1.is_empty()) {
        for &edge in flow.graph.incoming(*node) {
            let (branch, successor) = flow.branch(edge);
            let first = branch.forwarded_operands(successor).expect("it is checked").start;
            let inputs = positions
                .iter()
                .map(|position| splitter.parts_of(branch.operand(first + position)).to_vec());
            passed.push((edge, inputs.collect::<Vec<_>>().concat()));
            positions.iter().rev().for_each(|&at| branch.erase_forwarded_operand(successor, at));
        }
    }
    for &node in order {
        splitter.join_operands(flow.last(node), flow.last(node));
    }
    Op::erase_all(&splitter.replaced);
    for (node, positions) in &merges {
        positions.iter().rev().for_each(|&position| flow.blocks[*node].erase_argument(position));
    }
    for (edge, values) in passed {
        let (branch, successor) = flow.branch(edge);
        pass_along_edge(branch, successor, &values);
    }
}

struct Splitter<'a, 'c> {
    strategy: &'a Strategy<'c>,
    shapes: HashMap<Type<'c>, Option<Shape<'c>>>,
    parts: HashMap<Value<'c>, Parts<'c>>,
    /// Numbers the runs of ops between statepoints, for the aggregates that stay whole and for the
    /// ops that take one.
    stretches: HashMap<Place<'c>, usize>,
    replaced: Vec<Op<'c>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Place<'c> {
    Definition(Value<'c>),
    User(Op<'c>),
}

impl<'c> Splitter<'_, 'c> {
    /// The shape of an aggregate that holds a reference, and can be split.
    fn shape(&mut self, ty: Type<'c>) -> Option<Shape<'c>> {
        let strategy = self.strategy;
        self.shapes.entry(ty).or_insert_with(|| shape_of(strategy, ty)).clone()
    }

    /// Whether an aggregate is merged, is used in a later stretch, or gives back what was put in
    /// it.
    fn hides_anything(&mut self, flow: &Flow<'c>, order: &[Node]) -> bool {
        let (mut stretch, mut hides) = (0, false);
        for &node in order {
            stretch += 1;
            for argument in flow.blocks[node].arguments() {
                if self.shape(argument.ty()).is_some() {
                    self.stretches.insert(Place::Definition(argument), stretch);
                    hides |= node != Node::ROOT && flow.forwards_all(node);
                }
            }
            for op in flow.blocks[node].ops() {
                let kind = op.kind();
                for operand in op.descendants().chain([op]).flat_map(Op::operands) {
                    if let Some(&defined) = self.stretches.get(&Place::Definition(operand)) {
                        self.stretches.insert(Place::User(op), stretch);
                        let is_inserted = made_by(operand, Kind::Insert).is_some();
                        hides |= defined != stretch
                            || kind == Kind::Select
                            || (is_inserted && kind == Kind::Extract);
                    }
                }
                stretch += usize::from(kind == Kind::Statepoint);
                for result in op.results() {
                    if self.shape(result.ty()).is_some() {
                        self.stretches.insert(Place::Definition(result), stretch);
                    }
                }
            }
        }
        hides
    }

    /// Adds an argument for each part of the block's aggregates, and returns the positions of
    /// those.
    fn split_arguments(&mut self, flow: &Flow<'c>, node: Node) -> Vec<usize> {
        let (block, mut positions) = (flow.blocks[node], Vec::new());
        let arguments: Vec<_> = block
            .arguments()
            .enumerate()
            .filter_map(|(at, value)| Some((at, value, self.shape(value.ty())?)))
            .collect();
        if !arguments.is_empty() && flow.forwards_all(node) {
            for (position, argument, shape) in arguments {
                let parts =
                    shape.iter().map(|part| block.add_argument(part.1, argument.location()));
                self.parts.insert(argument, parts.collect());
                self.stretches.remove(&Place::Definition(argument));
                positions.push(position);
            }
        }
        positions
    }

    fn op(&mut self, op: Op<'c>) {
        let shape = op.results().next().and_then(|result| self.shape(result.ty()));
        let builder = Builder::before(op);
        let parts: Vec<Value> = match (op.kind(), shape) {
            (Kind::Extract, _) if self.shape(op.operand(0).ty()).is_some() => {
                return self.extract(op);
            }
            (Kind::Insert, Some(shape)) => {
                let mut parts = self.parts_of(op.operand(0)).to_vec();
                let (range, rest) = locate(&shape, op);
                let inserted = match (self.shape(op.operand(1).ty()), &rest[..]) {
                    (Some(_), _) => self.parts_of(op.operand(1)).to_vec(),
                    (None, []) => vec![op.operand(1)],
                    (None, _) => {
                        vec![builder.insert_into(parts[range.start], &rest, op.operand(1))]
                    }
                };
                parts.splice(range, inserted);
                parts
            }
            (Kind::Null | Kind::Undef | Kind::Poison, Some(shape)) => {
                shape.iter().map(|part| builder.like(op, &[], part.1)).collect()
            }
            (Kind::Select, Some(_)) => {
                let [first, second] = [1, 2].map(|position| self.parts_of(op.operand(position)));
                let choose =
                    |(&a, &b): (&Value<'c>, _)| builder.like(op, &[op.operand(0), a, b], a.ty());
                first.iter().zip(&*second).map(choose).collect()
            }
            (Kind::Cast(Cast::Freeze | Cast::Predicated), Some(_)) => {
                let parts = self.parts_of(op.operand(0));
                parts.iter().map(|&part| builder.like(op, &[part], part.ty())).collect()
            }
            // What a branch passes is settled last.
            _ if op.next().is_none() && !op.has_regions() => return,
            _ => {
                let users: Vec<Op> = op.descendants().chain([op]).collect();
                return users.into_iter().for_each(|user| self.join_operands(user, op));
            }
        };
        self.replace(op, parts.into());
    }

    fn replace(&mut self, op: Op<'c>, parts: Parts<'c>) {
        self.parts.insert(op.result(), parts);
        self.stretches.remove(&Place::Definition(op.result()));
        self.replaced.push(op);
    }

    fn extract(&mut self, op: Op<'c>) {
        let shape = self.shape(op.operand(0).ty()).expect("it is checked");
        let (parts, (range, rest)) = (self.parts_of(op.operand(0)), locate(&shape, op));
        if self.shape(op.result().ty()).is_some() {
            return self.replace(op, parts[range].into());
        }
        let part = parts[range.start];
        let value = if rest.is_empty() {
            part
        } else {
            Builder::before(op).extract(part, &rest, op.result().ty())
        };
        op.result().replace_with(value);
        self.replaced.push(op);
    }

    /// The parts of an aggregate. One that stays whole is taken apart where it is made.
    fn parts_of(&mut self, whole: Value<'c>) -> Parts<'c> {
        if let Some(parts) = self.parts.get(&whole) {
            return Rc::clone(parts);
        }
        let builder = match whole.defining_op() {
            Some(op) if op.next().is_some() => Builder::after(op),
            Some(invoke) => first_place(invoke.successor(0)).located(whole.location()),
            None => first_place(home_of(whole)).located(whole.location()),
        };
        let shape = self.shape(whole.ty()).expect("it is an aggregate");
        let parts = shape.iter().map(|(path, ty)| match builder.extract(whole, path, *ty) {
            // A fold would make a later extract from this member one from the stale whole.
            member if ty.is_llvm_aggregate() => {
                builder.llvm(Kind::Cast(Cast::Freeze), &[member], *ty)
            }
            part => part,
        });
        let parts: Parts = parts.collect();
        self.parts.insert(whole, Rc::clone(&parts));
        parts
    }

    /// Puts together the aggregates that `user` takes, unless they are still whole and fresh.
    /// `outermost` is the op in the function's own block that is or holds it.
    fn join_operands(&mut self, user: Op<'c>, outermost: Op<'c>) {
        for (position, whole) in user.operands().enumerate() {
            let defined = self.stretches.get(&Place::Definition(whole));
            let is_usable = match defined {
                Some(_) => defined == self.stretches.get(&Place::User(outermost)),
                None => !self.parts.contains_key(&whole),
            };
            if let Some(shape) = self.shape(whole.ty()).filter(|_| !is_usable) {
                let (builder, parts) = (Builder::before(user), self.parts_of(whole));
                let empty = builder.null(whole.ty());
                let joined = shape.iter().zip(&*parts).fold(empty, |joined, ((path, _), &part)| {
                    builder.insert_into(joined, path, part)
                });
                user.set_operand(position, joined);
            }
        }
    }
}

fn shape_of<'c>(strategy: &Strategy<'c>, whole: Type<'c>) -> Option<Shape<'c>> {
    let is_split = |ty: Type<'c>| ty.is_llvm_aggregate() && strategy.holds_reference(ty);
    let (mut open, mut parts) = (vec![(Vec::new(), is_split(whole).then_some(whole)?)], Vec::new());
    while let Some((path, ty)) = open.pop() {
        if !is_split(ty) {
            parts.push((path, ty));
            continue;
        }
        let members = ty.members();
        let count = ty.array_length().unwrap_or(members.len());
        (parts.len() + open.len() + count <= MOST_PARTS).then_some(())?;
        let member =
            |index: usize| ([&path[..], &[index as i64]].concat(), members[index % members.len()]);
        open.extend((0..count).rev().map(member));
    }
    Some(parts.into())
}

/// The parts at the position that an insert or an extract names. If that lies inside one part, also
/// the rest of the way.
fn locate(shape: &Shape, op: Op) -> (Range<usize>, Vec<i64>) {
    let position: Vec<i64> = member_path(op).collect();
    let order = |path: &Vec<i64>| {
        path.iter().zip(&position).map(|(a, b)| a.cmp(b)).find(|order| order.is_ne())
    };
    let start = shape.partition_point(|(path, _)| order(path).is_some_and(|order| order.is_lt()));
    let end = shape.partition_point(|(path, _)| order(path).is_none_or(|order| order.is_lt()));
    let depth = shape[start..end].first().map_or(position.len(), |(path, _)| path.len());
    (start..end, position.get(depth..).unwrap_or_default().to_vec())
}
