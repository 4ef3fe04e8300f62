//! Strategies: what a collector asks of the compiler, as data.

use gc_mlir_dialects::ir::{Attribute, Context, Op, Type};

use super::{
    Collector, ForeignOps, Kind, Meaning, Tagging, attr, reference_types,
    runtime::{self, Inlined},
};
use crate::diagnostic::{Diagnostic, Outcome};

/// The strategy of a module that uses the `gc` dialect and names none.
pub const DEFAULT_STRATEGY: &str = "gc-mlir";
/// LLVM's collectors that have no statepoints. Their functions are left alone.
pub const UNTOUCHED: [&str; 3] = ["erlang", "ocaml", "shadow-stack"];
/// LLVM's other collectors.
pub const LLVM_STRATEGIES: [&str; 2] = ["statepoint-example", "coreclr"];

/// The most trips and calls that `width` bits allow without a poll.
pub fn most_work(width: u32) -> u128 {
    (1 << width.min(100)) - 1
}

/// Which calls stand in for the poll on a back edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallExemption {
    /// None do.
    Never,
    /// One call that lies on every path around the loop. This is LLVM's rule.
    Dominating,
    /// Any set of calls that together cut every path around the loop.
    OnEveryPath,
}

/// How a function tells the collector where its references are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RootForm {
    /// For each function and each statepoint, whichever of the others costs less.
    Cheapest,
    /// A reference is stored in the frame once, and loaded again where it is used.
    Frames,
    /// Each statepoint lists the references that live across it, and gives them new names.
    Relocates,
}

impl RootForm {
    /// Its name in an option or a strategy.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cheapest => "cheapest",
            Self::Frames => "frames",
            Self::Relocates => "relocates",
        }
    }
}

impl std::str::FromStr for RootForm {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut all = [Self::Cheapest, Self::Frames, Self::Relocates].into_iter();
        let unknown = || format!("unknown root form \"{name}\": use cheapest, frames or relocates");
        all.find(|form| form.name() == name).ok_or_else(unknown)
    }
}

/// A function that gc-mlir inlines at an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hook {
    Poll,
    Allocate,
    ReadBarrier,
    /// Stands in for the store of a reference.
    WriteBarrier,
    /// Goes in front of any write of a reference into an old object, and gets only that object.
    Remember,
}

impl Hook {
    pub const ALL: [Hook; 5] =
        [Self::Poll, Self::Allocate, Self::ReadBarrier, Self::WriteBarrier, Self::Remember];

    /// The field of `gc.strategy` that names the function.
    pub fn field(self) -> &'static str {
        match self {
            Self::Poll => "poll",
            Self::Allocate => "allocate",
            Self::ReadBarrier => "read_barrier",
            Self::WriteBarrier => "write_barrier",
            Self::Remember => "remember",
        }
    }
}

/// Which writes [`Hook::Remember`] must see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remembers {
    /// Those that may put a reference in an object.
    NewReferences,
    /// Also those that may put anything else over one.
    OldReferences,
}

/// Where the code of a hook comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider<'c> {
    /// The fast path of the bundled runtime.
    Bundled(&'static Inlined),
    /// The function that this symbol names.
    Module(Attribute<'c>),
}

/// The contract between compiled code and its collector.
#[derive(Clone, Debug)]
pub struct Strategy<'c> {
    pub name: &'c str,
    /// The collector that the LLVM function names, which must be one that LLVM knows.
    pub llvm_collector: &'static str,
    /// Whether it is or extends one of LLVM's, so that code that LLVM accepts is accepted.
    pub follows_llvm: bool,
    /// Reference types besides `!gc.ref` and `!llvm.ptr<1>`.
    pub references: Vec<Type<'c>>,
    pub foreign_ops: ForeignOps<'c>,
    pub polls: bool,
    /// Whether each inserted poll needs deopt state.
    pub deopt_on_polls: bool,
    /// Whether placement marks the functions that cannot collect as leaves.
    pub infer_leaves: bool,
    /// A loop needs no poll if its trip count fits this many bits.
    pub counted_loop_trip_width: u32,
    pub call_exemption: CallExemption,
    hooks: [Option<Provider<'c>>; Hook::ALL.len()],
    pub remembers: Remembers,
    /// Object sizes are multiples of this.
    pub alignment: u32,
    pub roots: RootForm,
    pub null_survives: bool,
    pub undef_survives: bool,
    pub constants_move: bool,
    /// Whether no pointer that is derived from an object is ever null.
    pub null_is_never_derived: bool,
    /// Whether its own runtime finds the object of a derived pointer that has no base beside it.
    pub interior_pointers: bool,
    /// Whether its own runtime updates the reference in a slot that is a Direct location.
    pub direct_roots: bool,
    pub tagging: Tagging,
}

impl<'c> Strategy<'c> {
    /// The built-in strategy called `name`.
    pub fn built_in(context: Context<'c>, name: &str) -> Option<Self> {
        let bundled = |code| Some(Provider::Bundled(code));
        let ours = Self {
            name: DEFAULT_STRATEGY,
            llvm_collector: "statepoint-example",
            follows_llvm: false,
            references: Vec::new(),
            foreign_ops: ForeignOps::default(),
            polls: true,
            deopt_on_polls: false,
            infer_leaves: true,
            counted_loop_trip_width: 16,
            call_exemption: CallExemption::OnEveryPath,
            hooks: [bundled(runtime::POLL), bundled(runtime::ALLOCATE), None, None, None],
            remembers: Remembers::NewReferences,
            alignment: 8,
            roots: RootForm::Cheapest,
            null_survives: true,
            undef_survives: true,
            constants_move: false,
            null_is_never_derived: false,
            interior_pointers: false,
            direct_roots: false,
            tagging: Tagging::LOW_BIT,
        };
        if name == DEFAULT_STRATEGY {
            return Some(ours);
        }
        let name = LLVM_STRATEGIES.into_iter().find(|&known| known == name)?;
        let function = |name| Some(Provider::Module(context.symbol(name)));
        let (poll, allocate) = (function("gc.safepoint_poll"), function("gc.allocate"));
        Some(Self {
            name,
            llvm_collector: name,
            follows_llvm: true,
            infer_leaves: false,
            counted_loop_trip_width: 32,
            call_exemption: CallExemption::Dominating,
            hooks: [poll, allocate, None, None, None],
            null_is_never_derived: true,
            interior_pointers: name == "coreclr",
            roots: RootForm::Relocates,
            ..ours
        })
    }

    /// The strategy that a `gc.strategy` op defines.
    pub fn defined_by(op: Op<'c>) -> Outcome<'c, Self> {
        let text = |field| op.inherent(field).and_then(Attribute::as_str);
        let flag = |field| op.attribute(field).and_then(Attribute::as_bool);
        let number = |field| Some(op.inherent(field)?.as_integer()? as u32);
        let mask = |field| op.attribute(field).and_then(Attribute::as_integer).unwrap_or(0);
        let refuse = |message: String, help| Diagnostic::error(op.location(), message, help);

        let [name, parent] = ["sym_name", "extends"].map(|field| text(field).unwrap_or_default());
        if Self::built_in(op.context(), name).is_some() || UNTOUCHED.contains(&name) {
            let message = format!("the strategy \"{name}\" is built in");
            return Err(refuse(message, "give yours another name"));
        }
        let parent = Self::built_in(op.context(), parent).ok_or_else(|| {
            let help = "extend \"gc-mlir\", \"statepoint-example\" or \"coreclr\"";
            refuse(format!("cannot extend the strategy \"{parent}\""), help)
        })?;
        let hook = |hook: Hook| op.inherent(hook.field()).map(Provider::Module);
        let strategy = Self {
            name,
            references: reference_types(op)?,
            foreign_ops: ForeignOps::named_by(op)?,
            polls: flag("polls").unwrap_or(parent.polls),
            deopt_on_polls: flag("deopt_on_polls").unwrap_or(parent.deopt_on_polls),
            infer_leaves: flag("infer_leaves").unwrap_or(parent.infer_leaves),
            counted_loop_trip_width: number("counted_loop_trip_width")
                .unwrap_or(parent.counted_loop_trip_width),
            hooks: Hook::ALL.map(|kind| hook(kind).or(parent.hook(kind))),
            alignment: number("alignment").unwrap_or(parent.alignment),
            roots: text("roots").and_then(|name| name.parse().ok()).unwrap_or(parent.roots),
            null_survives: flag("null_survives").unwrap_or(parent.null_survives),
            undef_survives: flag("undef_survives").unwrap_or(parent.undef_survives),
            constants_move: flag("constants_move").unwrap_or(parent.constants_move),
            interior_pointers: flag("interior_pointers").unwrap_or(parent.interior_pointers),
            direct_roots: flag("direct_roots").unwrap_or(parent.direct_roots),
            tagging: Tagging {
                number_bits: mask(attr::NUMBER_BITS) | 1,
                tag_bits: mask(attr::TAG_BITS),
            },
            ..parent
        };

        let is_number = |ty: &&Type| ty.integer_width().or(ty.float_width()).is_some();
        if let Some(ty) = strategy.references.iter().find(is_number) {
            let help = "name pointer types, or types of your own dialect";
            return Err(refuse(format!("{ty} cannot be a reference"), help));
        }
        if strategy.infer_leaves && strategy.follows_llvm {
            let message = "LLVM's strategies infer no leaves".to_owned();
            let help = "extend \"gc-mlir\", and name your own `poll` and `allocate`";
            return Err(refuse(message, help));
        }
        if strategy.alignment != 8 && strategy.is_bundled(Hook::Allocate) {
            let message = "the bundled allocator aligns objects to 8 bytes".to_owned();
            return Err(refuse(message, "name your own function in `allocate`"));
        }
        Ok(strategy)
    }

    /// The same, with what `collector` adds.
    pub(super) fn built_for(mut self, collector: Collector) -> Self {
        self.hooks[Hook::Remember as usize] = collector.remember();
        self.remembers = collector.remembers();
        for (hook, code) in [Hook::Poll, Hook::Allocate].into_iter().zip(collector.fast_paths()) {
            if self.is_bundled(hook) {
                self.hooks[hook as usize] = Some(Provider::Bundled(code));
            }
        }
        self
    }

    /// Whether polls go where work would be unbounded, and not in fixed places.
    pub fn bounds_work(&self) -> bool {
        !self.follows_llvm && !self.deopt_on_polls
    }

    pub fn is_bundled(&self, hook: Hook) -> bool {
        matches!(self.hook(hook), Some(Provider::Bundled(_)))
    }

    /// The hook that stands in for `op`.
    pub fn hook_for(&self, op: Op<'c>) -> Option<Hook> {
        let hook = match op.kind() {
            Kind::Poll => Hook::Poll,
            Kind::Alloc => Hook::Allocate,
            Kind::HeapLoad if op.result().ty().is_gc_operand() => Hook::ReadBarrier,
            Kind::HeapStore if op.operand(0).ty().is_gc_operand() => Hook::WriteBarrier,
            _ => return None,
        };
        self.hook(hook).map(|_| hook)
    }

    pub fn hook(&self, hook: Hook) -> Option<Provider<'c>> {
        self.hooks[hook as usize]
    }

    /// The symbol of a hook that the module provides.
    pub fn hook_symbol(&self, hook: Hook) -> Option<Attribute<'c>> {
        match self.hook(hook)? {
            Provider::Module(symbol) => Some(symbol),
            Provider::Bundled(_) => None,
        }
    }

    pub fn is_reference(&self, ty: Type<'c>) -> bool {
        ty.is_gc_operand() || self.references.contains(&ty)
    }

    /// Whether a relocate can have this type: a reference, or a vector of LLVM's managed pointers.
    pub fn is_movable(&self, ty: Type<'c>) -> bool {
        self.is_reference(ty) || ty.as_vector().is_some_and(|(lane, _)| lane.is_gc_operand())
    }

    /// Whether a value of type `ty` is a reference, or has one inside it at any depth.
    pub fn holds_reference(&self, ty: Type<'c>) -> bool {
        self.is_reference(ty) || has_inside(ty, Type::members, |member| self.is_reference(member))
    }
}

/// Whether a type that is `wanted` lies inside `ty`, at any depth of `parts`.
pub fn has_inside<'c>(
    ty: Type<'c>,
    parts: impl Fn(Type<'c>) -> Vec<Type<'c>>,
    wanted: impl Fn(Type<'c>) -> bool,
) -> bool {
    let (mut open, mut seen) = (parts(ty), hashbrown::HashSet::new());
    while let Some(part) = open.pop() {
        if wanted(part) {
            return true;
        }
        open.extend(seen.insert(part).then(|| parts(part)).into_iter().flatten());
    }
    false
}
