//! Ops of dialects that the passes do not know.
//!
//! A strategy may say what such an op does, and the passes then take its word. Whatever it says,
//! the op is only code once its own dialect has lowered it. The pipeline looks at that code.

use gc_mlir_dialects::ir::{Attribute, Name, Op, Region, Type, Value};
use hashbrown::{HashMap, HashSet};

use super::{Dialect, Meaning, attr};
use crate::diagnostic::{Diagnostic, Outcome};

pub fn is_foreign(op: Op) -> bool {
    op.dialect() == Dialect::Foreign
}

/// Whether a `gc.strategy` names a foreign type or op.
pub fn names_foreign_code(strategy: Op) -> bool {
    strategy.has(attr::REFERENCES) || Effect::FIELDS.iter().any(|field| strategy.has(field.0))
}

/// Whether `op` is a foreign op in a function that has been made for it.
pub fn is_outlined(op: Op) -> bool {
    is_foreign(op) && op.block().parent().has(attr::UNFINISHED)
}

/// What a strategy says of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It may collect, and each reference that it gives is the start of an object.
    Allocating,
    /// It never collects, and each reference that it gives is the start of an object.
    Leaf,
    /// It never collects, and what it gives has the base of the one reference that it takes.
    Deriving,
}

impl Effect {
    const FIELDS: [(&str, Self); 3] = [
        (attr::ALLOCATING_OPS, Self::Allocating),
        (attr::LEAF_OPS, Self::Leaf),
        (attr::DERIVING_OPS, Self::Deriving),
    ];
}

/// The foreign ops that one strategy names.
#[derive(Clone, Debug, Default)]
pub struct ForeignOps<'c>(HashMap<Name<'c>, Effect>);

impl<'c> ForeignOps<'c> {
    pub fn named_by(strategy: Op<'c>) -> Outcome<'c, Self> {
        let refuse = |message: String, help| Diagnostic::error(strategy.location(), message, help);
        let mut effects = HashMap::new();
        for (field, effect) in Effect::FIELDS {
            for name in strings(strategy, field) {
                if !name.contains('.') || Dialect::of(name) != Dialect::Foreign {
                    let help = "name an op of your own dialect in full, as in \"toy.new\"";
                    return Err(refuse(format!("\"{name}\" is not a foreign op"), help));
                }
                if effects.insert(strategy.context().name(name), effect).is_some() {
                    let help = "name it once, as allocating, as a leaf or as deriving";
                    return Err(refuse(format!("the op \"{name}\" is named twice"), help));
                }
            }
        }
        Ok(Self(effects))
    }

    pub fn effect(&self, op: Op<'c>) -> Option<Effect> {
        (!self.0.is_empty()).then(|| self.0.get(&op.name()).copied())?
    }
}

fn strings<'c>(op: Op<'c>, field: &str) -> impl Iterator<Item = &'c str> {
    op.list(field).filter_map(Attribute::as_str)
}

/// The types in the field `references` of a strategy. A string there, such as `"toy.box"`, stands
/// for each type of that name that a value of the module has, whatever its parameters.
pub(super) fn reference_types<'c>(strategy: Op<'c>) -> Outcome<'c, Vec<Type<'c>>> {
    let entries = strategy.list(attr::REFERENCES);
    let is_name = |entry: Attribute| entry.as_str().is_some_and(|name| name.contains('.'));
    if let Some(entry) = entries.clone().find(|&e| e.as_type().is_none() && !is_name(e)) {
        let help = "write a type, or its name in full as a string, as in \"toy.box\"";
        return Err(Diagnostic::error(strategy.location(), format!("{entry} is no type"), help));
    }
    let mut types = Vec::from_iter(entries.filter_map(Attribute::as_type));
    let names = Vec::from_iter(strings(strategy, "references"));
    if !names.is_empty() {
        types.extend(types_in(strategy.block().parent()).into_iter().filter(|ty| {
            let text = ty.to_string();
            let name = text.strip_prefix('!').and_then(|text| text.split('<').next());
            name.is_some_and(|name| names.contains(&name))
        }));
    }
    Ok(types)
}

/// The types of all values in `module`, and those inside them, each once.
pub(super) fn types_in(module: Op<'_>) -> Vec<Type<'_>> {
    let (mut seen, mut types) = (HashSet::new(), Vec::new());
    for op in module.descendants() {
        let arguments = op.regions().flat_map(Region::blocks).flat_map(|block| block.arguments());
        types.extend(op.results().chain(arguments).map(Value::ty).filter(|&ty| seen.insert(ty)));
    }
    let mut next = 0;
    while let Some(ty) = types.get(next) {
        types.extend(ty.members().into_iter().filter(|&member| seen.insert(member)));
        next += 1;
    }
    types
}
