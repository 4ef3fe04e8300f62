//! Finds the names of a function, and chooses those that are worth dissolving.
//!
//! Each block argument that a name reaches is taken for one, until an input shows that it is not. So a
//! loop can carry a virtual object. Names only ever go, so this ends.

use cranelift_entity::EntityRef;
use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::{HashMap, HashSet};

use super::names::{Action, Ground, Name, Shape};
use crate::{
    edit::has_editable_edges,
    graph::{Edge, Graph, Node, components},
    model::{Flow, Function, Kind, Meaning, Program, is_null},
};

/// The steps that may be taken for each block, and in any case.
const FUEL: [usize; 2] = [64, 20_000];
/// The allocations of objects that flow together may become so many more.
const MOST_NEW_MAKINGS: usize = 4;

struct Planner<'a, 'c> {
    ground: Ground<'a, 'c>,
    names: Vec<Name<'c>>,
    /// The name that each value is or is a cast of, for as long as that counts as one.
    owners: HashMap<Value<'c>, usize>,
}

/// None, if the fuel has run out.
pub fn choose<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    flow: &Flow<'c>,
) -> Option<Vec<Name<'c>>> {
    let fuel = FUEL[0] * flow.blocks.len() + FUEL[1];
    let ground = Ground { program, function, flow, positions: HashMap::new(), fuel };
    let mut planner = Planner { ground, names: Vec::new(), owners: HashMap::new() };
    planner.find_names();
    planner.ground.fuel = fuel;
    planner.drop_arguments()?;
    Some(planner.worthwhile())
}

impl<'c> Planner<'_, 'c> {
    fn add(&mut self, value: Value<'c>, shape: Shape<'c>, place: (Op<'c>, Node)) {
        if let Some(name) = self.ground.name(value, shape, place) {
            self.owners.extend(name.aliases.iter().map(|&alias| (alias, self.names.len())));
            self.names.push(name);
        }
    }

    /// The block arguments that a name is passed to, each with its block.
    fn targets(&self, name: usize) -> Vec<(Value<'c>, Node)> {
        let (name, flow) = (&self.names[name], self.ground.flow);
        let uses = name.nodes().into_iter().flat_map(|node| name.uses_in(node));
        let target = |action| {
            let Action::Pass(edge, position) = action else { return None };
            let node = flow.graph.target(edge);
            Some((flow.blocks[node].arguments().nth(position)?, node))
        };
        uses.filter_map(|it| target(it.action)).collect()
    }

    fn fed_by(&self, name: usize) -> Vec<usize> {
        self.targets(name).iter().filter_map(|it| self.owners.get(&it.0).copied()).collect()
    }

    /// What each edge passes to a name that is a block argument.
    fn inputs(&self, name: usize) -> Vec<(Edge, Value<'c>)> {
        let (Name { value, home, .. }, flow) = (&self.names[name], self.ground.flow);
        let position = flow.blocks[*home].arguments().position(|it| it == *value);
        let edges = position
            .iter()
            .flat_map(|&at| flow.graph.incoming(*home).iter().map(move |&it| (it, at)));
        edges
            .map(|(edge, at)| (edge, flow.passed_to(edge)(at).expect("the edge is editable")))
            .collect()
    }

    fn is_name(&self, name: usize) -> bool {
        self.owners.contains_key(&self.names[name].value)
    }

    fn find_names(&mut self) {
        let Ground { program, flow, .. } = self.ground;
        for (node, block) in &flow.blocks {
            for op in block.ops().filter(|op| op.kind() == Kind::Alloc) {
                Shape::of(program, op)
                    .into_iter()
                    .for_each(|shape| self.add(op.result(), shape, (op, node)));
            }
        }
        let (mut tried, mut next) = (HashSet::new(), 0);
        while let Some(&Name { shape, origin, .. }) = self.names.get(next) {
            for (argument, node) in self.targets(next) {
                if tried.insert(argument) && has_editable_edges(flow, node) {
                    self.add(argument, shape, (origin, node));
                }
            }
            next += 1;
        }
        let gets_null = |&name: &usize| self.inputs(name).iter().any(|input| is_null(input.1));
        let mut open = Vec::from_iter((0..self.names.len()).filter(gets_null));
        while let Some(name) = open.pop() {
            if !std::mem::replace(&mut self.names[name].may_be_null, true) {
                open.extend(self.fed_by(name));
            }
        }
    }

    fn settle(&mut self, name: usize) -> Option<()> {
        self.ground.spend(self.names[name].live_in.len())?;
        self.names[name].settle(self.ground.flow, |argument| self.owners.contains_key(&argument));
        Some(())
    }

    /// Drops the block arguments that cannot be names.
    fn drop_arguments(&mut self) -> Option<()> {
        (0..self.names.len()).try_for_each(|name| self.settle(name))?;
        let mut open = Vec::from_iter(0..self.names.len());
        while let Some(name) = open.pop() {
            let (own, inputs) = (&self.names[name], self.inputs(name));
            let is_handed_over = |&(edge, input): &(Edge, Value<'c>)| {
                let source = self.owners.get(&input).map(|&it| &self.names[it]);
                is_null(input)
                    || source
                        .is_some_and(|it| it.shape == own.shape && it.handovers.contains(&edge))
            };
            // To make what may be null would take a branch.
            let holds =
                inputs.iter().all(is_handed_over) && !(own.may_be_null && own.makings() > 0);
            if self.is_name(name) && !holds {
                own.aliases.iter().for_each(|alias| _ = self.owners.remove(alias));
                open.extend(self.fed_by(name));
                for source in
                    Vec::from_iter(inputs.iter().filter_map(|it| self.owners.get(&it.1).copied()))
                {
                    self.settle(source)?;
                    open.extend(self.fed_by(source).into_iter().chain([source]));
                }
            }
            self.ground.spend(inputs.len())?;
        }
        Some(())
    }

    /// Whether there is a path on which the object of a name is never made, and that does not just trap.
    fn may_die_virtual(&self, name: &Name<'c>) -> bool {
        let flow = self.ground.flow;
        let is_last = |edge: &Edge| {
            let target = flow.graph.target(*edge);
            !name.live_in.contains(&target)
                && name.passes(flow, *edge).next().is_none()
                && flow.last(target).kind() != Kind::Unreachable
        };
        let mut virtual_exits = name.nodes().into_iter().filter(|&node| !name.is_real_behind(node));
        virtual_exits
            .any(|node| flow.returns(node) || flow.graph.outgoing(node).iter().any(is_last))
    }

    /// The names that hand objects to each other stand or fall together.
    fn webs(&self) -> Vec<Vec<usize>> {
        let live = Vec::from_iter((0..self.names.len()).filter(|&name| self.is_name(name)));
        let links = live.iter().flat_map(|&from| {
            self.fed_by(from).into_iter().flat_map(move |to| [(from, to), (to, from)])
        });
        let graph = Graph::new(
            self.names.len(),
            links.map(|(a, b)| (Node::new(a), Node::new(b))).collect(),
        );
        let (leaders, mut webs) =
            (components(&graph, |_| true), vec![Vec::new(); self.names.len()]);
        live.into_iter().for_each(|name| webs[leaders[name].map_or(name, Node::index)].push(name));
        webs
    }

    fn worthwhile(self) -> Vec<Name<'c>> {
        let (mut chosen, mut going, mut holding) =
            (vec![false; self.names.len()], HashSet::new(), HashSet::new());
        // An object that holds another is usually the later one, and goes first.
        for web in self.webs().into_iter().rev() {
            let names = || web.iter().map(|&name| &self.names[name]);
            let allocations = || names().filter_map(|name| name.value.defining_op());
            let makings: usize = names().map(Name::makings).sum();
            let pays = makings == 0
                || (makings <= allocations().count() + MOST_NEW_MAKINGS
                    && names().any(|it| self.may_die_virtual(it)));
            let uses = || names().flat_map(|name| name.uses.values().flatten());
            let stores = uses().filter(|it| matches!(it.action, Action::Store(_))).map(|it| it.op);
            let goes: HashSet<Op> = stores.chain(allocations()).collect();
            let escapes = || uses().filter(|it| it.action == Action::Escape).map(|it| it.op);
            // No name may be given to a member of another that is dissolved with it.
            if pays
                && holding.is_disjoint(&goes)
                && !escapes().any(|op| goes.contains(&op) || going.contains(&op))
            {
                holding.extend(escapes());
                going.extend(goes);
                web.iter().for_each(|&name| chosen[name] = true);
            }
        }
        self.names
            .into_iter()
            .zip(chosen)
            .filter_map(|(name, is_chosen)| is_chosen.then_some(name))
            .collect()
    }
}
