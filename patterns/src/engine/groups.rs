//! Saturates a function a group of values at a time.
//!
//! A rule only relates terms that are built on one another, so values that share nothing but tokens
//! and literals need no common e-graph. Small graphs stay in the cache, and most groups have the
//! shape of an earlier one, whose outcome is then used again.

use egg::{Id, Language};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{
    Definition, EGraph, Firing, Function, Knowledge, Settings, ValueId,
    analysis::Data,
    classes::{Classes, Node},
    saturate::saturate,
    seeds,
    sets::Sets,
};
use crate::{
    facts::Facts,
    term::{Operator, Term, TypeId},
};

/// A value, as far as the rules can tell. Its operands and its leaf are positions in its group.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Member {
    term: Term,
    ty: Option<TypeId>,
    facts: Facts,
}

/// The saturated graph of a group. Its classes are numbered from 0, and its values are positions.
struct Outcome {
    nodes: Vec<Node>,
    members: Vec<Node>,
    /// With each class, a token or a literal in it, which other groups may have too.
    classes: Vec<(Data, Option<Operator>)>,
    firings: Vec<Firing>,
    added: usize,
    out_of_budget: bool,
}

/// Returns the classes, what fired, and whether the budget ran out.
pub fn saturate_all(function: &Function, settings: Settings) -> (Classes, Vec<Firing>, bool) {
    let count = function.values.len();
    let facts = seeds::argument_facts(function, settings);
    let mut group = Group { values: Vec::new(), shape: Vec::new(), positions: vec![0; count] };
    let mut whole = Whole::new(count);
    let mut known: HashMap<Vec<Member>, Outcome> = HashMap::new();
    let mut spare = count.saturating_mul(settings.budget);
    for values in connect(function).in_order().chunk_by(|a, b| a.0 == b.0) {
        group.values.clear();
        group.shape.clear();
        values.iter().for_each(|&(_, value)| _ = group.add(function, &facts, value as ValueId));
        let outcome = match known.get(&group.shape).filter(|it| it.added <= spare) {
            Some(outcome) => outcome,
            None => {
                let outcome = Outcome::new(function, &group, spare, settings);
                known.entry(group.shape.clone()).insert(outcome).into_mut()
            }
        };
        spare = spare.saturating_sub(outcome.added);
        whole.add(outcome, &group.values);
    }
    (Classes::new(whole.nodes, whole.values, whole.data), whole.firings, whole.out_of_budget)
}

/// Whether each group that uses the value gets a copy of it.
fn is_shared(definition: &Definition) -> bool {
    matches!(definition, Definition::Token(_))
        || matches!(definition, Definition::Op(_, operands) if operands.is_empty())
}

fn connect(function: &Function) -> Sets {
    let mut sets = Sets::new(function.values.len());
    for (user, value) in function.values.iter().enumerate() {
        if let Definition::Op(_, operands) = &value.definition {
            let own = operands.iter().filter(|&&it| !is_shared(&function.values[it].definition));
            own.for_each(|&operand| sets.unite(user, operand));
        }
    }
    sets
}

struct Group {
    values: Vec<ValueId>,
    shape: Vec<Member>,
    /// For each value of the function, its position in the latest group that had it.
    positions: Vec<u32>,
}

impl Group {
    /// Operands that are not shared have been added, so this recurses once at most.
    fn add(&mut self, function: &Function, facts: &[Facts], value: ValueId) -> Id {
        let position = self.positions[value] as usize;
        if self.values.get(position) == Some(&value) {
            return position.into();
        }
        let super::Value { definition, ty, .. } = &function.values[value];
        let (term, facts) = match definition {
            Definition::Op(operator, operands) => {
                let mut positions = [Id::default(); 3];
                for (position, &operand) in positions.iter_mut().zip(operands) {
                    *position = self.add(function, facts, operand);
                }
                (Term::new(*operator, &positions[..operator.operands().len()]), Facts::default())
            }
            _ => (Term::new(Operator::Leaf(self.values.len() as u32), &[]), facts[value]),
        };
        self.positions[value] = self.values.len() as u32;
        self.values.push(value);
        self.shape.push(Member { term, ty: *ty, facts });
        (self.values.len() - 1).into()
    }
}

impl Outcome {
    fn new(function: &Function, group: &Group, spare: usize, settings: Settings) -> Self {
        let mut graph =
            EGraph::new(Knowledge { untyped: function.untyped.clone(), united: Vec::new() });
        let (mut ids, mut origins) = (Vec::<Id>::with_capacity(group.shape.len()), Vec::new());
        for (position, &Member { term, ty, facts }) in group.shape.iter().enumerate() {
            ids.push(match (term.operator, ty) {
                (Operator::Leaf(_), _) => Knowledge::add_leaf(&mut graph, position, ty, facts),
                (Operator::Cast, Some(ty)) => {
                    let ty = graph.add(Term::new(Operator::Type(ty), &[]));
                    graph
                        .add(Term::new(Operator::Cast, &[ids[usize::from(term.children()[0])], ty]))
                }
                _ => graph.add(term.map_children(|operand| ids[usize::from(operand)])),
            });
            origins.resize(graph.nodes().len(), position);
        }
        let before = graph.nodes().len();
        let (firings, out_of_budget) = saturate(&mut graph, origins, spare, settings);

        let (mut numbers, mut classes) = (vec![None; graph.nodes().len()], Vec::new());
        let mut number = |id: Id| {
            *numbers[usize::from(graph.find(id))].get_or_insert_with(|| {
                classes.push((graph[id].data, None));
                Id::from(classes.len() - 1)
            })
        };
        let nodes = Vec::from_iter(graph.nodes().iter().enumerate().map(|(id, term)| Node {
            term: term.map_children(&mut number),
            class: number(id.into()),
        }));
        for Node { term, class } in nodes.iter().filter(|node| node.term.is_leaf()) {
            // A leaf without a type may be a token, which its shape does not tell.
            if !matches!(term.operator, Operator::Leaf(at) if group.shape[at as usize].ty.is_some())
            {
                let shared = &mut classes[usize::from(*class)].1;
                *shared = (*shared).max(Some(term.operator));
            }
        }
        let members = ids.iter().map(|&id| nodes[usize::from(id)]).collect();
        Self { added: nodes.len() - before, nodes, members, classes, firings, out_of_budget }
    }
}

/// The outcomes of the groups so far, in the function's own numbers.
struct Whole {
    nodes: Vec<Node>,
    values: Vec<Node>,
    data: Vec<Data>,
    leaves: Vec<Option<Id>>,
    literals: HashMap<Operator, Option<Id>>,
    firings: Vec<Firing>,
    out_of_budget: bool,
}

impl Whole {
    fn new(count: usize) -> Self {
        let unread = Node { term: Term::new(Operator::Leaf(0), &[]), class: Id::default() };
        Self {
            nodes: Vec::with_capacity(count),
            values: vec![unread; count],
            data: Vec::with_capacity(count),
            leaves: vec![None; count],
            literals: HashMap::new(),
            firings: Vec::new(),
            out_of_budget: false,
        }
    }

    fn add(&mut self, outcome: &Outcome, values: &[ValueId]) {
        let first_new = Id::from(self.data.len());
        let class = |&(data, shared): &(Data, Option<Operator>)| {
            let known = match shared {
                Some(Operator::Leaf(at)) => &mut self.leaves[values[at as usize]],
                Some(literal) => self.literals.entry(literal).or_default(),
                None => &mut None,
            };
            *known.get_or_insert_with(|| {
                self.data.push(data);
                Id::from(self.data.len() - 1)
            })
        };
        let classes: SmallVec<[Id; 32]> = outcome.classes.iter().map(class).collect();
        let renumbered = |node: &Node| {
            let mut term = node.term.map_children(|operand| classes[usize::from(operand)]);
            if let Operator::Leaf(at) = &mut term.operator {
                *at = values[*at as usize] as u32;
            }
            Node { term, class: classes[usize::from(node.class)] }
        };
        let is_new = |node: &&Node| {
            let class = usize::from(node.class);
            classes[class] >= first_new || outcome.classes[class].1 != Some(node.term.operator)
        };
        self.nodes.extend(outcome.nodes.iter().filter(is_new).map(renumbered));
        for (&value, member) in values.iter().zip(&outcome.members) {
            self.values[value] = renumbered(member);
        }
        let firing = |it: &Firing| Firing { rule: it.rule, value: values[it.value] };
        self.firings.extend(outcome.firings.iter().map(firing));
        self.out_of_budget |= outcome.out_of_budget;
    }
}
