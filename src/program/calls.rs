//! Which calls are safepoints.

use gc_mlir_dialects::ir::{Attribute, Callee, Context, Op};
use hashbrown::{HashMap, HashSet};

use super::{body_of, leaves, resumptions::Resumption};
use crate::{expand::native::NATIVE, foreign};

/// What a call means for the caller's references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallClass {
    /// Nothing moves.
    Leaf,
    /// Objects may move, so it must become a statepoint.
    Safepoint,
    /// A guaranteed tail call: the caller's frame, and all its roots, are gone by then. Also a
    /// foreign call that is all that its function does, and gets its roots once it is lowered.
    Tail,
    /// A call of LLVM's statepoint intrinsic, whose roots are settled.
    Lowered,
}

/// Classifies the calls in one module.
pub struct Calls<'c> {
    leaves: HashSet<Attribute<'c>>,
    statepoint_intrinsics: HashSet<Attribute<'c>>,
    resumptions: HashMap<Attribute<'c>, Resumption>,
    must_tail: Attribute<'c>,
    /// Those under which a call that is marked `tail` is guaranteed to be one.
    tail_conventions: [Attribute<'c>; 2],
    tail: Attribute<'c>,
    /// The values that `llvm.call` gives its attributes when nothing is said.
    defaults: [Attribute<'c>; 3],
}

impl<'c> Calls<'c> {
    pub(super) fn new(context: Context<'c>) -> Self {
        let defaults = ["#llvm.cconv<ccc>", "#llvm.tailcallkind<none>", "#llvm.fastmath<none>"];
        Self {
            leaves: HashSet::new(),
            resumptions: HashMap::new(),
            statepoint_intrinsics: HashSet::new(),
            must_tail: context.parse_attribute("#llvm.tailcallkind<musttail>"),
            tail_conventions: ["tailcc", "swifttailcc"]
                .map(|name| context.parse_attribute(&format!("#llvm.cconv<{name}>"))),
            tail: context.parse_attribute("#llvm.tailcallkind<tail>"),
            defaults: defaults.map(|text| context.parse_attribute(text)),
        }
    }

    pub(super) fn add_function(&mut self, function: Op<'c>, symbol: Attribute<'c>) {
        let name = symbol.as_str().unwrap_or_default();
        self.resumptions.extend(Resumption::of_function(function, name).map(|it| (symbol, it)));
        if name.starts_with("llvm.experimental.gc.statepoint") {
            self.statepoint_intrinsics.insert(symbol);
        } else if function.attribute(NATIVE).is_some() {
            // Other threads collect while it runs, whatever its name.
        } else if leaves::is_declared_leaf(function)
            || leaves::is_inferred_leaf(function)
            || (body_of(function).is_none() && leaves::is_known_leaf(function, name))
        {
            self.leaves.insert(symbol);
        }
    }

    pub fn add_leaf(&mut self, symbol: Attribute<'c>) {
        self.leaves.insert(symbol);
    }

    pub fn is_leaf(&self, symbol: Attribute<'c>) -> bool {
        self.leaves.contains(&symbol)
    }

    pub(super) fn resumption_of(&self, symbol: Attribute<'c>) -> Option<Resumption> {
        self.resumptions.get(&symbol).copied()
    }

    /// Whether a call's attribute says nothing.
    pub fn is_default(&self, attribute: Attribute<'c>) -> bool {
        self.defaults.contains(&attribute)
    }

    pub fn is_guaranteed_tail(&self, call: Op<'c>) -> bool {
        let kind = call.inherent("TailCallKind");
        let is_last = || {
            call.next()
                .is_some_and(|next| next.is("llvm.return") && next.operands().eq(call.results()))
        };
        let has_convention = || {
            call.inherent("CConv").is_some_and(|own| {
                self.tail_conventions.contains(&own)
                    && call.block().parent().inherent("CConv") == Some(own)
            })
        };
        kind == Some(self.must_tail) || (kind == Some(self.tail) && has_convention() && is_last())
    }

    /// The class of an op that has `CallOpInterface`.
    pub fn classify(&self, call: Op<'c>) -> CallClass {
        if let Some(Callee::Direct(symbol)) = call.as_call().map(|call| call.callee) {
            if self.statepoint_intrinsics.contains(&symbol) {
                return CallClass::Lowered;
            } else if self.is_leaf(symbol) && call.attribute(NATIVE).is_none() {
                return CallClass::Leaf;
            }
        }
        if leaves::is_declared_leaf(call) {
            CallClass::Leaf
        } else if self.is_guaranteed_tail(call) || foreign::is_outlined(call) {
            CallClass::Tail
        } else {
            CallClass::Safepoint
        }
    }
}
