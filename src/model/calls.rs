//! Calls: their parts, and which of them are safepoints.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Attribute, Call, Callee, Context, Op, Value},
};
use gc_mlir_maps::regions;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{
    Collects, Dialect, Kind, Meaning, Resumption, Row, attr, body_of, claims, constant_integer,
    directives, is_declared_leaf, is_known_leaf, is_outlined,
};

/// The tags of the operand bundles that a statepoint has.
pub const DEOPT: &str = "deopt";
pub const TRANSITION: &str = "gc-transition";
pub const LIVE: &str = "gc-live";

/// The inherent attributes that a call keeps as a statepoint. The others are bookkeeping, or are
/// claims about memory, which do not hold for a call that collects.
const KEPT: [&str; 10] = [
    attr::CCONV,
    attr::TAIL_CALL_KIND,
    attr::ARG_ATTRS,
    "branch_weights",
    "convergent",
    "fastmathFlags",
    attr::NO_INLINE,
    attr::NO_UNWIND,
    attr::RES_ATTRS,
    attr::VAR_CALLEE_TYPE,
];

/// What a module's symbols mean for the calls of them.
pub struct Calls<'c> {
    /// The callees that are no plain safepoints.
    classes: HashMap<Attribute<'c>, Collects>,
    pub(super) resumptions: HashMap<Attribute<'c>, Resumption>,
    must_tail: Attribute<'c>,
    /// Those under which a call that is marked `tail` is guaranteed to be one.
    tail_conventions: [Attribute<'c>; 2],
    tail: Attribute<'c>,
    no_tail: Attribute<'c>,
    /// The values that `llvm.call` gives its attributes when nothing is said.
    defaults: [Attribute<'c>; 3],
}

impl<'c> Calls<'c> {
    pub fn new(context: Context<'c>) -> Self {
        let parse = |text: &str| context.parse_attribute(&format!("#llvm.{text}"));
        Self {
            classes: HashMap::new(),
            resumptions: HashMap::new(),
            must_tail: parse("tailcallkind<musttail>"),
            tail_conventions: ["cconv<tailcc>", "cconv<swifttailcc>"].map(parse),
            tail: parse("tailcallkind<tail>"),
            no_tail: parse("tailcallkind<notail>"),
            defaults: ["cconv<ccc>", "tailcallkind<none>", "fastmath<none>"].map(parse),
        }
    }

    pub(super) fn add_function(&mut self, function: Op<'c>, symbol: Attribute<'c>) {
        let name = symbol.as_str().unwrap_or_default();
        self.resumptions.extend(Resumption::of_function(function, name).map(|it| (symbol, it)));
        if Row::of_function(name).is_some_and(|row| row.kind == Kind::LoweredStatepoint) {
            self.classes.insert(symbol, Collects::Lowered);
        } else if function.has(attr::NATIVE) {
            // Other threads collect while it runs, whatever its name.
        } else if is_declared_leaf(function)
            || function.has(attr::INFERRED_LEAF)
            || (body_of(function).is_none() && is_known_leaf(function, name))
        {
            self.add_leaf(symbol);
        }
    }

    pub fn add_leaf(&mut self, symbol: Attribute<'c>) {
        self.classes.insert(symbol, Collects::Never);
    }

    pub fn is_leaf(&self, symbol: Attribute<'c>) -> bool {
        self.classes.get(&symbol) == Some(&Collects::Never)
    }

    /// Whether a call says that it must, should or must not be a tail call.
    pub fn has_tail_mark(&self, call: Op<'c>) -> bool {
        call.inherent(attr::TAIL_CALL_KIND).is_some_and(|kind| !self.defaults.contains(&kind))
            || call.has(attr::TAIL)
    }

    pub fn forbids_tail(&self, call: Op<'c>) -> bool {
        call.inherent(attr::TAIL_CALL_KIND) == Some(self.no_tail)
    }

    pub fn forbid_tail(&self, call: Op<'c>) {
        call.set_attribute(attr::TAIL_CALL_KIND, self.no_tail);
    }

    /// Whether a call is made under a convention that guarantees tail calls.
    pub fn has_tail_convention(&self, call: Op<'c>) -> bool {
        call.inherent(attr::CCONV).is_some_and(|own| self.tail_conventions.contains(&own))
    }

    /// Marks a call `tail` if it is marked `musttail`, and says whether it was.
    pub fn weaken_must_tail(&self, call: Op<'c>) -> bool {
        let must = call.inherent(attr::TAIL_CALL_KIND) == Some(self.must_tail);
        must.then(|| call.set_attribute(attr::TAIL_CALL_KIND, self.tail)).is_some()
    }

    /// Says in LLVM's words that a call must, or only should, be a tail call.
    pub fn mark_tail(&self, call: Op<'c>, must: bool) {
        call.set_attribute(attr::TAIL_CALL_KIND, if must { self.must_tail } else { self.tail });
    }

    pub fn is_guaranteed_tail(&self, call: Op<'c>) -> bool {
        if call.has(attr::TAIL) {
            return true;
        }
        let kind = call.inherent(attr::TAIL_CALL_KIND);
        let returns =
            |next: Op<'c>| next.kind() == Kind::Return && next.operands().eq(call.results());
        let has_convention = || {
            self.has_tail_convention(call)
                && call.block().parent().inherent(attr::CCONV) == call.inherent(attr::CCONV)
        };
        kind == Some(self.must_tail)
            || (kind == Some(self.tail) && has_convention() && call.next().is_some_and(returns))
    }

    /// Whether a [`Kind::Call`] may collect.
    pub fn classify(&self, call: Op<'c>) -> Collects {
        match direct_callee(call).and_then(|symbol| self.classes.get(&symbol)) {
            Some(&class) if class == Collects::Lowered || !call.has(attr::NATIVE) => class,
            _ if is_declared_leaf(call) => Collects::Never,
            _ if self.is_guaranteed_tail(call) || is_outlined(call) => Collects::Frameless,
            _ => Collects::Pending,
        }
    }

    /// Whether `op` is a call that must become a statepoint.
    pub fn needs_marking(&self, op: Op<'c>) -> bool {
        op.kind() == Kind::Call && self.classify(op) == Collects::Pending
    }

    /// The attributes that a statepoint keeps of `call`, as a dictionary.
    pub fn kept_attributes(&self, call: Op<'c>) -> Option<Attribute<'c>> {
        let context = call.context();
        let inherent = KEPT.into_iter().filter_map(|name| {
            let value = call.inherent(name)?;
            (!self.defaults.contains(&value)).then(|| (context.name(name), value))
        });
        let others = call.discardable_attributes().filter_map(|(name, value)| {
            let goes = |entry| directives::is_absorbed(entry) || claims::is_about_a_call(entry);
            match name.as_str() {
                attr::CALL_PASSTHROUGH => {
                    Some(directives::without(value, goes)).filter(|it| it.elements().len() > 0)
                }
                _ => Some(value),
            }
            .map(|value| (name, value))
        });
        let kept: SmallVec<[_; 8]> = inherent.chain(others).collect();
        (!kept.is_empty()).then(|| context.dictionary(kept))
    }
}

/// The callee and the arguments of a call, a statepoint, or a call of an intrinsic by its name.
pub fn call_parts(op: Op<'_>) -> Option<Call<'_>> {
    match op.kind() {
        Kind::Call => op.as_call(),
        Kind::Statepoint => Statepoint::of(op)
            .map(|it| Call { callee: it.callee(), arguments: it.positions(Segment::Arguments) }),
        _ => {
            let name = op.names_intrinsic().then(|| op.inherent("intrin"))??.as_bytes()?;
            let count = op.inherent("operandSegmentSizes")?.i32_elements().next()?;
            let callee = Callee::Direct(op.context().symbol(name));
            Some(Call { callee, arguments: 0..count as usize })
        }
    }
}

/// The symbol that a call or a statepoint calls.
pub fn direct_callee(op: Op<'_>) -> Option<Attribute<'_>> {
    match op.kind().calls().then(|| call_parts(op))??.callee {
        Callee::Direct(symbol) => Some(symbol),
        Callee::Indirect(_) => None,
    }
}

/// The arguments of any call, or all operands of another op.
pub fn arguments_of(op: Op<'_>) -> SmallVec<[Value<'_>; 8]> {
    op.operands_at(call_parts(op).map_or(0..op.operand_count(), |call| call.arguments)).collect()
}

/// The `gc.deopt_state` of a `gc.call`.
pub fn state_of(call: Op<'_>) -> Option<Op<'_>> {
    call.is_of(Dialect::Gc, Kind::Call).then(|| call.operand(0).defining_op())?
}

/// Whether `op` is an `llvm.invoke`.
pub fn is_invoke(op: Op) -> bool {
    op.is_of(Dialect::Llvm, Kind::Call) && op.successors().len() > 0
}

/// Whether `op` is a `func.call` or an `llvm.call` with a fixed signature and no bundle.
pub fn is_simple_call(op: Op) -> bool {
    (op.is("func.call") || op.is("llvm.call"))
        && !op.has(attr::VAR_CALLEE_TYPE)
        && bundles(op).is_empty()
}

/// Whether a call asks for what only a statepoint gives: deopt state, a transition, an id, or room
/// to be patched into another call.
pub fn is_special_call(call: Op) -> bool {
    state_of(call).is_some()
        || call.has(attr::NATIVE)
        || !bundles(call).is_empty()
        || directives::entries(call).any(directives::is_absorbed)
}

/// Whether a statepoint is a native call that has been expanded.
pub fn is_native(statepoint: Statepoint) -> bool {
    statepoint.flags().is_some_and(|flags| flags & Statepoint::TRANSITION != 0)
        && statepoint.call_attribute(attr::NATIVE).is_some()
}

/// Each tag of a call in the LLVM dialect, with its operands, which come last among the call's.
pub fn bundles(call: Op<'_>) -> Vec<(&str, Vec<Value<'_>>)> {
    let Some(tags) = call.inherent("op_bundle_tags") else {
        return Vec::new();
    };
    let sizes = || call.inherent("op_bundle_sizes").into_iter().flat_map(Attribute::i32_elements);
    let mut start = call.operand_count() - sizes().sum::<i32>() as usize;
    let bundles = tags.elements().zip(sizes()).map(|(tag, size)| {
        let operands = call.operands_at(start..start + size as usize);
        start += size as usize;
        (tag.as_str().unwrap_or_default(), operands.collect())
    });
    bundles.collect()
}

/// The operands of a call's bundle.
pub fn bundle<'c>(call: Op<'c>, tag: &str) -> Option<Vec<Value<'c>>> {
    bundles(call).into_iter().find(|bundle| bundle.0 == tag).map(|bundle| bundle.1)
}

/// The stack memory that a lowered statepoint lists as roots, in the tail of its deopt values.
pub fn listed_regions(call: Op<'_>) -> Vec<gc_mlir_maps::Region<Value<'_>>> {
    let split = |values: Vec<_>| Some(regions::split_off(&values, constant_integer).ok()?.1);
    bundle(call, DEOPT).and_then(split).unwrap_or_default()
}
