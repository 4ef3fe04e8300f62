//! Reads a function into a [`Snapshot`], and remembers the MLIR behind each of its indices.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use gc_mlir_dialects::{
    gc::{Continuation, Relocate, RelocateFactory, Segment, Statepoint},
    ir::{Block, Builder, Op, Region, Type, Value},
};
use hashbrown::HashMap;

use super::{
    Rewriter,
    plan::{New, Version},
    snapshot::{Held, Origin, Ref, Site, Snapshot, Stretch, Use},
};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    graph::Node,
    model::{Build, Calls, Collects, Flow, Function, Kind, Meaning, is_native},
};

/// The operand behind a [`Use`].
#[derive(Clone, Copy)]
pub struct Operand<'c> {
    pub op: Op<'c>,
    pub position: usize,
    /// The op in the function's own block that is or holds `op`.
    pub outermost: Op<'c>,
}

/// What is behind a [`Site`].
#[derive(Clone, Copy)]
pub struct SiteHandle<'c> {
    /// The statepoint.
    pub op: Op<'c>,
    /// None for a statepoint that is lowered already.
    pub way: Option<Continuation<'c>>,
}

/// The MLIR behind a snapshot.
#[derive(Default)]
pub struct Handles<'c> {
    pub values: PrimaryMap<Ref, Value<'c>>,
    pub sites: PrimaryMap<Site, SiteHandle<'c>>,
    pub uses: Vec<Operand<'c>>,
    /// Each reference that leaves the function's sight, and so must be a base, with the op to
    /// blame.
    pub escapes: Vec<(Ref, Op<'c>)>,
    /// Relocates that were added to name a base. They go again if nothing comes to use them.
    pub provisional: Vec<Op<'c>>,
}

/// The values that a plan has added so far.
pub type Created<'c> = SecondaryMap<New, Option<Value<'c>>>;

impl<'c> Handles<'c> {
    pub fn maker(&self, value: Ref) -> Op<'c> {
        self.values[value].defining_op().expect("an op made it")
    }

    pub fn value(&self, created: &Created<'c>, version: Version) -> Value<'c> {
        match version {
            Version::Original(value) => self.values[value],
            Version::New(new) => created[new].expect("it is created first"),
            Version::Null => unreachable!("null is made for each user"),
        }
    }

    /// `version` as an operand of type `ty`, for an op that goes `at` a place.
    pub fn input(
        &self,
        created: &Created<'c>,
        version: Version,
        at: Builder<'c>,
        ty: Type<'c>,
    ) -> Value<'c> {
        if version == Version::Null {
            at.null(ty)
        } else {
            at.cast(self.value(created, version), ty)
        }
    }

    /// Erases the ops of those `values` that have lost their uses, each before its operand.
    pub fn erase_unused(&self, mut values: Vec<Ref>) {
        values.sort_unstable();
        values.dedup();
        let values = values.into_iter().rev().map(|value| self.values[value]);
        values.filter(|value| !value.is_used()).filter_map(Value::defining_op).for_each(Op::erase);
    }

    /// Erases the provisional relocates that nothing has come to use.
    pub fn finish(self) {
        self.provisional.into_iter().filter(|op| !op.result().is_used()).for_each(Op::erase);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Plain,
    /// A reference, or a vector of them.
    Reference,
    /// An aggregate with a reference inside.
    Holder,
}

/// A reference in deopt state, with the index of its use if that was recorded.
type StateOperand = (Ref, Option<usize>);

pub struct Scanner<'a, 'c> {
    pub(super) function: &'a Function<'c>,
    calls: &'a Calls<'c>,
    flow: &'a Flow<'c>,
    clobbers: bool,
    classes: HashMap<Type<'c>, Class>,
    numbers: HashMap<Value<'c>, Ref>,
    /// The way out of an invoke that each of its successors starts with, and what it holds.
    arrivals: HashMap<Block<'c>, (Continuation<'c>, Vec<StateOperand>)>,
    /// The block being read.
    block: Node,
    pub(super) snapshot: Snapshot<'a>,
    handles: Handles<'c>,
}

impl<'a, 'c> Scanner<'a, 'c> {
    pub fn new<'r: 'a>(rewriter: &Rewriter<'r, 'c>, flow: &'a Flow<'c>) -> Self {
        Self {
            function: rewriter.function,
            calls: &rewriter.program.calls,
            flow,
            clobbers: rewriter.options.clobber,
            arrivals: HashMap::new(),
            classes: HashMap::new(),
            // Few blocks define more, and growing the table costs as much as filling it.
            numbers: HashMap::with_capacity(4 * flow.blocks.len()),
            block: Node::ROOT,
            snapshot: Snapshot::new(&flow.graph),
            handles: Handles::default(),
        }
    }

    /// Every safepoint must be a statepoint in one of the function's own blocks.
    pub fn scan(mut self) -> Outcome<'c, (Snapshot<'a>, Handles<'c>)> {
        let mut merges = Vec::new();
        for node in self.flow.graph.reverse_postorder() {
            self.block = node;
            let block = self.flow.blocks[node];
            for (position, argument) in block.arguments().enumerate() {
                match self.class_of(argument) {
                    Class::Plain => {}
                    Class::Holder => _ = self.define(argument, Origin::Holder),
                    Class::Reference if node == Node::ROOT => {
                        _ = self.define(argument, Origin::Base)
                    }
                    Class::Reference if self.rename_sole_input(argument, position) => {}
                    // Opaque until its inputs have been read.
                    Class::Reference => {
                        merges.push((node, position, self.define(argument, Origin::Opaque)));
                    }
                }
            }
            if let Some((way, held)) = self.arrivals.remove(&block) {
                self.arrive(way, &held);
            }
            block.ops().try_for_each(|op| self.outermost_op(op))?;
        }
        for arguments in merges.chunk_by(|a, b| a.0 == b.0) {
            self.connect(arguments);
        }
        Ok((self.snapshot, self.handles))
    }

    fn class_of(&mut self, value: Value<'c>) -> Class {
        let (ty, strategy) = (value.ty(), &self.function.strategy);
        *self.classes.entry(ty).or_insert_with(|| match () {
            () if strategy.is_movable(ty) => Class::Reference,
            () if strategy.holds_reference(ty) => Class::Holder,
            () => Class::Plain,
        })
    }

    fn number_of(&self, value: Value<'c>) -> Option<Ref> {
        self.numbers.get(&value).copied()
    }

    fn define(&mut self, value: Value<'c>, origin: Origin) -> Ref {
        self.handles.values.push(value);
        let number = self.snapshot.define(self.block, origin);
        self.numbers.insert(value, number);
        number
    }

    /// An argument with one input is that input under another name, and needs no relocates of its
    /// own.
    fn rename_sole_input(&mut self, argument: Value<'c>, position: usize) -> bool {
        let &[edge] = self.flow.graph.incoming(self.block) else {
            return false;
        };
        let input = self.flow.passed_to(edge)(position);
        let number =
            input.filter(|input| input.ty() == argument.ty()).and_then(|i| self.number_of(i));
        number.inspect(|&number| _ = self.numbers.insert(argument, number)).is_some()
    }

    /// Fills in the inputs of the reference arguments of one block.
    fn connect(&mut self, arguments: &[(Node, usize, Ref)]) {
        let block = arguments[0].0;
        let edges = self.flow.graph.incoming(block);
        let first = self.snapshot.inputs.len();
        (self.snapshot.inputs).resize(first + arguments.len() * edges.len(), Ref::new(0));
        for (index, &(.., number)) in arguments.iter().enumerate() {
            self.snapshot.definitions[number].origin =
                Origin::Argument(first + index * edges.len());
        }
        for (turn, &edge) in edges.iter().enumerate() {
            let passed = self.flow.passed_to(edge);
            for (index, &(_, position, number)) in arguments.iter().enumerate() {
                match passed(position).and_then(|input| self.number_of(input)) {
                    Some(input) => self.snapshot.inputs[first + index * edges.len() + turn] = input,
                    None => self.snapshot.definitions[number].origin = Origin::Opaque,
                }
            }
        }
    }

    fn outermost_op(&mut self, op: Op<'c>) -> Outcome<'c> {
        let first_use = self.snapshot.uses.len();
        let takes_references = self.record_uses(op, op);
        if op.has_regions() {
            self.nested_ops(op);
        }
        match op.kind() {
            Kind::Statepoint => {
                self.statepoint(Statepoint::of(op).expect("its kind says so"), first_use)
            }
            Kind::Return => self.record_escapes(op, op.operands()),
            Kind::Relocate => return self.check_projection(op),
            Kind::Result => self.check_projection(op)?,
            _ => self.record_effects(op),
        }
        self.define_results(op, takes_references);
        Ok(())
    }

    /// Reads what is inside an op that stays whole, as if it all ran where the op does.
    fn nested_ops(&mut self, outermost: Op<'c>) {
        self.define_region_arguments(outermost);
        for op in outermost.descendants() {
            let takes_references = self.record_uses(op, outermost);
            self.record_effects(op);
            self.define_results(op, takes_references);
            self.define_region_arguments(op);
        }
    }

    fn define_region_arguments(&mut self, op: Op<'c>) {
        for argument in op.regions().flat_map(Region::blocks).flat_map(Block::arguments) {
            match self.class_of(argument) {
                Class::Plain => {}
                Class::Reference => _ = self.define(argument, Origin::Opaque),
                Class::Holder => _ = self.define(argument, Origin::Holder),
            }
        }
    }

    /// Returns whether any operand is or holds a reference.
    fn record_uses(&mut self, op: Op<'c>, outermost: Op<'c>) -> bool {
        let at = self.snapshot.exits[self.block];
        let mut any = false;
        for (position, operand) in op.operands().enumerate() {
            let Some(value) = self.number_of(operand) else {
                continue;
            };
            any = true;
            // A question about a base needs only that base.
            if self.snapshot.definitions[value].at != at && op.kind() != Kind::PointerBase {
                self.snapshot.uses.push(Use { value, at });
                self.handles.uses.push(Operand { op, position, outermost });
            }
        }
        any
    }

    fn record_escapes(&mut self, op: Op<'c>, values: impl IntoIterator<Item = Value<'c>>) {
        for value in values {
            let number = self.number_of(value);
            self.handles.escapes.extend(number.map(|number| (number, op)));
        }
    }

    fn add_site(&mut self, op: Op<'c>, way: Option<Continuation<'c>>) -> Site {
        self.handles.sites.push(SiteHandle { op, way });
        self.snapshot.add_site(self.block)
    }

    fn record_effects(&mut self, op: Op<'c>) {
        let row = op.row();
        if row.kind != Kind::Call {
            return self.record_escapes(op, row.stored.and_then(|at| op.operands().nth(at)));
        }
        let escapes = match self.calls.classify(op) {
            Collects::Lowered => {
                self.add_site(op, None);
                false
            }
            // Whatever it returns is taken for a base, so it must not be one of its own arguments.
            Collects::Never => op.results().any(|result| self.class_of(result) != Class::Plain),
            _ => true,
        };
        if escapes {
            self.record_escapes(op, op.operands());
        }
    }

    /// `first_use` is the index of the first use that was recorded for its operands.
    fn statepoint(&mut self, statepoint: Statepoint<'c>, first_use: usize) {
        let op = statepoint.op();
        // The bases of a native call's arguments are pinned.
        if !is_native(statepoint) {
            self.record_escapes(op, statepoint.operands(Segment::Arguments));
        }
        let mut held = Vec::new();
        for position in statepoint.positions(Segment::Deopt).filter(|_| statepoint.is_pending()) {
            let uses = &self.handles.uses[first_use..];
            let user = uses.binary_search_by_key(&position, |operand| operand.position).ok();
            let number = self.number_of(op.operand(position));
            held.extend(number.map(|number| (number, user.map(|index| first_use + index))));
        }
        match statepoint.landing_pad().map(|pad| pad.continuation()) {
            None => self.arrive(statepoint.on_return(), &held),
            // Both edges share the live list, so one relocate is enough to hold a value.
            Some(unwind) => {
                for (way, held) in [(statepoint.on_return(), held), (unwind, Vec::new())] {
                    self.arrivals.insert(way.block(), (way, held));
                }
            }
        }
    }

    /// Adds the site for a way out of a statepoint.
    fn arrive(&mut self, way: Continuation<'c>, held: &[StateOperand]) {
        let statepoint = way.statepoint();
        let site = self.add_site(statepoint.op(), Some(way));
        self.snapshot.sites[site].ways = statepoint.op().successors().len().max(1) as u32;
        self.snapshot.held.extend(held.iter().map(|&(value, user)| Held { value, site, user }));
        if !statepoint.is_pending() {
            self.snapshot.sites[site].clobbers = self.clobbers;
            self.define_relocates(way);
        }
    }

    /// Defines the relocates of a finished statepoint, which a later one may have made stale.
    fn define_relocates(&mut self, way: Continuation<'c>) {
        let relocates = way.projections().filter_map(Relocate::of);
        let mut relocates: Vec<_> =
            relocates.map(|r| (r.base_index(), r.derived_index(), r.op().result())).collect();
        relocates.sort_by_key(|&(base, derived, _)| (base != derived, derived, base));

        let mut bases = HashMap::new();
        for (base, derived, value) in relocates {
            if self.class_of(value) != Class::Reference {
                self.define(value, Origin::Holder);
            } else if base == derived {
                bases.insert(base, self.define(value, Origin::Base));
            } else {
                let base = *bases.entry(base).or_insert_with(|| {
                    let (builder, ty) = (way.builder(), way.statepoint().live(base).ty());
                    let added = RelocateFactory::default().create(builder, way, (base, base), ty);
                    self.handles.provisional.extend(added.defining_op());
                    self.define(added, Origin::Base)
                });
                self.define(value, Origin::Relocated(base));
            }
        }
    }

    /// A projection gives addresses as of its own statepoint.
    fn check_projection(&self, op: Op<'c>) -> Outcome<'c> {
        let latest = match self.snapshot.exits[self.block] {
            Stretch::After(site) => self.handles.sites[site].way,
            Stretch::Entry(_) => None,
        };
        if latest == Some(Continuation::of(op)) {
            return Ok(());
        }
        let message = format!("this {} is separated from its statepoint", op.name());
        let help = "put it in the statepoint's block, before the next statepoint";
        Err(Diagnostic::error(op.location(), message, help))
    }

    fn define_results(&mut self, op: Op<'c>, takes_references: bool) {
        for result in op.results() {
            let origin = match self.class_of(result) {
                Class::Plain => continue,
                Class::Holder if op.kind().is_literal() => Origin::Null,
                Class::Holder => Origin::Holder,
                Class::Reference => self.origin(op, takes_references),
            };
            self.define(result, origin);
        }
    }

    /// The operand at `position`, if it is a reference.
    pub(super) fn reference(&mut self, op: Op<'c>, position: usize) -> Option<Ref> {
        let operand = op.operands().nth(position)?;
        (self.class_of(operand) == Class::Reference).then(|| self.number_of(operand))?
    }
}
