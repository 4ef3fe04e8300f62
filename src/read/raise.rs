//! Raises calls of LLVM's statepoint intrinsics to the ops of the dialect.
//!
//! A statepoint is raised with all its projections, or not at all. One that the dialect cannot
//! express stays a call of the intrinsic, which every pass takes as settled.

use gc_mlir_dialects::{
    gc::{Continuation, PendingCall, RelocateFactory, Statepoint},
    ir::{Attribute, Block, Builder, Callee, Op, Value},
};
use hashbrown::{HashMap, HashSet};

use crate::{
    diagnostic::Diagnostic,
    ir::{bundles, jump, listed_regions},
    lower::KEEPS_SLOTS,
    program::{directives, strategy::UNTOUCHED, strategy_name},
};

const PREFIX: &str = "llvm.experimental.gc.";
/// The arguments ahead of the callee's own: id, patch bytes, callee, their count, and flags.
const HEADER: usize = 5;
/// The id that lowering gives a statepoint without one.
const DEFAULT_ID: i64 = 0xABCD_EF00;

/// The intrinsics that have ops.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Intrinsic {
    Statepoint,
    Relocate,
    Result,
}

impl Intrinsic {
    fn named(symbol: Attribute) -> Option<Self> {
        match symbol.as_str()?.strip_prefix(PREFIX)?.split('.').next()? {
            "statepoint" => Some(Self::Statepoint),
            "relocate" => Some(Self::Relocate),
            "result" => Some(Self::Result),
            _ => None,
        }
    }

    fn called_by(op: Op) -> Option<Self> {
        Self::named(op.inherent("callee")?)
    }
}

/// Raises the statepoints of a freshly imported module. Returns warnings about what it dropped.
pub fn run(module: Op<'_>) -> Vec<Diagnostic<'_>> {
    let functions: Vec<Op> = module.children().filter(|op| op.is("llvm.func")).collect();
    let is_intrinsic = |op: &&Op| op.symbol().and_then(Intrinsic::named).is_some();
    let declarations: Vec<Op> = functions.iter().filter(is_intrinsic).copied().collect();
    if declarations.is_empty() {
        return Vec::new();
    }
    let types = (functions.iter())
        .filter_map(|function| function.symbol().zip(function.inherent("function_type")))
        .collect();
    let raised = module.context().map_in_parallel(&functions, |&function| {
        let mut raiser = Raiser::new(&types);
        if strategy_name(function).is_some_and(|name| !UNTOUCHED.contains(&name)) {
            raiser.raise_all(function);
        }
        let left = function.children().filter_map(|op| op.inherent("callee"));
        (raiser.warnings, Vec::from_iter(left.filter(|&name| Intrinsic::named(name).is_some())))
    });
    let called: HashSet<Attribute> = raised.iter().flat_map(|(_, left)| left).copied().collect();
    let unused = declarations.iter().filter(|op| !op.symbol().is_some_and(|s| called.contains(&s)));
    unused.for_each(|op| op.erase());
    raised.into_iter().flat_map(|(warnings, _)| warnings).collect()
}

/// The parts of a call of the statepoint intrinsic.
struct Parts<'c> {
    op: Op<'c>,
    arguments: Vec<Value<'c>>,
    /// The type of the function that it calls.
    signature: Attribute<'c>,
    deopt: Option<Vec<Value<'c>>>,
    transition: Option<Vec<Value<'c>>>,
    live: Vec<Value<'c>>,
    /// The `llvm.landingpad` of an invoke.
    pad: Option<Op<'c>>,
}

impl<'c> Parts<'c> {
    /// None if the dialect cannot express the statepoint.
    fn of(op: Op<'c>) -> Option<Self> {
        let count = usize::try_from(integer(op.operand(3))?).ok()?;
        let mut parts = Self {
            op,
            arguments: op.operands_at(HEADER..HEADER + count).collect(),
            signature: op.inherent("arg_attrs")?.elements().nth(2)?.get("llvm.elementtype")?,
            deopt: None,
            transition: None,
            live: Vec::new(),
            pad: op.successors().nth(1).and_then(|unwind| unwind.ops().next()),
        };
        for (tag, values) in bundles(op) {
            let values = values.into_vec();
            match tag {
                "deopt" => parts.deopt = Some(values),
                "gc-transition" => parts.transition = Some(values),
                "gc-live" => parts.live = values,
                _ => return None,
            }
        }

        let fits = |user: Op| match Intrinsic::called_by(user).filter(|_| user.is("llvm.call")) {
            Some(Intrinsic::Relocate) => indices(user).is_some_and(|(base, derived)| {
                base < parts.live.len()
                    && parts.live.get(derived).is_some_and(|live| live.ty() == user.result().ty())
            }),
            other => other == Some(Intrinsic::Result),
        };
        let tokens = [Some(op), parts.pad].into_iter().flatten().map(Op::result);
        let mut users = tokens.filter(|token| token.ty().is_llvm_token()).flat_map(Value::uses);
        let expressible = users.all(|(user, _)| fits(user))
            && op.operand(2).ty().address_space() == Some(0)
            && parts.pad.is_none_or(|pad| pad.block().has_one_predecessor())
            && integer(op.operand(1)).is_some_and(|patch_bytes| patch_bytes >= 0);
        expressible.then_some(parts)
    }
}

struct Raiser<'a, 'c> {
    /// The type of each function of the module.
    types: &'a HashMap<Attribute<'c>, Attribute<'c>>,
    relocates: RelocateFactory<'c>,
    /// The constants that the erased calls took. Most have no other use.
    constants: HashSet<Op<'c>>,
    warnings: Vec<Diagnostic<'c>>,
}

impl<'a, 'c> Raiser<'a, 'c> {
    fn new(types: &'a HashMap<Attribute<'c>, Attribute<'c>>) -> Self {
        let (relocates, constants, warnings) = Default::default();
        Self { types, relocates, constants, warnings }
    }

    fn raise_all(&mut self, function: Op<'c>) {
        let is_statepoint = |&op: &Op| Intrinsic::called_by(op) == Some(Intrinsic::Statepoint);
        let statepoints = Vec::from_iter(function.children().filter(is_statepoint));
        // This is our own output, and a new safepoint would not list its stack memory.
        if statepoints.iter().any(|&op| !listed_regions(op).is_empty())
            || directives::entries(function).any(|entry| entry.as_str() == Some(KEEPS_SLOTS))
        {
            return;
        }
        for op in statepoints {
            match Parts::of(op) {
                Some(parts) => self.raise(&parts),
                None => {
                    let message = "the gc dialect cannot express this statepoint, so its function \
                                   gets no polls and is not simplified";
                    let help = "give it a landing pad of its own, list its roots in \"gc-live\", \
                                and use no other bundle but \"deopt\" and \"gc-transition\"";
                    self.warnings.push(Diagnostic::error(op.location(), message, help).only_warn());
                }
            }
        }
        self.constants.drain().filter(|op| !op.result().is_used()).for_each(Op::erase);
    }

    fn raise(&mut self, parts: &Parts<'c>) {
        let (op, context) = (parts.op, parts.op.context());
        let target = op.operand(2);
        let symbol = target.defining_op().and_then(|address| address.inherent("global_name"));
        let direct = symbol.filter(|symbol| self.types.get(symbol) == Some(&parts.signature));
        let (result, variadic) = parts
            .signature
            .as_type()
            .map_or((None, false), |ty| (ty.llvm_function_result(), ty.is_variadic_function()));
        let call = PendingCall {
            callee: direct.map_or(Callee::Indirect(target), Callee::Direct),
            arguments: &parts.arguments,
            results: result.as_slice(),
            deopt: parts.deopt.as_deref(),
            transition: parts.transition.as_deref(),
            attributes: call_attributes(parts, variadic),
        };
        let builder = Builder::before(op);
        let statepoint = match parts.pad {
            None => builder.pending_statepoint(&call),
            Some(_) => builder.pending_invoke(&call, [0, 1].map(|edge| plain_successor(op, edge))),
        };
        statepoint.set_live(&parts.live);
        for (name, position, width, default) in
            [("id", 0, 64, DEFAULT_ID), ("patch_bytes", 1, 32, 0), ("flags", 4, 32, 0)]
        {
            if let Some(value) = integer(op.operand(position)).filter(|&value| value != default) {
                statepoint.op().set_attribute(name, context.integer(width, value));
            }
        }
        self.raise_projections(op.result(), statepoint.on_return());
        self.erase(op);
        if let Some(old) = parts.pad {
            self.raise_pad(old, statepoint);
        }
    }

    fn raise_pad(&mut self, old: Op<'c>, invoke: Statepoint<'c>) {
        let pad = Builder::before(old).landing_pad(invoke, old);
        if pad.exception().is_none() {
            self.raise_projections(old.result(), pad.continuation());
        }
        old.replace_with(pad.exception());
    }

    fn raise_projections(&mut self, token: Value<'c>, way: Continuation<'c>) {
        // A use list has the latest use first.
        for (old, _) in Vec::from_iter(token.uses()).into_iter().rev() {
            let (builder, ty) = (Builder::before(old), old.result().ty());
            let value = match indices(old) {
                None => builder.value("gc.result", &[way.token()], ty),
                Some(pair) => self.relocates.create(builder, way, pair, ty),
            };
            if let Some(relocate) = value.defining_op().filter(|op| op.is("gc.relocate")) {
                self.keep_facts(old, relocate);
            }
            old.result().replace_with(value);
            self.erase(old);
        }
    }

    fn keep_facts(&mut self, old: Op<'c>, relocate: Op<'c>) {
        for (name, value) in result_attributes(old).into_iter().flat_map(Attribute::entries) {
            match name.as_str() {
                "llvm.nonnull" => relocate.set_attribute("non_null", value),
                "llvm.align" => relocate.set_attribute("alignment", value),
                _ => {
                    let message = format!("dropped {name} from a relocate");
                    let help = "the program means the same without it";
                    self.warnings
                        .push(Diagnostic::error(old.location(), message, help).only_warn());
                }
            }
        }
    }

    fn erase(&mut self, op: Op<'c>) {
        let sources = op.operands().filter_map(Value::defining_op);
        let is_constant = |op: &Op| op.is("llvm.mlir.constant") || op.is("llvm.mlir.addressof");
        self.constants.extend(sources.filter(is_constant));
        op.erase();
    }
}

/// What the call inside a statepoint would have had. Its result's attributes are on `gc.result`.
fn call_attributes<'c>(parts: &Parts<'c>, variadic: bool) -> Option<Attribute<'c>> {
    let (op, context) = (parts.op, parts.op.context());
    let mut kept: Vec<_> = op.discardable_attributes().collect();
    let mut keep = |name, value: Option<_>| kept.extend(value.map(|v| (context.name(name), v)));
    for (name, default) in [("CConv", "<ccc>"), ("TailCallKind", "<none>")] {
        keep(name, op.inherent(name).filter(|value| !value.to_string().ends_with(default)));
    }
    keep("no_unwind", op.inherent("no_unwind"));
    keep("var_callee_type", variadic.then_some(parts.signature));

    let all = op.inherent("arg_attrs").into_iter().flat_map(Attribute::elements);
    let own: Vec<Attribute> = all.skip(HEADER).take(parts.arguments.len()).collect();
    let says_anything = own.iter().any(|dictionary| dictionary.entries().len() > 0);
    keep("arg_attrs", says_anything.then(|| context.array(&own)));
    let mut users = op.result().uses().map(|(user, _)| user);
    let result = users.find(|&user| Intrinsic::called_by(user) == Some(Intrinsic::Result));
    keep("res_attrs", result.and_then(|result| result.inherent("res_attrs")));
    (!kept.is_empty()).then(|| context.dictionary(kept))
}

/// A block without arguments that stands for a successor of `invoke`.
fn plain_successor(invoke: Op<'_>, edge: usize) -> Block<'_> {
    let target = invoke.successor(edge);
    let passed =
        Vec::from_iter(invoke.operands_at(invoke.forwarded_operands(edge).unwrap_or(0..0)));
    if !target.has_one_predecessor() {
        let middle = invoke.block().insert_block_after();
        jump(Builder::at_end(middle, invoke.location()), target, &passed);
        return middle;
    }
    for (position, &value) in passed.iter().enumerate().rev() {
        target.arguments().nth(position).inspect(|argument| argument.replace_with(value));
        target.erase_argument(position);
    }
    target
}

fn result_attributes(call: Op<'_>) -> Option<Attribute<'_>> {
    call.inherent("res_attrs")?.elements().next()
}

/// The base and derived index of a call of the relocate intrinsic.
fn indices(relocate: Op) -> Option<(usize, usize)> {
    let index = |position| usize::try_from(integer(relocate.operands().nth(position)?)?).ok();
    index(1).zip(index(2))
}

fn integer(value: Value) -> Option<i64> {
    value.defining_op().filter(|op| op.is("llvm.mlir.constant"))?.inherent("value")?.as_integer()
}
