//! Removes the claims that a moving heap makes false.
//!
//! A collection reads, writes and frees all managed memory. An optimiser that believed otherwise
//! could move an access through an old address to behind a statepoint.

use gc_mlir_dialects::ir::{Attribute, Op, Type, Value};

use crate::{
    ir::Kind,
    program::{Program, leaves::passthrough_key, strategy::Strategy},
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
const FUNCTION_CLAIMS: [&str; 2] = ["nofree", "nosync"];
const ACCESS_CLAIMS: [&str; 4] =
    ["dereferenceable", "invariant", "invariantGroup", "noalias_scopes"];

/// Strips every function of the module, managed or not, since managed code may call it.
pub fn functions(program: &Program) {
    let strategies = || program.functions.iter().map(|function| &function.strategy);
    let mut extra: Vec<Type> = strategies().flat_map(|s| s.references.iter().copied()).collect();
    extra.dedup();
    let is_reference = |ty: Type| ty.is_gc_operand() || extra.contains(&ty);

    for function in program.module.children() {
        let Some((parameters, results)) = function.signature() else {
            continue;
        };
        for (name, types) in [("arg_attrs", parameters), ("res_attrs", results)] {
            let references = types.into_iter().map(is_reference);
            if let Some(kept) = function.inherent(name).and_then(|l| without_claims(l, references))
            {
                function.set_attribute(name, kept);
            }
        }
        if function.symbol().is_some_and(|symbol| program.calls.is_leaf(symbol)) {
            continue;
        }
        function.remove_attribute("memory_effects");
        if let Some(passed) = function.attribute("passthrough") {
            let is_true = |&entry: &Attribute| {
                !passthrough_key(entry).is_some_and(|key| FUNCTION_CLAIMS.contains(&key))
            };
            let kept: Vec<Attribute> = passed.elements().filter(is_true).collect();
            function.set_attribute("passthrough", function.context().array(&kept));
        }
    }
}

/// Strips one op of a managed function.
pub fn op<'c>(strategy: &Strategy<'c>, op: Op<'c>, kind: Kind) {
    match kind {
        Kind::Load | Kind::Store(_) => access(op),
        Kind::Call => {
            let arguments = op.as_call().map_or(0..0, |call| call.arguments);
            let strip = |name, values: &mut dyn Iterator<Item = Value<'c>>| {
                let references = values.map(|value| strategy.is_reference(value.ty()));
                if let Some(kept) = op.inherent(name).and_then(|l| without_claims(l, references)) {
                    op.set_attribute(name, kept);
                }
            };
            strip("arg_attrs", &mut op.operands_at(arguments));
            strip("res_attrs", &mut op.results());
        }
        Kind::Statepoint => statepoint(op),
        _ => {}
    }
}

fn access(op: Op) {
    for claim in ACCESS_CLAIMS {
        if op.inherent(claim).is_some() {
            op.remove_attribute(claim);
        }
    }
    if let Some(tags) = op.inherent("tbaa") {
        let tags: Vec<Attribute> = tags.elements().map(Attribute::to_mutable_tbaa_tag).collect();
        op.set_attribute("tbaa", op.context().array(&tags));
    }
}

/// A statepoint writes all memory, so no claim about any of its pointers is worth keeping.
fn statepoint(op: Op) {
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
        let kept = entries.clone().filter(|(name, _)| !POINTER_CLAIMS.contains(&name.as_str()));
        if is_reference && kept.clone().count() < entries.len() {
            let changed = changed.get_or_insert_with(|| list.elements().collect());
            changed[index] = list.context().dictionary(kept);
        }
    }
    changed.map(|dictionaries| list.context().array(&dictionaries))
}
