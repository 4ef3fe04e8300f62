//! What can be known about a value, and what a strategy can promise.

use crate::term::Sort;

/// Something that holds of a value wherever it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// The address is 0.
    Null,
    /// The reference is undef.
    Undef,
    /// The reference is poison.
    Poison,
    /// It is derived from a constant that is not null, such as a global's address.
    Constant,
    /// The address is not 0.
    NonNull,
    /// A pointer lies inside its object; a distance is promised to stay inside.
    InBounds,
    /// An address or a distance is a multiple of [`Facts::alignment`].
    Aligned,
    /// It may be read through anywhere in the function, as LLVM's attribute says.
    Dereferenceable,
    /// The distance is known.
    Fixed,
    /// The distance is 0.
    Zero,
    /// The Boolean is true.
    True,
    /// The Boolean is false.
    False,
}

impl Fact {
    /// Each fact with its name, and the sorts that it can hold of.
    pub const NAMED: [(&str, Fact, &[Sort]); 12] = [
        ("null", Self::Null, &[Sort::Reference]),
        ("undef", Self::Undef, &[Sort::Reference]),
        ("poison", Self::Poison, &[Sort::Reference]),
        ("constant", Self::Constant, &[Sort::Reference]),
        ("non-null", Self::NonNull, &[Sort::Reference]),
        ("in-bounds", Self::InBounds, &[Sort::Reference, Sort::Bytes]),
        ("aligned", Self::Aligned, &[Sort::Reference, Sort::Bytes]),
        ("dereferenceable", Self::Dereferenceable, &[Sort::Reference]),
        ("fixed", Self::Fixed, &[Sort::Bytes]),
        ("zero", Self::Zero, &[Sort::Bytes]),
        ("true", Self::True, &[Sort::Boolean]),
        ("false", Self::False, &[Sort::Boolean]),
    ];
}

/// A set of facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    bits: u16,
    /// The logarithm of the alignment.
    alignment: u8,
}

impl From<Fact> for Facts {
    fn from(fact: Fact) -> Self {
        Self { bits: 1 << fact as u16, alignment: 0 }
    }
}

impl Facts {
    /// Being a multiple of the largest power of two that divides `number`.
    pub fn aligned_like(number: u64) -> Self {
        Self { bits: 0, alignment: number.trailing_zeros().min(32) as u8 }
    }

    /// The largest power of two that the value is known to be a multiple of.
    pub fn alignment(self) -> u64 {
        1 << self.alignment
    }

    /// Whether the set has `fact`.
    pub fn has(self, fact: Fact) -> bool {
        match fact {
            Fact::Aligned => self.alignment > 0,
            _ => self.bits & Self::from(fact).bits != 0,
        }
    }

    /// The facts of either set.
    pub fn and(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self { bits: self.bits | other.bits, alignment: self.alignment.max(other.alignment) }
    }

    /// The facts of both sets: what holds of a value that is one or the other.
    pub fn common(self, other: Self) -> Self {
        Self { bits: self.bits & other.bits, alignment: self.alignment.min(other.alignment) }
    }

    /// Whether no value has all these facts, as in code that never runs.
    pub fn contradict(self) -> bool {
        let count = |facts: &[Fact]| facts.iter().filter(|&&fact| self.has(fact)).count();
        count(&[Fact::Null, Fact::NonNull, Fact::Undef, Fact::Poison]) > 1
            || count(&[Fact::True, Fact::False]) > 1
    }
}

/// A promise that a strategy may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// No collection changes null.
    NullSurvives,
    /// Undef and poison need not be relocated.
    UndefSurvives,
    /// No collection moves a constant.
    ConstantsStay,
    /// No pointer that is derived from an object is null.
    NullIsNeverDerived,
}

impl Property {
    /// Each property with its name.
    pub const NAMED: [(&str, Property); 4] = [
        ("null-survives", Self::NullSurvives),
        ("undef-survives", Self::UndefSurvives),
        ("constants-stay", Self::ConstantsStay),
        ("null-is-never-derived", Self::NullIsNeverDerived),
    ];
}

/// What the rules know about a strategy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Promises {
    properties: [bool; Property::NAMED.len()],
    /// Objects are aligned to this, so they move by multiples of it.
    pub object_alignment: u64,
}

impl Promises {
    /// The promises of a strategy that has the properties for which `holds` says so.
    pub fn new(object_alignment: u64, holds: impl Fn(Property) -> bool) -> Self {
        Self { properties: Property::NAMED.map(|(_, property)| holds(property)), object_alignment }
    }

    /// Whether the strategy has `property`.
    pub fn has(self, property: Property) -> bool {
        self.properties[property as usize]
    }
}
