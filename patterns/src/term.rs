//! The terms of the e-graph: pure ops on references, and relocates.

use egg::{Id, Language};

use crate::facts::Fact;

/// What kind of thing a term stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// A base, a derived pointer, or null.
    Reference,
    /// A statepoint.
    Token,
    /// A distance in bytes.
    Bytes,
    /// True or false.
    Boolean,
    /// A reference type.
    Type,
}

impl Sort {
    /// The sort as a noun, for messages.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Reference => "a reference",
            Self::Token => "a token",
            Self::Bytes => "a number of bytes",
            Self::Boolean => "a Boolean",
            Self::Type => "a type",
        }
    }
}

/// A reference type, numbered by the caller.
pub type TypeId = u32;

/// The head of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    /// A value that the rules cannot look into: a token, a load, a call, a block argument.
    Leaf(u32),
    /// A type.
    Type(TypeId),
    /// A fixed distance, and whether it is promised to stay inside the object.
    Bytes(i64, bool),
    /// The null reference of a type.
    Null(TypeId),
    /// An undefined reference of a type.
    Undef(TypeId),
    /// A poison reference of a type.
    Poison(TypeId),
    /// A Boolean constant.
    Boolean(bool),
    /// `(relocate token base derived)`
    Relocate,
    /// `(cast reference type)`
    Cast,
    /// `(offset reference bytes)`
    Offset,
    /// `(add bytes bytes)`
    Add,
    /// `(select condition reference reference)`
    Select,
    /// `(is-null reference)`
    IsNull,
    /// `(equal reference reference)`
    Equal,
    /// `(copy reference)`
    Copy,
}

impl Operator {
    /// The operators that rules can name. A literal's type comes from where it stands.
    pub const NAMED: [(&str, Operator); 13] = [
        ("relocate", Self::Relocate),
        ("cast", Self::Cast),
        ("offset", Self::Offset),
        ("add", Self::Add),
        ("select", Self::Select),
        ("is-null", Self::IsNull),
        ("equal", Self::Equal),
        ("copy", Self::Copy),
        ("null", Self::Null(0)),
        ("undef", Self::Undef(0)),
        ("poison", Self::Poison(0)),
        ("true", Self::Boolean(true)),
        ("false", Self::Boolean(false)),
    ];

    /// The sorts of the operands.
    pub fn operands(self) -> &'static [Sort] {
        use Sort::{Boolean, Bytes, Reference, Token, Type};
        match self {
            Self::Relocate => &[Token, Reference, Reference],
            Self::Cast => &[Reference, Type],
            Self::Offset => &[Reference, Bytes],
            Self::Add => &[Bytes, Bytes],
            Self::Select => &[Boolean, Reference, Reference],
            Self::IsNull | Self::Copy => &[Reference],
            Self::Equal => &[Reference, Reference],
            _ => &[],
        }
    }

    /// Whether this is null, undef, poison, true or false.
    pub fn is_literal(self) -> bool {
        matches!(self, Self::Null(_) | Self::Undef(_) | Self::Poison(_) | Self::Boolean(_))
    }

    /// What a literal or a fixed distance is known to be.
    pub fn fact(self) -> Option<Fact> {
        Some(match self {
            Self::Bytes(..) => Fact::Fixed,
            Self::Null(_) => Fact::Null,
            Self::Undef(_) => Fact::Undef,
            Self::Poison(_) => Fact::Poison,
            Self::Boolean(true) => Fact::True,
            Self::Boolean(false) => Fact::False,
            _ => return None,
        })
    }

    /// The operator in a set of them. All that have no operands share a bit.
    pub fn bit(self) -> u16 {
        1 << match self {
            Self::Relocate => 1,
            Self::Cast => 2,
            Self::Offset => 3,
            Self::Add => 4,
            Self::Select => 5,
            Self::IsNull => 6,
            Self::Equal => 7,
            Self::Copy => 8,
            _ => 0,
        }
    }

    /// The sort of the result. A leaf may have any.
    pub fn sort(self) -> Sort {
        match self {
            Self::Type(_) => Sort::Type,
            Self::Bytes(..) | Self::Add => Sort::Bytes,
            Self::Boolean(_) | Self::IsNull | Self::Equal => Sort::Boolean,
            _ => Sort::Reference,
        }
    }
}

/// An operator applied to e-classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    /// The head.
    pub operator: Operator,
    operands: [Id; 3],
}

impl Term {
    /// Panics unless there are as many operands as the operator takes.
    pub fn new(operator: Operator, operands: &[Id]) -> Self {
        let mut term = Self { operator, operands: [Id::default(); 3] };
        term.children_mut().copy_from_slice(operands);
        term
    }
}

impl Language for Term {
    type Discriminant = std::mem::Discriminant<Operator>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.operator)
    }

    fn matches(&self, other: &Self) -> bool {
        self.operator == other.operator
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.operator.operands().len()]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands[..self.operator.operands().len()]
    }
}
