//! Removes the claims that a moving heap makes false.
//!
//! A collection reads, writes and frees all managed memory. An optimiser that believed otherwise
//! could move an access through an old address to behind a statepoint.

use gc_mlir_dialects::ir::{Attribute, Block, Builder, Op, Region, Type, Value};
use hashbrown::HashSet;

use super::intrinsics::Intrinsic;
use crate::{
    ir::Kind,
    program::{
        Program, body_of,
        directives::PASSTHROUGH,
        leaves::{COLLECTION_BREAKS, passthrough_key},
        strategy::Strategy,
    },
};

const POINTER_CLAIMS: [&str; 8] = [
    "llvm.dereferenceable",
    "llvm.dereferenceable_or_null",
    "llvm.noalias",
    "llvm.nofree",
    "llvm.readnone",
    "llvm.readonly",
    "llvm.returned",
    "llvm.writeonly",
];
const ACCESS_CLAIMS: [&str; 5] =
    ["access_groups", "dereferenceable", "invariant", "invariantGroup", "noalias_scopes"];

/// Where the import keeps the metadata that the LLVM dialect has no words for.
const METADATA: &str = "gc.metadata";
/// The kinds of it that still hold for a load or a store.
const TRUE_METADATA: [&str; 6] =
    ["alias.scope", "align", "nonnull", "nontemporal", "range", "type"];

/// Whether claims about a value of this type go. LLVM's collectors may reach any memory.
fn is_affected<'c>(strategy: &Strategy<'c>, ty: Type<'c>) -> bool {
    strategy.is_movable(ty) || (strategy.follows_llvm && ty.address_space().is_some())
}

/// Whether a function gives a reference without being given one. Its result changes with each
/// collection, so two calls must not be merged even if it is a leaf.
fn finds_reference<'c>(
    strategy: &Strategy<'c>,
    mut parameters: impl Iterator<Item = Type<'c>>,
    mut results: impl Iterator<Item = Type<'c>>,
) -> bool {
    results.any(|ty| strategy.holds_reference(ty))
        && !parameters.any(|ty| strategy.holds_reference(ty))
}

/// Whether a plain pointer may lead to a caller's stack memory with references in it, which the
/// collector writes. It does not if only numbers are read and written through it.
fn may_point_to_root<'c>(
    program: &Program<'c>,
    strategy: &Strategy<'c>,
    pointer: Value<'c>,
) -> bool {
    let mut open = Vec::from_iter(pointer.ty().address_space().map(|_| pointer));
    while let Some(pointer) = open.pop() {
        for (user, position) in pointer.uses() {
            let accessed = match program.kinds.of(user) {
                Kind::Load => user.result(),
                Kind::Store(0) if position == 1 => user.operand(0),
                Kind::Offset => {
                    open.push(user.result());
                    continue;
                }
                _ => return true,
            };
            if strategy.holds_reference(accessed.ty()) {
                return true;
            }
        }
    }
    false
}

/// Strips the signature of every function, and the body of each that is not managed, since managed
/// code may call it or inline it.
pub fn functions(program: &Program) {
    let mut names = HashSet::new();
    let strategies = program.functions.iter().map(|function| &*function.strategy);
    let strategies: Vec<&Strategy> = strategies.filter(|s| names.insert(s.name)).collect();
    let is_reference = |ty| strategies.iter().any(|strategy| is_affected(strategy, ty));
    let managed: HashSet<Op> = program.functions.iter().map(|function| function.op).collect();

    for function in program.module.children() {
        let Some((parameters, results)) = function.signature() else {
            continue;
        };
        let is_leaf = function.symbol().is_some_and(|symbol| program.calls.is_leaf(symbol));
        let keeps_effects = is_leaf
            && !strategies
                .iter()
                .any(|it| finds_reference(it, parameters.iter().copied(), results.iter().copied()));
        let entry = body_of(function).and_then(Region::entry).filter(|_| !is_leaf);
        let mut arguments = entry.into_iter().flat_map(Block::arguments);
        let may_be_root =
            |argument| strategies.iter().any(|it| may_point_to_root(program, it, argument));
        let mut parameters = parameters.into_iter().map(|ty| {
            let argument = arguments.next();
            is_reference(ty) || argument.is_some_and(may_be_root)
        });
        let mut results = results.into_iter().map(is_reference);
        let lists: [(_, &mut dyn Iterator<Item = bool>); 2] =
            [("arg_attrs", &mut parameters), ("res_attrs", &mut results)];
        for (name, affected) in lists {
            if let Some(kept) = function.inherent(name).and_then(|l| without_claims(l, affected)) {
                function.set_attribute(name, kept);
            }
        }
        if !managed.contains(&function) {
            for inner in Vec::from_iter(function.descendants()) {
                match Intrinsic::of(inner) {
                    Some(Intrinsic::InvariantStart) => invariant_start(inner),
                    _ => strategies
                        .iter()
                        .for_each(|strategy| op(strategy, inner, program.kinds.of(inner))),
                }
            }
        }
        if keeps_effects {
            continue;
        }
        function.remove_attribute("memory_effects");
        for name in ["passthrough", PASSTHROUGH] {
            if let Some(passed) = function.attribute(name) {
                function.set_attribute(
                    name,
                    without_entries(passed, |key| COLLECTION_BREAKS.contains(&key)),
                );
            }
        }
    }
}

/// A `passthrough` list without the entries whose key `is_false`.
fn without_entries<'c>(list: Attribute<'c>, is_false: impl Fn(&str) -> bool) -> Attribute<'c> {
    let kept = list.elements().filter(|&entry| !passthrough_key(entry).is_some_and(&is_false));
    list.context().array(&Vec::from_iter(kept))
}

/// Removes a promise that some memory stays as it is.
pub fn invariant_start(op: Op) {
    if op.successors().len() == 0 {
        let builder = Builder::before(op);
        let used = op.results().filter(|result| result.is_used());
        op.replace_with(used.map(|result| builder.value("llvm.mlir.poison", &[], result.ty())));
    }
}

/// Strips one op.
pub fn op<'c>(strategy: &Strategy<'c>, op: Op<'c>, kind: Kind) {
    match kind {
        Kind::Load | Kind::Store(_) => access(op),
        Kind::Call => {
            let arguments = op.as_call().map_or(0..0, |call| call.arguments);
            let strip = |name, values: &mut dyn Iterator<Item = Value<'c>>| {
                let references = values.map(|value| is_affected(strategy, value.ty()));
                if let Some(kept) = op.inherent(name).and_then(|l| without_claims(l, references)) {
                    op.set_attribute(name, kept);
                }
            };
            strip("arg_attrs", &mut op.operands_at(arguments));
            strip("res_attrs", &mut op.results());
            if op.inherent("memory_effects").is_some()
                && finds_reference(
                    strategy,
                    op.operands().map(Value::ty),
                    op.results().map(Value::ty),
                )
            {
                op.remove_attribute("memory_effects");
            }
        }
        _ if op.name().as_str().starts_with("llvm.intr.") || op.is("llvm.call_intrinsic") => {
            intrinsic(op)
        }
        _ => {}
    }
}

/// The operands of such an op need not match its attributes, so the claims on all pointers go.
fn intrinsic<'c>(op: Op<'c>) {
    let context = op.context();
    for name in ["arg_attrs", "res_attrs"] {
        let kept = op.inherent(name).and_then(|list| without_claims(list, std::iter::repeat(true)));
        kept.inspect(|&kept| op.set_attribute(name, kept));
    }
    // Where the op has no such lists, the import keeps pairs of a position and its attributes.
    if let Some(rest) = op.attribute("gc.llvm") {
        let strip = |pair: Attribute<'c>| {
            let mut parts = Vec::from_iter(pair.elements());
            parts.iter_mut().skip(1).for_each(|list| *list = without_entries(*list, is_claim));
            context.array(&parts)
        };
        let entries = rest.entries().map(|(name, value)| match name.as_str() {
            "attributes" => (name, context.array(&Vec::from_iter(value.elements().map(strip)))),
            _ => (name, value),
        });
        op.set_attribute("gc.llvm", context.dictionary(entries));
    }
}

/// Whether a key of a `passthrough` list is one of the claims about a pointer.
fn is_claim(key: &str) -> bool {
    POINTER_CLAIMS.iter().any(|claim| claim.strip_prefix("llvm.") == Some(key))
}

fn access(op: Op) {
    for claim in ACCESS_CLAIMS {
        if op.inherent(claim).is_some() {
            op.remove_attribute(claim);
        }
    }
    if let Some(metadata) = op.attribute(METADATA) {
        let kept = metadata.entries().filter(|(kind, _)| TRUE_METADATA.contains(&kind.as_str()));
        match kept.clone().next() {
            Some(_) => op.set_attribute(METADATA, op.context().dictionary(kept)),
            None => op.remove_attribute(METADATA),
        }
    }
    let is_immutable = |tag: Attribute| tag.to_mutable_tbaa_tag() != tag;
    if let Some(tags) = op.inherent("tbaa").filter(|tags| tags.elements().any(is_immutable)) {
        let tags: Vec<Attribute> = tags.elements().map(Attribute::to_mutable_tbaa_tag).collect();
        op.set_attribute("tbaa", op.context().array(&tags));
    }
}

/// A statepoint writes all memory, so no claim about any of its pointers is worth keeping.
pub fn statepoint(op: Op) {
    let Some(attributes) = op.inherent("call_attrs") else {
        return;
    };
    let stripped = |name| without_claims(attributes.get(name)?, std::iter::repeat(true));
    let (arguments, results) = (stripped("arg_attrs"), stripped("res_attrs"));
    if arguments.is_some() || results.is_some() {
        let entries = attributes.entries().map(|(name, value)| match name.as_str() {
            "arg_attrs" => (name, arguments.unwrap_or(value)),
            "res_attrs" => (name, results.unwrap_or(value)),
            _ => (name, value),
        });
        op.set_attribute("call_attrs", op.context().dictionary(entries));
    }
}

/// A list of attribute dictionaries without the claims about references, if it had any.
fn without_claims<'c>(
    list: Attribute<'c>,
    references: impl Iterator<Item = bool>,
) -> Option<Attribute<'c>> {
    let mut changed: Option<Vec<Attribute>> = None;
    for (index, (dictionary, is_reference)) in list.elements().zip(references).enumerate() {
        let entries = dictionary.entries();
        let may_go = |name: &str| name == PASSTHROUGH || POINTER_CLAIMS.contains(&name);
        if !is_reference || !entries.clone().any(|(name, _)| may_go(name.as_str())) {
            continue;
        }
        let kept = entries.filter(|(name, _)| !POINTER_CLAIMS.contains(&name.as_str()));
        let kept = list.context().dictionary(kept.map(|(name, value)| match name.as_str() {
            PASSTHROUGH => (name, without_entries(value, is_claim)),
            _ => (name, value),
        }));
        if kept != dictionary {
            changed.get_or_insert_with(|| list.elements().collect())[index] = kept;
        }
    }
    changed.map(|dictionaries| list.context().array(&dictionaries))
}
