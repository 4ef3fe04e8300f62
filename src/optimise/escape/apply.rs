//! Carries the members of each name through its blocks as values.

use gc_mlir_dialects::{
    gc::New,
    ir::{Block, Builder, Op, Type, Value},
};
use hashbrown::HashMap;

use super::names::{Action, Name, Use};
use crate::{
    edit::pass_along_edge,
    graph::{Edge, Node},
    model::{Build, Equality, Flow, Kind, Meaning, Operator, Program, attr, forwarded, is_null},
};

#[derive(Clone)]
enum State<'c> {
    /// The members, and then, if the name may be null, whether it is not.
    Virtual(Vec<Value<'c>>),
    Real(Value<'c>),
}

/// The new arguments of a block, for one name.
struct Inlet<'c> {
    first: usize,
    arguments: Vec<Value<'c>>,
}

struct Dissolver<'a, 'c> {
    program: &'a Program<'c>,
    flow: &'a Flow<'c>,
    /// The block of each edge that has needed one to itself.
    edge_blocks: HashMap<Edge, Block<'c>>,
    /// Those of the names that are block arguments.
    inlets: HashMap<Value<'c>, Inlet<'c>>,
    /// A member may hold what an op gives that is itself to go, so none goes until the end.
    answers: HashMap<Value<'c>, Value<'c>>,
    going: Vec<Op<'c>>,
}

pub fn dissolve<'c>(program: &Program<'c>, flow: &Flow<'c>, names: &[Name<'c>]) {
    let (edge_blocks, inlets, answers, going) = Default::default();
    let mut this = Dissolver { program, flow, edge_blocks, inlets, answers, going };
    names
        .iter()
        .filter(|name| name.value.defining_block().is_some())
        .for_each(|name| this.open(name));
    names.iter().for_each(|name| this.follow(name));
    for op in &this.going {
        for result in op.results() {
            let answers = std::iter::successors(Some(result), |it| this.answers.get(it).copied());
            result.replace_with(answers.last().expect("there is a first"));
        }
    }
    Op::erase_all(&this.going);
}

impl<'c> Dissolver<'_, 'c> {
    /// The jump that is taken for an edge and for no other.
    fn jump_of(&mut self, edge: Edge) -> Op<'c> {
        let flow = self.flow;
        let block = self.edge_blocks.entry(edge).or_insert_with(|| {
            let (branch, arm) = flow.branch(edge);
            if branch.kind() == Kind::Jump {
                return branch.block();
            }
            let (own, passed) =
                (branch.block().insert_block_after(), Vec::from_iter(forwarded(branch, arm)));
            Builder::at_end(own, branch.location()).jump(branch.successor(arm), &passed);
            (0..passed.len()).rev().for_each(|last| branch.erase_forwarded_operand(arm, last));
            branch.set_successor(arm, own);
            own
        });
        block.terminator().expect("it jumps")
    }

    /// Until an edge is filled in, it passes each new argument to itself.
    fn add_inlet(
        &mut self,
        name: &Name<'c>,
        node: Node,
        types: impl Iterator<Item = Type<'c>>,
    ) -> Inlet<'c> {
        let (block, edges) = (self.flow.blocks[node], self.flow.graph.incoming(node));
        let first = block.arguments().len();
        let arguments =
            Vec::from_iter(types.map(|ty| block.add_argument(ty, name.origin.location())));
        for &edge in edges.iter().filter(|_| !arguments.is_empty()) {
            pass_along_edge(self.jump_of(edge), 0, &arguments);
        }
        Inlet { first, arguments }
    }

    fn fill(&mut self, edge: Edge, first: usize, values: impl IntoIterator<Item = Value<'c>>) {
        for (position, value) in (first..).zip(values) {
            self.jump_of(edge).set_operand(position, value);
        }
    }

    /// Gives a name that is a block argument its members.
    fn open(&mut self, name: &Name<'c>) {
        let (flow, program) = (self.flow, self.program);
        let flag = name.may_be_null.then(|| name.value.ty().context().integer_type(1));
        let inlet = self.add_inlet(name, name.home, name.shape.types(program).chain(flag));
        let position =
            flow.blocks[name.home].arguments().position(|it| it == name.value).expect("it is one");
        for &edge in flow.graph.incoming(name.home) {
            let jump = self.jump_of(edge);
            if is_null(jump.operand(position)) {
                self.fill(
                    edge,
                    inlet.first,
                    inlet.arguments.iter().map(|it| Builder::before(jump).zero_of(it.ty())),
                );
            }
        }
        self.inlets.insert(name.value, inlet);
    }

    fn start_of(&self, name: &Name<'c>) -> Vec<Value<'c>> {
        let Some(allocation) = name.value.defining_op() else {
            return self.inlets[&name.value].arguments.clone();
        };
        let (builder, mut given) =
            (Builder::before(allocation), New::of(allocation).into_iter().flat_map(New::values));
        let member =
            |ty| given.next().map_or_else(|| builder.zero_of(ty), |it| builder.cast(it, ty));
        name.shape.types(self.program).map(member).collect()
    }

    fn follow(&mut self, name: &Name<'c>) {
        let (flow, nodes) = (self.flow, name.nodes());
        let stores = name.live_in.iter().flat_map(|&node| name.uses_in(node));
        let stored =
            |it: &Use| if let Action::Store(member) = it.action { Some(member) } else { None };
        let mut changing = Vec::from_iter(stores.filter_map(stored));
        changing.sort_unstable();
        changing.dedup();
        let types = Vec::from_iter(name.shape.types(self.program));
        let mut merges = HashMap::new();
        for &node in nodes[1..].iter().filter(|&&node| flow.graph.incoming(node).len() > 1) {
            let own = match name.real_in.contains(&node) {
                true => vec![real_type(name)],
                false => changing.iter().map(|&member| types[member]).collect(),
            };
            merges.insert(node, self.add_inlet(name, node, own.into_iter()));
        }

        let mut entries = HashMap::<_, _>::from([(name.home, State::Virtual(self.start_of(name)))]);
        let mut at_home = Vec::new();
        for node in nodes {
            let mut state =
                entries.remove(&node).unwrap_or_else(|| match &merges[&node].arguments {
                    arguments if name.real_in.contains(&node) => State::Real(arguments[0]),
                    arguments => {
                        let mut members = Vec::clone(&at_home);
                        changing
                            .iter()
                            .zip(arguments)
                            .for_each(|(&member, &value)| members[member] = value);
                        State::Virtual(members)
                    }
                });
            name.uses_in(node).iter().for_each(|&one| self.step(name, one, &mut state));
            if let (true, State::Virtual(members)) = (node == name.home, &state) {
                at_home.clone_from(members);
            }
            for &edge in flow.graph.outgoing(node) {
                let (target, state) =
                    (flow.graph.target(edge), self.cross(name, edge, state.clone()));
                match (merges.get(&target), state) {
                    (Some(inlet), State::Real(object)) => self.fill(edge, inlet.first, [object]),
                    (Some(inlet), State::Virtual(members)) => {
                        self.fill(edge, inlet.first, changing.iter().map(|&it| members[it]))
                    }
                    (None, state) => {
                        entries.extend(name.live_in.contains(&target).then_some((target, state)))
                    }
                }
            }
        }
    }

    /// Sees to the arguments that an edge passes the name to.
    fn cross(&mut self, name: &Name<'c>, edge: Edge, mut state: State<'c>) -> State<'c> {
        if name.births.contains(&edge) {
            make_real(name, self.jump_of(edge), &mut state);
        }
        for position in name.passes(self.flow, edge) {
            let jump = self.jump_of(edge);
            let argument = jump.successor(0).arguments().nth(position).expect("it is passed");
            match &state {
                &State::Real(object) => {
                    jump.set_operand(position, Builder::before(jump).cast(object, argument.ty()))
                }
                State::Virtual(members) => {
                    let Inlet { first, ref arguments } = self.inlets[&argument];
                    let exists = (members.len() < arguments.len())
                        .then(|| Builder::before(jump).boolean(true));
                    self.fill(edge, first, members.iter().copied().chain(exists));
                }
            }
        }
        state
    }

    fn step(
        &mut self,
        name: &Name<'c>,
        Use { op, position, action, anchor }: Use<'c>,
        state: &mut State<'c>,
    ) {
        if action == Action::Escape {
            make_real(name, anchor, state);
        }
        let builder = Builder::before(anchor);
        let answer = match (action, state) {
            (Action::Pass(..), _) => return,
            (_, &mut State::Real(object)) => {
                return op.set_operand(position, builder.cast(object, op.operand(position).ty()));
            }
            (Action::Load(member), State::Virtual(members)) => {
                builder.cast(members[member], op.result().ty())
            }
            (Action::Store(member), State::Virtual(members)) => {
                members[member] = builder.cast(op.operand(0), members[member].ty());
                return self.going.push(op);
            }
            (Action::KeepAlive, State::Virtual(members)) => {
                for &member in members.iter().filter(|it| it.ty().is_gc_operand()) {
                    builder.perform(Kind::KeepAlive, &[member]).mark(attr::OPTIONAL);
                }
                return self.going.push(op);
            }
            (_, State::Virtual(members)) => {
                self.answer(name, (op, position), members.get(name.shape.members).copied())
            }
        };
        if self.answers.try_insert(op.result(), answer).is_ok() {
            self.going.push(op);
        }
    }

    /// What a query gives for a virtual object, which is there unless `exists` is false.
    fn answer(
        &self,
        name: &Name<'c>,
        (op, position): (Op<'c>, usize),
        exists: Option<Value<'c>>,
    ) -> Value<'c> {
        let (program, builder, layout, ty) =
            (self.program, Builder::before(op), name.shape.layout, op.result().ty());
        match op.kind() {
            Kind::Length => builder
                .constant(64, (name.shape.members - program.layout(layout).fields.len()) as i64),
            Kind::LayoutData => {
                program.data_of(builder, layout, ty).expect("it is a constant object")
            }
            Kind::IsInstance
                if program.extends(layout, op.inherent(attr::LAYOUT).expect("it is verified")) =>
            {
                exists.unwrap_or_else(|| builder.boolean(true))
            }
            _ if let Some(Equality { right, negated, .. }) = Equality::of(op) => {
                // No other name has this object.
                let other = right.map(|_| op.operand(1 - position));
                let is_same = match (other, exists) {
                    (Some(other), _) if name.aliases.contains(&other) => builder.boolean(true),
                    (_, None) => builder.boolean(false),
                    (None, Some(exists)) => builder.not(exists),
                    (Some(left), Some(exists)) => {
                        let both = [
                            builder.not(exists),
                            Equality { left, right: None, negated: false }.build(builder),
                        ];
                        builder.make(builder.home(), Kind::Binary(Operator::And), &both, ty)
                    }
                };
                if negated { builder.not(is_same) } else { is_same }
            }
            _ => builder.boolean(false),
        }
    }
}

fn real_type<'c>(name: &Name<'c>) -> Type<'c> {
    name.origin.result().ty()
}

fn make_real<'c>(name: &Name<'c>, before: Op<'c>, state: &mut State<'c>) {
    if let State::Virtual(members) = state {
        let builder = Builder::before(before).located(name.origin.location());
        *state = State::Real(builder.new_object(name.shape.layout, members, real_type(name)));
    }
}
