//! What is done with one name, and where it is alive.

use gc_mlir_dialects::ir::{Attribute, Op, Type, Value};
use hashbrown::{HashMap, HashSet};

use crate::{
    edit::{has_editable_edges, is_editable},
    graph::{Edge, Node},
    model::{
        Equality, Flow, Function, Kind, Length, Meaning, Object, Program, attr, is_reference_cast,
        types_agree,
    },
};

/// An object with more members stays whole.
pub const MOST_MEMBERS: usize = 32;

/// What an object is made as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape<'c> {
    pub layout: Attribute<'c>,
    /// The fields, and then the elements.
    pub members: usize,
}

impl<'c> Shape<'c> {
    /// That of an allocation, or else why it has to stay.
    pub fn of(program: &Program<'c>, allocation: Op<'c>) -> Result<Self, &'static str> {
        let layout = Object::New(allocation).layout();
        let class = program.class(layout);
        let members = match program.length_of(Object::New(allocation)) {
            None => class.object.fields.len(),
            Some(Length::Fixed(length @ 0..)) => {
                class.object.fields.len().saturating_add(length as usize)
            }
            Some(_) => return Err("its length is not known"),
        };
        match members {
            _ if class.has_weak_members() => Err("it has weak members"),
            ..=MOST_MEMBERS => Ok(Self { layout, members }),
            _ => Err("it has more than 32 members"),
        }
    }

    pub fn types(self, program: &Program<'c>) -> impl Iterator<Item = Type<'c>> {
        (0..self.members).map(move |member| program.class(self.layout).type_at(member))
    }

    /// The member that an access names, through whatever layout, if it takes that whole and as it is.
    fn member(self, program: &Program<'c>, access: Op<'c>, ty: Type<'c>) -> Option<usize> {
        let (slot, class) =
            (program.slot_of(access).filter(|it| it.index.is_none())?, program.class(self.layout));
        let mut members = class.object.members().take(self.members);
        members
            .position(|it| it.0 as i64 == slot.offset)
            .filter(|&it| types_agree(class.type_at(it), ty))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// It needs the object itself. It comes first among the actions of one op.
    Escape,
    Load(usize),
    Store(usize),
    /// It asks about the object as a whole.
    Query,
    KeepAlive,
    /// It passes the object to the argument at a position.
    Pass(Edge, usize),
}

#[derive(Clone, Copy)]
pub struct Use<'c> {
    pub op: Op<'c>,
    pub position: usize,
    pub action: Action,
    /// The op in the function's own blocks that is or holds `op`.
    pub anchor: Op<'c>,
}

impl<'c> Action {
    /// What `op` does with its operand at `position`, if that is not to pass it on.
    pub fn of(program: &Program<'c>, shape: Shape<'c>, op: Op<'c>, position: usize) -> Self {
        let class = program.class(shape.layout);
        let action = match op.kind() {
            Kind::HeapLoad => shape.member(program, op, op.result().ty()).map(Self::Load),
            Kind::HeapStore if position == 1 => {
                shape.member(program, op, op.operand(0).ty()).map(Self::Store)
            }
            Kind::Length => class.object.element.as_ref().map(|_| Self::Query),
            Kind::LayoutData => {
                let data = class.data.and_then(|data| program.symbol(data));
                let is_object = data.map(|it| it.kind() == Kind::ConstantObject);
                (is_object == Some(true) && op.result().ty().is_gc_operand()).then_some(Self::Query)
            }
            Kind::IsInstance | Kind::IsInteger => Some(Self::Query),
            Kind::KeepAlive => op.has(attr::OPTIONAL).then_some(Self::KeepAlive),
            _ => Equality::of(op).map(|_| Self::Query),
        };
        action.unwrap_or(Self::Escape)
    }
}

pub struct Name<'c> {
    pub value: Value<'c>,
    pub shape: Shape<'c>,
    /// An allocation that its object may come from.
    pub origin: Op<'c>,
    pub home: Node,
    /// The value and its casts.
    pub aliases: HashSet<Value<'c>>,
    /// Those in each block, in order.
    pub uses: HashMap<Node, Vec<Use<'c>>>,
    /// The blocks at whose start it is alive.
    pub live_in: HashSet<Node>,
    pub may_be_null: bool,
    /// Those of them at whose start it is real.
    pub real_in: HashSet<Node>,
    /// The edges on which it hands its object on while that is virtual.
    pub handovers: HashSet<Edge>,
    /// The edges on which it becomes real.
    pub births: HashSet<Edge>,
}

/// What the names of one function share.
pub struct Ground<'a, 'c> {
    pub program: &'a Program<'c>,
    pub function: &'a Function<'c>,
    pub flow: &'a Flow<'c>,
    /// The positions of the ops of each block that has been asked for.
    pub positions: HashMap<Op<'c>, usize>,
    /// How many more steps may be taken, which keeps the time linear.
    pub fuel: usize,
}

impl<'c> Ground<'_, 'c> {
    pub fn spend(&mut self, steps: usize) -> Option<()> {
        let rest = self.fuel.checked_sub(steps);
        self.fuel = rest.unwrap_or(0);
        rest.map(drop)
    }

    fn position(&mut self, op: Op<'c>) -> usize {
        if !self.positions.contains_key(&op) {
            self.positions.extend(op.block().ops().zip(0..));
        }
        self.positions[&op]
    }

    fn use_by(&self, shape: Shape<'c>, (op, position): (Op<'c>, usize)) -> (Node, Use<'c>) {
        let outer = |op: &Op<'c>| Some(op.block().parent()).filter(|&it| it != self.function.op);
        let anchor = std::iter::successors(Some(op), outer).last().unwrap_or(op);
        let node = self.flow.node_of(anchor.block()).expect("every block is reached");
        let pass = |&edge: &Edge| {
            let passed =
                op.forwarded_operands(self.flow.arm(edge)?).filter(|it| it.contains(&position))?;
            Some(Action::Pass(edge, position - passed.start))
        };
        let action = match anchor {
            _ if anchor != op => Action::Escape,
            _ if is_editable(op) => {
                self.flow.graph.outgoing(node).iter().find_map(pass).unwrap_or(Action::Escape)
            }
            _ => Action::of(self.program, shape, op, position),
        };
        (node, Use { op, position, action, anchor })
    }

    /// None, if nothing can be gained from it or done about it.
    pub fn name(
        &mut self,
        value: Value<'c>,
        shape: Shape<'c>,
        (origin, home): (Op<'c>, Node),
    ) -> Option<Name<'c>> {
        let (mut aliases, mut open) = (HashSet::<_>::from([value]), vec![value]);
        let mut uses = HashMap::<Node, Vec<Use>>::new();
        while let Some(alias) = open.pop() {
            for (op, position) in alias.uses() {
                if is_reference_cast(op) {
                    open.extend(aliases.insert(op.result()).then(|| op.result()));
                    continue;
                }
                let (node, one) = self.use_by(shape, (op, position));
                (node != home || one.action != Action::Escape).then_some(())?;
                uses.entry(node).or_default().push(one);
            }
        }
        for list in uses.values_mut().filter(|list| list.len() > 1) {
            list.sort_by_cached_key(|it| (self.position(it.anchor), it.action));
        }
        let mut open = Vec::from_iter(uses.keys().copied().filter(|&node| node != home));
        let mut live_in = HashSet::from_iter(open.iter().copied());
        while let Some(node) = open.pop() {
            let edges = self.flow.graph.incoming(node).len();
            self.spend(edges)?;
            (edges == 1 || has_editable_edges(self.flow, node)).then_some(())?;
            open.extend(
                self.flow.graph.predecessors(node).filter(|&it| it != home && live_in.insert(it)),
            );
        }
        let (may_be_null, real_in, handovers, births) = Default::default();
        Some(Name {
            value,
            shape,
            origin,
            home,
            aliases,
            uses,
            live_in,
            may_be_null,
            real_in,
            handovers,
            births,
        })
    }
}

impl<'c> Name<'c> {
    /// The blocks that it is alive in, each behind those that dominate it.
    pub fn nodes(&self) -> Vec<Node> {
        let mut nodes = Vec::from_iter(self.live_in.iter().copied().chain([self.home]));
        nodes.sort_unstable();
        nodes
    }

    pub fn uses_in(&self, node: Node) -> &[Use<'c>] {
        self.uses.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The positions of the arguments that an edge passes it to.
    pub fn passes(&self, flow: &Flow<'c>, edge: Edge) -> impl Iterator<Item = usize> {
        // They are the last uses of their block.
        let last = self.uses_in(flow.graph.source(edge)).iter().rev();
        let all = last.map_while(|it| {
            if let Action::Pass(on, at) = it.action { Some((on, at)) } else { None }
        });
        all.filter(move |it| it.0 == edge).map(|it| it.1)
    }

    pub fn escapes_in(&self, node: Node) -> bool {
        self.uses_in(node).iter().any(|it| it.action == Action::Escape)
    }

    pub fn is_real_behind(&self, node: Node) -> bool {
        self.real_in.contains(&node) || self.escapes_in(node)
    }

    /// Works out where it is real, given which block arguments are names.
    pub fn settle(&mut self, flow: &Flow<'c>, is_name: impl Fn(Value<'c>) -> bool) {
        let graph = &flow.graph;
        let edges =
            Vec::from_iter(self.nodes().into_iter().flat_map(|node| graph.outgoing(node)).copied());
        let can_hand_over = |edge: Edge| {
            let (mut positions, target) = (self.passes(flow, edge), graph.target(edge));
            let argument = positions.next().and_then(|at| flow.blocks[target].arguments().nth(at));
            argument.is_some_and(&is_name)
                && positions.next().is_none()
                && !self.live_in.contains(&target)
        };
        let escapes_on =
            |edge: Edge| self.passes(flow, edge).next().is_some() && !can_hand_over(edge);
        let mut real_in = HashSet::new();
        let mut open = Vec::from_iter(
            edges.iter().copied().filter(|&it| escapes_on(it) || self.escapes_in(graph.source(it))),
        );
        while let Some(target) = open.pop().map(|edge| graph.target(edge)) {
            if self.live_in.contains(&target) && real_in.insert(target) {
                open.extend(graph.outgoing(target));
            }
        }
        let is_virtual = |&edge: &Edge| {
            !real_in.contains(&graph.source(edge)) && !self.escapes_in(graph.source(edge))
        };
        let virtual_edges = edges.into_iter().filter(is_virtual);
        let handovers = virtual_edges.clone().filter(|&edge| can_hand_over(edge)).collect();
        let births = virtual_edges
            .filter(|&it| escapes_on(it) || real_in.contains(&graph.target(it)))
            .collect();
        (self.real_in, self.handovers, self.births) = (real_in, handovers, births);
    }

    /// At how many places its object is made.
    pub fn makings(&self) -> usize {
        let first_escapes =
            self.uses.keys().filter(|it| !self.real_in.contains(*it) && self.escapes_in(**it));
        first_escapes.count() + self.births.len()
    }
}
