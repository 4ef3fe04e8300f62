//! Finds the row of an op: in the table, or else from MLIR's interfaces.

use std::sync::OnceLock;

use gc_mlir_dialects::ir::{Attribute, Op, Type, Value};

use super::{FUNCTIONS, INTRINSICS, Kind, OPS, Row, direct_callee, row};

/// The family of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Gc,
    Llvm,
    Scf,
    Affine,
    /// `arith`, `cf`, `func`, `index` and `math`.
    Core,
    /// The others whose lowering is known never to collect.
    Upstream,
    Foreign,
}

impl Dialect {
    /// That of the op with this name.
    pub fn of(name: &str) -> Self {
        match name.split('.').next().unwrap_or_default() {
            "gc" => Self::Gc,
            "llvm" => Self::Llvm,
            "scf" => Self::Scf,
            "affine" => Self::Affine,
            "arith" | "cf" | "func" | "index" | "math" => Self::Core,
            "builtin" | "complex" | "memref" | "ub" | "vector" => Self::Upstream,
            _ => Self::Foreign,
        }
    }
}

impl Kind {
    /// The name of the [`Kind::Alloc`] that takes initial values.
    pub const NEW: &str = "gc.new";

    /// The name of an op of this kind: one in `dialect`, if there is one.
    pub fn name(self, dialect: Dialect) -> &'static str {
        let mut names = OPS.iter().filter(|row| row.kind == self).flat_map(|row| row.names);
        let first = names.clone().next().expect("only an op is built by its kind");
        names.find(|name| Dialect::of(name) == dialect).unwrap_or(first)
    }

    /// Whether the result is known before the program runs.
    pub fn is_literal(self) -> bool {
        matches!(self, Self::Constant | Self::Null | Self::Undef | Self::Poison)
    }

    /// Whether each reference that it gives comes from memory or from a callee, whatever it takes.
    pub fn gives_bases(self) -> bool {
        use Kind::*;
        matches!(self, Call | Result | Alloc | VariadicArgument | Insert | Extract)
            || matches!(self, Load | HeapLoad | Update | Fetch | Reload)
            || matches!(self, LayoutData | Pack | Unpack)
    }

    /// Whether it tells how two numbers or pointers stand to each other.
    pub fn compares(self) -> bool {
        matches!(self, Self::Compare | Self::Binary(super::Operator::Subtract))
    }

    /// Whether it is a call, marked or not.
    pub fn calls(self) -> bool {
        matches!(self, Self::Call | Self::Statepoint)
    }
}

impl Row {
    /// The row that the table has for an op's name.
    pub fn of_name(name: &str) -> Option<&'static Self> {
        let intrinsic = || Self::of_intrinsic(name.strip_prefix("llvm.intr.")?);
        OPS.iter().find(|row| row.names.contains(&name)).or_else(intrinsic)
    }

    /// The row that the table has for a function's name.
    pub fn of_function(name: &str) -> Option<&'static Self> {
        match name.strip_prefix("llvm.") {
            Some(intrinsic) => Self::of_intrinsic(intrinsic),
            None => FUNCTIONS.iter().find(|row| row.names.contains(&name)),
        }
    }

    fn of_intrinsic(name: &str) -> Option<&'static Self> {
        INTRINSICS.iter().find(|row| row.names.iter().any(|start| name.starts_with(start)))
    }
}

/// All that follows from the name of an op.
#[derive(Clone, Copy)]
struct Entry {
    row: &'static Row,
    dialect: Dialect,
    is_intrinsic: bool,
    /// It is `llvm.call_intrinsic`, whose row depends on an attribute.
    names_intrinsic: bool,
}

/// A hash table by [`Op::definition`], with open addressing.
static KNOWN: [OnceLock<(usize, Entry)>; 4096] = [const { OnceLock::new() }; _];

fn home(definition: usize) -> usize {
    definition.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - KNOWN.len().ilog2())
}

impl Entry {
    /// Each definition is looked up once in a process. Threads then read without a lock.
    #[inline(always)]
    fn of(op: Op) -> Self {
        let definition = op.definition();
        match KNOWN[home(definition)].get() {
            Some(&(owner, entry)) if owner == definition => entry,
            _ => Self::further_on(op),
        }
    }

    #[cold]
    fn further_on(op: Op) -> Self {
        for slot in &KNOWN[home(op.definition())..] {
            match slot.get() {
                Some(&(owner, entry)) if owner == op.definition() => return entry,
                Some(_) => {}
                None => return Self::look_up(op, slot),
            }
        }
        Self::look_up(op, &OnceLock::new())
    }

    fn look_up(op: Op, slot: &OnceLock<(usize, Self)>) -> Self {
        let name = op.name().as_str();
        let (dialect, traits) = (Dialect::of(name), op.traits());
        let row = Row::of_name(name).unwrap_or(match dialect {
            _ if traits.call => &const { row(&[], Kind::Call) },
            _ if traits.constant => &const { row(&[], Kind::Constant) },
            _ if traits.return_like => &const { row(&[], Kind::Return) },
            Dialect::Foreign => &const { row(&[], Kind::Unknown) },
            _ => &const { row(&[], Kind::Other) },
        });
        let names_intrinsic = name == "llvm.call_intrinsic";
        let is_intrinsic = names_intrinsic || name.starts_with("llvm.intr.");
        let entry = Self { row, dialect, is_intrinsic, names_intrinsic };
        // A foreign op may have other interfaces in another context.
        if dialect != Dialect::Foreign && op.definition() != 0 {
            _ = slot.set((op.definition(), entry));
        }
        entry
    }
}

#[cold]
fn row_named_by(call: Op) -> Option<&'static Row> {
    Row::of_function(call.inherent("intrin")?.as_str()?)
}

/// What the model says about an op.
pub trait Meaning<'c>: Copy + Into<Op<'c>> {
    #[inline(always)]
    fn row(self) -> &'static Row {
        let entry = Entry::of(self.into());
        if entry.names_intrinsic {
            row_named_by(self.into()).unwrap_or(entry.row)
        } else {
            entry.row
        }
    }

    #[inline(always)]
    fn kind(self) -> Kind {
        self.row().kind
    }

    #[inline]
    fn dialect(self) -> Dialect {
        Entry::of(self.into()).dialect
    }

    /// Whether it has this kind, in this dialect.
    fn is_of(self, dialect: Dialect, kind: Kind) -> bool {
        self.kind() == kind && self.dialect() == dialect
    }

    /// Whether it is one of LLVM's intrinsics, other than as a [`Kind::Call`].
    fn is_intrinsic(self) -> bool {
        Entry::of(self.into()).is_intrinsic
    }

    /// Whether it calls an intrinsic by its name. That is no [`Kind::Call`], but may have bundles.
    fn names_intrinsic(self) -> bool {
        Entry::of(self.into()).names_intrinsic
    }

    /// The row of what it does: that of its callee, if the table has one, or else its own.
    fn action(self) -> &'static Row {
        let own = self.row();
        let called = || Row::of_function(direct_callee(self.into())?.as_str()?);
        if own.kind.calls() { called().unwrap_or(own) } else { own }
    }

    /// Whether it has an attribute.
    fn has(self, name: &str) -> bool {
        self.into().attribute(name).is_some()
    }

    /// Gives it an attribute that says nothing but that it is there.
    fn mark(self, name: &str) {
        self.into().set_attribute(name, self.into().context().unit());
    }

    /// An inherent attribute that is a number.
    fn number(self, name: &str) -> Option<i64> {
        self.into().inherent(name)?.as_integer()
    }

    /// The elements of an attribute that is an array; none if it is absent.
    fn list(self, name: &str) -> impl Iterator<Item = Attribute<'c>> + Clone + use<'c, Self> {
        self.into().attribute(name).into_iter().flat_map(Attribute::elements)
    }
}

impl<'c> Meaning<'c> for Op<'c> {}

/// The op that makes `value`, if it is of this kind.
pub fn made_by(value: Value<'_>, kind: Kind) -> Option<Op<'_>> {
    value.defining_op().filter(|op| op.kind() == kind)
}

/// Whether `value` is known before the program runs.
pub fn is_literal(value: Value) -> bool {
    value.defining_op().is_some_and(|op| op.kind().is_literal())
}

/// The attribute that says which constant `op` is, if it is one. That of null is the unit.
pub fn literal_of(op: Op<'_>) -> Option<Attribute<'_>> {
    match op.kind() {
        Kind::Null => Some(op.context().unit()),
        Kind::Constant
            if op.dialect() != Dialect::Foreign && op.discardable_attributes().next().is_none() =>
        {
            ["value", "constant", "global_name"].into_iter().find_map(|name| op.inherent(name))
        }
        _ => None,
    }
}

/// The number of the slot that a spill or a `gc.root_slot` names.
pub fn slot_number(op: Op) -> u32 {
    op.number("slot").expect("it is verified") as u32
}

/// The type that a stack slot holds.
pub fn slot_type(slot: Op<'_>) -> Option<Type<'_>> {
    slot.inherent("elem_type")?.as_type()
}

/// The members that an insertion into an aggregate, or an extraction from one, goes through.
pub fn member_path(op: Op) -> impl Iterator<Item = i64> {
    op.inherent("position").into_iter().flat_map(Attribute::i64_elements)
}
