//! A rule that names ops.

use std::ops::{Deref, Range};

use super::{Meaning, Symbol};
use crate::rule::{Statement, Variable};

/// What a variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    Attribute,
    Type,
}

impl Role {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Value => "a value",
            Self::Attribute => "an attribute",
            Self::Type => "a type",
        }
    }
}

/// An attribute or a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Text {
    Variable(Variable),
    /// As MLIR writes it.
    Literal(String),
}

impl Text {
    fn literal(&self) -> Option<&str> {
        if let Self::Literal(text) = self { Some(text) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum Term {
    Variable(Variable),
    /// Without a type, it has that of its place.
    Integer(i64, Option<Text>),
    Null,
    Op(OpTerm),
    Lookup(Lookup, Vec<Term>),
    /// An argument of a lookup.
    Attribute(Text),
}

impl Term {
    pub fn boolean(value: bool) -> Self {
        Self::Integer(value.into(), Some(Text::Literal("i1".to_owned())))
    }

    /// Whether it takes its type from its place.
    pub fn is_untyped(&self) -> bool {
        match self {
            Self::Integer(_, None) | Self::Null => true,
            Self::Op(op) if op.ty.is_none() => op.operands.iter().all(Self::is_untyped),
            _ => false,
        }
    }

    /// The terms directly inside it. The parser bounds any recursion through this.
    pub fn parts(&self) -> &[Term] {
        match self {
            Self::Op(OpTerm { operands: parts, .. }) | Self::Lookup(_, parts) => parts,
            _ => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct OpTerm {
    pub name: Symbol,
    pub meaning: Option<&'static Meaning>,
    pub operands: Vec<Term>,
    /// On the left, any other attribute must have its default.
    pub attributes: Vec<(Symbol, Text)>,
    pub ty: Option<Text>,
}

impl OpTerm {
    pub fn attribute(&self, name: &str) -> Option<&Text> {
        self.attributes.iter().find(|it| it.0.as_str() == name).map(|it| &it.1)
    }
}

/// A question about a new or constant object. A rule applies only if it has an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// The layout that an object was made with.
    Layout,
    /// Whether the first layout is or extends the second.
    Extends,
    /// The length of an array.
    Length,
    /// What an object has in the field that a layout and a number name.
    Field,
    /// The data of a layout.
    Data,
}

impl Lookup {
    pub(crate) const NAMED: [(&str, Self, &[Role]); 5] = [
        ("layout-of", Self::Layout, &[Role::Value]),
        ("extends", Self::Extends, &[Role::Attribute; 2]),
        ("length-of", Self::Length, &[Role::Value]),
        ("field-of", Self::Field, &[Role::Value, Role::Attribute, Role::Attribute]),
        ("data-of", Self::Data, &[Role::Attribute]),
    ];
}

/// What a guard can ask of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    /// It is an integer constant.
    Fixed,
    /// It is a new or a constant object.
    Object,
}

impl Quality {
    pub const NAMED: [(&str, Self); 2] = [("fixed", Self::Fixed), ("object", Self::Object)];
}

#[derive(Clone, Debug)]
pub enum Guard {
    Is(Quality, Variable),
    HasType(Variable, Text),
    /// The term can be computed from constants, and is true.
    Holds(Term),
}

/// A test of one rule.
#[derive(Clone, Debug)]
pub struct Case {
    /// How many opaque values it has.
    pub names: usize,
    pub input: Term,
    /// Nothing, if the rule is to skip it.
    pub expected: Option<Term>,
    pub given: Vec<Guard>,
    pub span: Range<usize>,
}

/// A rule that names ops, with its tests.
#[derive(Clone, Debug)]
pub struct OpRule {
    /// Its name and its place.
    pub statement: Statement,
    /// Whether its sides are known to be poison, and to trap, in the same cases. Otherwise it applies
    /// only to the value that is being replaced.
    pub is_exact: bool,
    pub(crate) variables: Vec<(String, Role)>,
    pub(crate) left: OpTerm,
    pub(crate) right: Term,
    pub(crate) guards: Vec<Guard>,
    pub(crate) cases: Vec<Case>,
}

impl Deref for OpRule {
    type Target = Statement;

    fn deref(&self) -> &Statement {
        &self.statement
    }
}

/// What only MLIR can say is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelled<'a> {
    /// The name of an op.
    Op(Symbol),
    /// An attribute.
    Attribute(&'a str),
    /// A type.
    Type(&'a str),
}

impl OpRule {
    /// How many tests it has.
    pub fn test_count(&self) -> usize {
        self.cases.len()
    }

    /// Every term below its left side, on its right, and in its guards.
    pub(crate) fn terms(&self) -> impl Iterator<Item = &Term> {
        let held = self.guards.iter().filter_map(|guard| match guard {
            Guard::Holds(term) => Some(term),
            _ => None,
        });
        let mut open = Vec::from_iter(self.left.operands.iter().chain([&self.right]).chain(held));
        std::iter::from_fn(move || open.pop().inspect(|term| open.extend(term.parts())))
    }

    pub(crate) fn ops(&self) -> impl Iterator<Item = &OpTerm> {
        let inner = self.terms().filter_map(|term| match term {
            Term::Op(op) => Some(op),
            _ => None,
        });
        [&self.left].into_iter().chain(inner)
    }

    /// Each name of an op, and each attribute and type that it spells out.
    pub fn spelled(&self) -> Vec<Spelled<'_>> {
        let (mut attributes, mut types) = (Vec::new(), Vec::new());
        for op in self.ops() {
            attributes.extend(op.attributes.iter().map(|it| &it.1));
            types.extend(&op.ty);
        }
        for term in self.terms() {
            match term {
                Term::Integer(_, ty) => types.extend(ty),
                Term::Attribute(text) => attributes.push(text),
                _ => {}
            }
        }
        types.extend(self.guards.iter().filter_map(|guard| match guard {
            Guard::HasType(_, ty) => Some(ty),
            _ => None,
        }));
        let names = self.ops().map(|op| Spelled::Op(op.name));
        let attributes = attributes.into_iter().filter_map(Text::literal).map(Spelled::Attribute);
        names
            .chain(attributes)
            .chain(types.into_iter().filter_map(Text::literal).map(Spelled::Type))
            .collect()
    }
}
