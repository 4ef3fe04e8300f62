//! Statepoints, the ways out of them, and their relocates.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{
    ffi::{self, GcStatepointParts},
    ir::{Attribute, Block, Builder, Callee, NewOp, Op, Type, Value},
};

view! {
    /// A call at which objects may move. An invoke is one too.
    Statepoint = "gc.statepoint" | "gc.invoke"
}

/// The groups of a statepoint's operands, in order.
#[derive(Clone, Copy, Debug)]
pub enum Segment {
    /// The callee of an indirect call.
    Callee,
    /// The arguments of the call.
    Arguments,
    /// Values that the runtime may read while the call runs.
    Deopt,
    /// Values for a transition into code of another collector.
    Transition,
    /// The references that are needed after the call.
    Live,
}

impl<'c> Statepoint<'c> {
    /// The flag that marks a transition.
    pub const TRANSITION: i64 = 1;
    /// The flag for deopt state that is needed only as the call starts.
    pub const LIVE_IN: i64 = 2;

    /// The positions of one group of operands.
    pub fn positions(self, segment: Segment) -> Range<usize> {
        // SAFETY: the op is a statepoint, which stores five sizes, and they are copied at once.
        let sizes = unsafe { *ffi::gcStatepointSegments(self.0.raw).cast::<[i32; 5]>() };
        let start = sizes[..segment as usize].iter().sum::<i32>() as usize;
        start..start + sizes[segment as usize] as usize
    }

    /// One group of operands.
    pub fn operands(self, segment: Segment) -> impl ExactSizeIterator<Item = Value<'c>> + Clone {
        self.0.operands_at(self.positions(segment))
    }

    /// One entry of the live list.
    pub fn live(self, index: usize) -> Value<'c> {
        self.0.operand(self.positions(Segment::Live).start + index)
    }

    /// The numbers of the frame's slots that hold roots.
    pub fn slots(self) -> impl Iterator<Item = u32> {
        let listed = self.0.inherent("slots").into_iter();
        listed.flat_map(Attribute::i32_elements).map(i32::cast_unsigned)
    }

    /// Replaces the list of slots.
    pub fn set_slots(self, slots: impl IntoIterator<Item = u32>) {
        match &Vec::from_iter(slots.into_iter().map(u32::cast_signed))[..] {
            [] => self.0.remove_attribute("slots"),
            slots => self.0.set_attribute("slots", self.0.context().i32_array(slots)),
        }
    }

    /// What is called.
    pub fn callee(self) -> Callee<'c> {
        let direct = self.0.inherent("callee");
        direct.map_or_else(|| Callee::Indirect(self.0.operand(0)), Callee::Direct)
    }

    /// The types that the callee returns.
    pub fn result_types(self) -> impl Iterator<Item = Type<'c>> {
        (self.0.inherent("result_types").into_iter()).flat_map(Attribute::types)
    }

    /// Whether the live list has yet to be worked out.
    pub fn is_pending(self) -> bool {
        self.0.inherent("pending").is_some()
    }

    /// Whether there is deopt state, even an empty one.
    pub fn has_deopt(self) -> bool {
        self.0.inherent("has_deopt").is_some()
    }

    /// Whether it marks a transition into other code.
    pub fn is_transition(self) -> bool {
        self.flags().is_some_and(|flags| flags & Self::TRANSITION != 0)
            || !self.positions(Segment::Transition).is_empty()
    }

    /// The id that the stack map records.
    pub fn id(self) -> Option<i64> {
        self.0.inherent("id")?.as_integer()
    }

    /// How many bytes of no-ops stand in for the call.
    pub fn patch_bytes(self) -> Option<i64> {
        self.0.inherent("patch_bytes")?.as_integer()
    }

    /// LLVM's statepoint flags.
    pub fn flags(self) -> Option<i64> {
        self.0.inherent("flags")?.as_integer()
    }

    /// Sets the id, the number of patch bytes and the flags, as far as they are given.
    pub fn set_numbers(self, numbers: [Option<i64>; 3]) {
        let fields = [("id", 64), ("patch_bytes", 32), ("flags", 32)].into_iter().zip(numbers);
        for ((name, width), number) in fields.filter_map(|(field, n)| Some((field, n?))) {
            self.0.set_attribute(name, self.0.context().integer(width, number));
        }
    }

    /// One of the [`Self::call_attributes`].
    pub fn call_attribute(self, name: &str) -> Option<Attribute<'c>> {
        self.call_attributes()?.get(name)
    }

    /// Sets one of the [`Self::call_attributes`].
    pub fn set_call_attribute(self, name: &str, value: Attribute<'c>) {
        let (context, kept) = (self.0.context(), self.call_attributes());
        let others =
            kept.into_iter().flat_map(Attribute::entries).filter(|it| it.0.as_str() != name);
        let all = context.dictionary(others.chain([(context.name(name), value)]));
        self.0.set_attribute("call_attrs", all);
    }

    /// Replaces a pending statepoint with one that makes the call which `change` leaves.
    pub fn rebuild(self, change: impl FnOnce(&mut PendingCall<'c>)) -> Self {
        self.rebuild_to(Vec::from_iter(self.0.successors()).try_into().ok(), change)
    }

    /// The same, and with blocks to go `to`, the new one is an invoke.
    pub fn rebuild_to(
        self,
        to: Option<[Block<'c>; 2]>,
        change: impl FnOnce(&mut PendingCall<'c>),
    ) -> Self {
        let mut call = PendingCall {
            callee: self.callee(),
            arguments: self.operands(Segment::Arguments).collect(),
            results: self.result_types().collect(),
            deopt: self.has_deopt().then(|| self.operands(Segment::Deopt).collect()),
            transition: self.is_transition().then(|| self.operands(Segment::Transition).collect()),
            attributes: self.call_attributes(),
        };
        change(&mut call);

        let new = Builder::before(self.0).pending_statepoint(&call, to);
        new.set_numbers([self.id(), self.patch_bytes(), self.flags()]);
        self.0.replace_with([new.0.result()]);
        new
    }

    /// The attributes of the call that this stands for, as a dictionary.
    pub fn call_attributes(self) -> Option<Attribute<'c>> {
        self.0.inherent("call_attrs")
    }

    /// The landing pad, if this is an invoke.
    pub fn landing_pad(self) -> Option<LandingPad<'c>> {
        self.0.successors().nth(1)?.ops().next().and_then(LandingPad::of)
    }

    /// Where the function goes on when the callee returns.
    pub fn on_return(self) -> Continuation<'c> {
        Continuation(self.0)
    }

    /// Where the function goes on: [`Self::on_return`], and then any landing pad.
    pub fn continuations(self) -> impl Iterator<Item = Continuation<'c>> {
        std::iter::once(self.on_return()).chain(self.landing_pad().map(LandingPad::continuation))
    }

    /// The relocates and results, on both edges of an invoke.
    pub fn projections(self) -> impl Iterator<Item = Op<'c>> {
        self.continuations().flat_map(Continuation::projections)
    }

    /// Replaces the deopt state.
    pub fn set_deopt(self, values: &[Value<'c>]) {
        mlir!(gcStatepointSetDeopt(self.0.raw, values.len(), values.as_ptr().cast()));
    }

    /// Replaces the live list, and marks it as worked out.
    pub fn set_live(self, values: &[Value<'c>]) {
        let start = values.as_ptr().cast();
        mlir!(gcStatepointSetLive(self.0.raw, values.len(), start));
    }
}

view! {
    /// Where an invoke goes on when its callee throws.
    LandingPad = "gc.landingpad"
}

impl<'c> LandingPad<'c> {
    /// The exception, if the pad takes it.
    pub fn exception(self) -> Option<Value<'c>> {
        self.0.results().nth(1)
    }

    /// The pad as the owner of relocates.
    pub fn continuation(self) -> Continuation<'c> {
        Continuation(self.0)
    }
}

/// One way out of a statepoint, with a token and projections of its own. An invoke has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Continuation<'c>(Op<'c>);

impl<'c> Continuation<'c> {
    /// The one that a verified `gc.relocate` or `gc.result` belongs to.
    pub fn of(projection: Op<'c>) -> Self {
        Self(projection.operand(0).defining_op().expect("it is verified"))
    }

    /// The statepoint that this leaves.
    pub fn statepoint(self) -> Statepoint<'c> {
        let invoke = || self.0.operand(0).defining_op().and_then(Statepoint::of);
        Statepoint::of(self.0).or_else(invoke).expect("it is verified")
    }

    /// What its projections take.
    pub fn token(self) -> Value<'c> {
        self.0.result()
    }

    /// Its relocates and results.
    pub fn projections(self) -> impl Iterator<Item = Op<'c>> {
        self.token().uses().map(|(user, _)| user).filter(|user| !user.is("gc.landingpad"))
    }

    /// The block that its projections belong in.
    pub fn block(self) -> Block<'c> {
        self.0.successors().next().unwrap_or_else(|| self.0.block())
    }

    /// Inserts first thing on this way, but behind a `gc.result` that stands there.
    pub fn builder(self) -> Builder<'c> {
        let normal = self.0.successors().next();
        let first = normal.map_or_else(|| self.0.next(), |block| block.ops().next());
        let builder = match (first.filter(|op| op.is("gc.result")), normal) {
            (Some(result), _) => Builder::after(result),
            (None, Some(block)) => Builder::at_start(block, self.0.location()),
            (None, None) => Builder::after(self.0),
        };
        builder.located(self.0.location())
    }
}

/// A call to turn into a pending statepoint.
pub struct PendingCall<'c> {
    /// What is called. A symbol must be flat.
    pub callee: Callee<'c>,
    /// The arguments.
    pub arguments: SmallVec<[Value<'c>; 8]>,
    /// The types of the results.
    pub results: SmallVec<[Type<'c>; 2]>,
    /// The deopt state, if there is any.
    pub deopt: Option<Vec<Value<'c>>>,
    /// The transition's operands, if the call is one.
    pub transition: Option<Vec<Value<'c>>>,
    /// A dictionary of the call's attributes.
    pub attributes: Option<Attribute<'c>>,
}

impl<'c> PendingCall<'c> {
    /// A call with no arguments and no result.
    pub fn of(callee: Callee<'c>) -> Self {
        let (arguments, results) = Default::default();
        Self { callee, arguments, results, deopt: None, transition: None, attributes: None }
    }
}

view! {
    /// The address of a live reference after a statepoint.
    Relocate = "gc.relocate"
}

impl<'c> Relocate<'c> {
    /// The statepoint that this belongs to.
    pub fn statepoint(self) -> Statepoint<'c> {
        Continuation::of(self.0).statepoint()
    }

    /// The index of the base in the live list.
    pub fn base_index(self) -> usize {
        self.index("base")
    }

    /// The index of the derived pointer in the live list.
    pub fn derived_index(self) -> usize {
        self.index("derived")
    }

    /// The base and the derived pointer, as they were before the statepoint.
    pub fn inputs(self) -> [Value<'c>; 2] {
        [self.base_index(), self.derived_index()].map(|index| self.statepoint().live(index))
    }

    fn index(self, name: &str) -> usize {
        let index = self.0.inherent(name).and_then(Attribute::as_integer);
        index.expect("it is verified") as usize
    }
}

/// Creates relocates, and keeps the attributes for their indices so that each is interned once.
#[derive(Default)]
pub struct RelocateFactory<'c> {
    indices: Vec<Attribute<'c>>,
}

impl<'c> RelocateFactory<'c> {
    /// Inserts a relocate of type `ty` for the entries `(base, derived)` of the live list.
    pub fn create(
        &mut self,
        builder: Builder<'c>,
        way: Continuation<'c>,
        (base, derived): (usize, usize),
        ty: Type<'c>,
    ) -> Value<'c> {
        for index in self.indices.len()..=base.max(derived) {
            self.indices.push(ty.context().integer(32, index as i64));
        }
        let [base, derived] = [base, derived].map(|index| self.indices[index].raw);
        let op =
            mlir!(gcCreateRelocate(builder.location.raw, way.token().raw, base, derived, ty.raw));
        builder.insert(op).result()
    }
}

impl<'c> Builder<'c> {
    /// Inserts the landing pad of `invoke` that stands for `model`, an `llvm.landingpad`. It takes
    /// the exception unless the model gives a token that is not resumed.
    pub fn landing_pad(self, invoke: Statepoint<'c>, model: Op<'c>) -> LandingPad<'c> {
        let token = invoke.0.result();
        let given = model.result();
        let is_resumed = || given.uses().any(|(user, _)| user.is("llvm.resume"));
        let exception = (!given.ty().is_llvm_token() || is_resumed()).then(|| given.ty());
        LandingPad(self.create(NewOp {
            operands: &Vec::from_iter([token].into_iter().chain(model.operands())),
            results: &Vec::from_iter([token.ty()].into_iter().chain(exception)),
            attributes: model.inherent("cleanup").map(|unit| ("cleanup", unit)).as_slice(),
            ..NewOp::named("gc.landingpad")
        }))
    }

    /// Inserts a pending statepoint, without projections. With blocks to go `to`, it is an invoke
    /// that unwinds to the second, and is whole once that has its landing pad.
    pub fn pending_statepoint(
        self,
        call: &PendingCall<'c>,
        to: Option<[Block<'c>; 2]>,
    ) -> Statepoint<'c> {
        let (symbol, value) = match call.callee {
            Callee::Direct(symbol) => (Some(symbol), None),
            Callee::Indirect(value) => (None, Some(value)),
        };
        let segments = [
            value.as_slice(),
            &call.arguments,
            call.deopt.as_deref().unwrap_or_default(),
            call.transition.as_deref().unwrap_or_default(),
            &[],
        ];
        let operands: SmallVec<[Value; 8]> = segments.into_iter().flatten().copied().collect();
        let parts = GcStatepointParts {
            callee: Attribute::raw_or_null(symbol),
            attributes: Attribute::raw_or_null(call.attributes),
            operands: operands.as_ptr().cast(),
            result_types: call.results.as_ptr().cast(),
            result_count: call.results.len(),
            successors: to.as_ref().map_or(std::ptr::null(), |blocks| blocks.as_ptr().cast()),
            segments: segments.map(|segment| segment.len() as i32),
            has_deopt: call.deopt.is_some(),
            has_transition: call.transition.is_some(),
        };
        // SAFETY: the lists in `parts` have the lengths that it states, and outlive the call.
        let op = unsafe { ffi::gcCreatePendingStatepoint(self.location.raw, &parts) };
        Statepoint(self.insert(op))
    }
}
