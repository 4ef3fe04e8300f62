//! Removes the claims that a moving heap makes false.
//!
//! A collection reads, writes and frees all managed memory. An optimiser that believed otherwise
//! could move an access through an old address to behind a statepoint.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Block, Builder, Op, Region, Type, Value},
};
use hashbrown::HashSet;

use crate::model::{
    Build, Kind, Meaning, Program, Strategy, accesses_through, attr, body_of, claims, directives,
};

/// Whether claims about a value of this type go. LLVM's collectors may reach any memory.
fn is_affected<'c>(strategy: &Strategy<'c>, ty: Type<'c>) -> bool {
    strategy.is_movable(ty) || (strategy.follows_llvm && ty.address_space().is_some())
}

/// Whether a function gives a reference. Its result changes with each collection, even where its
/// arguments do not, as null does not. So two calls must not be merged even if it is a leaf.
fn gives_reference<'c>(
    strategy: &Strategy<'c>,
    mut results: impl Iterator<Item = Type<'c>>,
) -> bool {
    results.any(|ty| strategy.holds_reference(ty))
}

/// Whether a plain pointer may lead to a caller's stack memory with references in it, which the
/// collector writes. It does not if only numbers are read and written through it.
fn may_point_to_root<'c>(strategy: &Strategy<'c>, pointer: Value<'c>) -> bool {
    let moves_reference = |op: &Op<'c>| match op.kind() {
        Kind::Load => strategy.holds_reference(op.result().ty()),
        Kind::Store => strategy.holds_reference(op.operand(0).ty()),
        _ => true,
    };
    pointer.ty().address_space().is_some()
        && accesses_through(pointer).is_none_or(|all| all.iter().any(moves_reference))
}

/// Strips the signature of every function, and the body of each that is not managed, since managed
/// code may call it or inline it.
pub fn strip_signatures(program: &Program) {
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
        let gives = |it| gives_reference(it, results.iter().copied());
        let keeps_effects = is_leaf && !strategies.iter().copied().any(gives);
        let entry = body_of(function).and_then(Region::entry).filter(|_| !is_leaf);
        let mut arguments = entry.into_iter().flat_map(Block::arguments);
        let may_be_root = |argument| strategies.iter().any(|it| may_point_to_root(it, argument));
        let parameters = parameters.into_iter().map(|ty| (ty, arguments.next()));
        let affected = parameters.map(|(ty, it)| is_reference(ty) || it.is_some_and(may_be_root));
        strip_list(function, attr::ARG_ATTRS, affected);
        strip_list(function, attr::RES_ATTRS, results.into_iter().map(is_reference));
        for inner in
            Vec::from_iter(function.descendants().take_while(|_| !managed.contains(&function)))
        {
            match inner.action().kind {
                Kind::InvariantStart => invariant_start(inner),
                _ => strategies.iter().for_each(|strategy| op(strategy, inner)),
            }
        }
        if !keeps_effects {
            function.remove_attribute(attr::MEMORY_EFFECTS);
            for name in [attr::PASSTHROUGH, attr::CALL_PASSTHROUGH] {
                let Some(list) = function.attribute(name) else { continue };
                function.set_attribute(name, directives::without(list, claims::is_about_a_call));
            }
        }
    }
}

/// Strips the entries of a list of attribute dictionaries that are `affected`.
fn strip_list(op: Op, name: &str, affected: impl Iterator<Item = bool>) {
    let kept = op.inherent(name).and_then(|list| without_claims(list, affected));
    kept.inspect(|&kept| op.set_attribute(name, kept));
}

/// Removes a promise that some memory stays as it is.
pub fn invariant_start(op: Op) {
    if op.successors().len() == 0 {
        let builder = Builder::before(op);
        let used = op.results().filter(|result| result.is_used());
        op.replace_with(used.map(|result| builder.llvm(Kind::Poison, &[], result.ty())));
    }
}

/// Strips one op.
pub fn op<'c>(strategy: &Strategy<'c>, op: Op<'c>) {
    match op.kind() {
        Kind::Call => {
            let is_affected = |value: Value<'c>| is_affected(strategy, value.ty());
            let arguments = op.as_call().map_or(0..0, |call| call.arguments);
            strip_list(op, attr::ARG_ATTRS, op.operands_at(arguments).map(is_affected));
            strip_list(op, attr::RES_ATTRS, op.results().map(is_affected));
            if op.inherent(attr::MEMORY_EFFECTS).is_some()
                && gives_reference(strategy, op.results().map(Value::ty))
            {
                op.remove_attribute(attr::MEMORY_EFFECTS);
            }
        }
        _ if op.is_intrinsic() => intrinsic(op),
        Kind::Load | Kind::Store | Kind::Update if !op.is_bare_access() => access(op),
        _ => {}
    }
}

/// The operands of such an op need not match its attributes, so the claims on all pointers go.
fn intrinsic<'c>(op: Op<'c>) {
    let context = op.context();
    [attr::ARG_ATTRS, attr::RES_ATTRS]
        .into_iter()
        .for_each(|name| strip_list(op, name, std::iter::repeat(true)));
    // Where the op has no such lists, the import keeps pairs of a position and its attributes.
    if let Some(rest) = op.attribute(attr::LLVM_REST) {
        let strip = |pair: Attribute<'c>| {
            let mut parts = Vec::from_iter(pair.elements());
            for list in parts.iter_mut().skip(1) {
                *list = directives::without(*list, claims::is_about_a_pointer);
            }
            context.array(&parts)
        };
        let entries = rest.entries().map(|(name, value)| match name.as_str() {
            attr::ATTRIBUTES => (name, context.array(&Vec::from_iter(value.elements().map(strip)))),
            _ => (name, value),
        });
        op.set_attribute(attr::LLVM_REST, context.dictionary(entries));
    }
}

fn access(op: Op) {
    for claim in claims::ABOUT_AN_ACCESS {
        if op.inherent(claim).is_some() {
            op.remove_attribute(claim);
        }
    }
    if let Some(metadata) = op.attribute(attr::METADATA) {
        let kept =
            metadata.entries().filter(|(kind, _)| claims::TRUE_METADATA.contains(&kind.as_str()));
        match kept.clone().next() {
            Some(_) => op.set_attribute(attr::METADATA, op.context().dictionary(kept)),
            None => op.remove_attribute(attr::METADATA),
        }
    }
    let is_immutable = |tag: Attribute| tag.to_mutable_tbaa_tag() != tag;
    if let Some(tags) = op.inherent(attr::TBAA).filter(|tags| tags.elements().any(is_immutable)) {
        let tags: Vec<Attribute> = tags.elements().map(Attribute::to_mutable_tbaa_tag).collect();
        op.set_attribute(attr::TBAA, op.context().array(&tags));
    }
}

/// A statepoint writes all memory, so no claim about any of its pointers is worth keeping.
pub fn statepoint(statepoint: Statepoint) {
    for (name, list) in statepoint.call_attributes().into_iter().flat_map(Attribute::entries) {
        if matches!(name.as_str(), attr::ARG_ATTRS | attr::RES_ATTRS)
            && let Some(kept) = without_claims(list, std::iter::repeat(true))
        {
            statepoint.set_call_attribute(name.as_str(), kept);
        }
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
        let may_go =
            |name: &str| name == attr::CALL_PASSTHROUGH || claims::ABOUT_A_POINTER.contains(&name);
        if !is_reference || !entries.clone().any(|(name, _)| may_go(name.as_str())) {
            continue;
        }
        let kept = entries.filter(|(name, _)| !claims::ABOUT_A_POINTER.contains(&name.as_str()));
        let kept = list.context().dictionary(kept.map(|(name, value)| match name.as_str() {
            attr::CALL_PASSTHROUGH => {
                (name, directives::without(value, claims::is_about_a_pointer))
            }
            _ => (name, value),
        }));
        if kept != dictionary {
            changed.get_or_insert_with(|| list.elements().collect())[index] = kept;
        }
    }
    changed.map(|dictionaries| list.context().array(&dictionaries))
}
