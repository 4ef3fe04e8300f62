//! Raises calls of LLVM's statepoint intrinsics to the ops of the dialect.
//!
//! A statepoint is raised with all its projections, or not at all. One that the dialect cannot
//! express stays a call of the intrinsic, which every pass takes as settled.

use gc_mlir_dialects::{
    gc::{Continuation, PendingCall, RelocateFactory, Statepoint},
    ir::{Attribute, Builder, Callee, Op, Value},
};
use hashbrown::{HashMap, HashSet};

use crate::{
    diagnostic::Diagnostic,
    edit::isolate_successors,
    model::{
        Build, DEOPT, Kind, LIVE, Meaning, Row, TRANSITION, UNTOUCHED, attr, bundles,
        constant_integer, direct_callee, directives, functions_in, is_invoke, listed_regions,
        made_by, named_symbol, strategy_name,
    },
};

/// The arguments ahead of the callee's own: id, patch bytes, callee, their count, and flags.
const HEADER: usize = 5;
/// Whether `symbol` is one of the intrinsics that have ops.
fn is_raised(symbol: Attribute) -> bool {
    let kind = symbol.as_str().and_then(Row::of_function).map(|row| row.kind);
    matches!(kind, Some(Kind::LoweredStatepoint | Kind::LoweredRelocate | Kind::LoweredResult))
}

/// The kind of what `op` calls, if it is a call.
fn called_by(op: Op) -> Option<Kind> {
    (op.kind() == Kind::Call).then(|| op.action().kind)
}

/// Raises the statepoints of a freshly imported module. Returns warnings about what it dropped.
pub fn run(module: Op<'_>) -> Vec<Diagnostic<'_>> {
    let functions: Vec<Op> = functions_in(module).collect();
    let declarations =
        Vec::from_iter(functions.iter().filter(|op| op.symbol().is_some_and(is_raised)));
    if declarations.is_empty() {
        return Vec::new();
    }
    let types = (functions.iter())
        .filter_map(|function| function.symbol().zip(function.inherent(attr::FUNCTION_TYPE)))
        .collect();
    let raised = module.context().map_in_parallel(&functions, |&function| {
        let mut raiser = Raiser::new(&types);
        if strategy_name(function).is_some_and(|name| !UNTOUCHED.contains(&name)) {
            raiser.raise_all(function);
        }
        let left = function.children().filter_map(direct_callee);
        (raiser.warnings, Vec::from_iter(left.filter(|&name| is_raised(name))))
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
        let count = usize::try_from(constant_integer(op.operand(3))?).ok()?;
        let mut parts = Self {
            op,
            arguments: op.operands_at(HEADER..HEADER + count).collect(),
            signature: op.inherent(attr::ARG_ATTRS)?.elements().nth(2)?.get(attr::ELEMENTTYPE)?,
            deopt: None,
            transition: None,
            live: Vec::new(),
            pad: op.successors().nth(1).and_then(|unwind| unwind.ops().next()),
        };
        for (tag, values) in bundles(op) {
            match tag {
                DEOPT => parts.deopt = Some(values),
                TRANSITION => parts.transition = Some(values),
                LIVE => parts.live = values,
                _ => return None,
            }
        }

        let fits = |user: Op| match called_by(user).filter(|_| !is_invoke(user)) {
            Some(Kind::LoweredRelocate) => indices(user).is_some_and(|(base, derived)| {
                base < parts.live.len()
                    && parts.live.get(derived).is_some_and(|live| live.ty() == user.result().ty())
            }),
            other => other == Some(Kind::LoweredResult),
        };
        let tokens = [Some(op), parts.pad].into_iter().flatten().map(Op::result);
        let mut users = tokens.filter(|token| token.ty().is_llvm_token()).flat_map(Value::uses);
        let expressible = users.all(|(user, _)| fits(user))
            && op.operand(2).ty().address_space() == Some(0)
            && parts.pad.is_none_or(|pad| pad.block().has_one_predecessor())
            && constant_integer(op.operand(1)).is_some_and(|patch_bytes| patch_bytes >= 0);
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
        let is_statepoint = |&op: &Op| called_by(op) == Some(Kind::LoweredStatepoint);
        let statepoints = Vec::from_iter(function.children().filter(is_statepoint));
        // This is our own output, and a new safepoint would not list its stack memory.
        if statepoints.iter().any(|&op| !listed_regions(op).is_empty())
            || directives::has(function, directives::KEEPS_SLOTS)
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
        let (op, target) = (parts.op, parts.op.operand(2));
        let symbol = target.defining_op().and_then(named_symbol);
        let direct = symbol.filter(|symbol| self.types.get(symbol) == Some(&parts.signature));
        let ty = parts.signature.as_type().expect("LLVM has verified it");
        let (result, variadic) = (ty.llvm_function_result(), ty.is_variadic_function());
        let call = PendingCall {
            callee: direct.map_or(Callee::Indirect(target), Callee::Direct),
            arguments: parts.arguments.iter().copied().collect(),
            results: result.into_iter().collect(),
            deopt: parts.deopt.clone(),
            transition: parts.transition.clone(),
            attributes: call_attributes(parts, variadic),
        };
        let to = parts.pad.map(|_| {
            isolate_successors(op);
            [0, 1].map(|edge| op.successor(edge))
        });
        let statepoint = Builder::before(op).pending_statepoint(&call, to);
        statepoint.set_live(&parts.live);
        let defaults = [(0, gc_mlir_maps::DEFAULT_ID as i64), (1, 0), (4, 0)];
        let stated = |(at, default)| constant_integer(op.operand(at)).filter(|&it| it != default);
        statepoint.set_numbers(defaults.map(stated));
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
                None => builder.results_of(way.token(), &[ty]).result(),
                Some(pair) => self.relocates.create(builder, way, pair, ty),
            };
            if let Some(relocate) = made_by(value, Kind::Relocate) {
                self.keep_facts(old, relocate);
            }
            old.result().replace_with(value);
            self.erase(old);
        }
    }

    fn keep_facts(&mut self, old: Op<'c>, relocate: Op<'c>) {
        for (name, value) in old.list(attr::RES_ATTRS).flat_map(Attribute::entries) {
            if let Some((own, _)) = attr::RELOCATE_FACTS.iter().find(|fact| fact.1 == name.as_str())
            {
                relocate.set_attribute(own, value);
            } else {
                let message = format!("dropped {name} from a relocate");
                let help = "the program means the same without it";
                self.warnings.push(Diagnostic::error(old.location(), message, help).only_warn());
            }
        }
    }

    fn erase(&mut self, op: Op<'c>) {
        let sources = op.operands().filter_map(Value::defining_op);
        self.constants.extend(sources.filter(|op| op.kind() == Kind::Constant));
        op.erase();
    }
}

/// What the call inside a statepoint would have had. Its result's attributes are on `gc.result`.
fn call_attributes<'c>(parts: &Parts<'c>, variadic: bool) -> Option<Attribute<'c>> {
    let (op, context) = (parts.op, parts.op.context());
    let mut kept: Vec<_> = op.discardable_attributes().collect();
    let mut keep = |name, value: Option<_>| kept.extend(value.map(|v| (context.name(name), v)));
    for (name, default) in [(attr::CCONV, "<ccc>"), (attr::TAIL_CALL_KIND, "<none>")] {
        keep(name, op.inherent(name).filter(|value| !value.to_string().ends_with(default)));
    }
    keep(attr::NO_UNWIND, op.inherent(attr::NO_UNWIND));
    keep(attr::VAR_CALLEE_TYPE, variadic.then_some(parts.signature));

    let own: Vec<Attribute> =
        op.list(attr::ARG_ATTRS).skip(HEADER).take(parts.arguments.len()).collect();
    let says_anything = own.iter().any(|dictionary| dictionary.entries().len() > 0);
    keep(attr::ARG_ATTRS, says_anything.then(|| context.array(&own)));
    let mut users = op.result().uses().map(|(user, _)| user);
    let result = users.find(|&user| called_by(user) == Some(Kind::LoweredResult));
    keep(attr::RES_ATTRS, result.and_then(|result| result.inherent(attr::RES_ATTRS)));
    (!kept.is_empty()).then(|| context.dictionary(kept))
}

/// The base and derived index of a call of the relocate intrinsic.
fn indices(relocate: Op) -> Option<(usize, usize)> {
    let index =
        |position| usize::try_from(constant_integer(relocate.operands().nth(position)?)?).ok();
    index(1).zip(index(2))
}
