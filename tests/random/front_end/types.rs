//! Random types, and where the x86-64 psABI puts their parts.

use std::fmt;

use super::{REFERENCE, Writer};

#[derive(Clone, PartialEq)]
pub enum Type {
    /// With its number of bits.
    Integer(usize),
    /// With its name and its size.
    Float(&'static str, usize),
    Reference,
    Vector(usize, Box<Type>),
    Array(usize, Box<Type>),
    Struct(Vec<Type>),
}

pub const WORD: Type = Type::Integer(64);
pub const DOUBLE: Type = Type::Float("double", 8);
pub const LONG_DOUBLE: Type = Type::Float("x86_fp80", 16);
pub const NUMBERS: &[Type] = &[
    Type::Integer(8),
    Type::Integer(16),
    Type::Integer(32),
    WORD,
    Type::Integer(128),
    Type::Float("float", 4),
    DOUBLE,
    LONG_DOUBLE,
];

/// A part of a type that is no array and no struct.
pub struct Scalar {
    pub ty: Type,
    pub path: Vec<usize>,
    pub offset: usize,
}

impl Type {
    /// The lanes, elements or fields.
    pub fn members(&self) -> Vec<Type> {
        match self {
            Self::Vector(count, ty) | Self::Array(count, ty) => vec![(**ty).clone(); *count],
            Self::Struct(fields) => fields.clone(),
            _ => Vec::new(),
        }
    }

    fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_))
    }

    fn alignment(&self) -> usize {
        match self.is_aggregate() {
            true => self.members().iter().map(Self::alignment).max().unwrap(),
            false => self.size(),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Integer(bits) => bits.div_ceil(8).next_power_of_two(),
            Self::Float(_, size) => *size,
            Self::Reference => 8,
            Self::Vector(count, ty) => (count * ty.size()).next_power_of_two(),
            Self::Array(..) | Self::Struct(_) => {
                let add = |end: usize, ty: &Type| end.next_multiple_of(ty.alignment()) + ty.size();
                self.members().iter().fold(0, add).next_multiple_of(self.alignment())
            }
        }
    }

    pub fn scalars(&self) -> Vec<Scalar> {
        if !self.is_aggregate() {
            return vec![Scalar { ty: self.clone(), path: Vec::new(), offset: 0 }];
        }
        let (mut scalars, mut end) = (Vec::new(), 0_usize);
        for (index, member) in self.members().iter().enumerate() {
            let start = end.next_multiple_of(member.alignment());
            end = start + member.size();
            for Scalar { ty, mut path, offset } in member.scalars() {
                path.insert(0, index);
                scalars.push(Scalar { ty, path, offset: start + offset });
            }
        }
        scalars
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(bits) => write!(out, "i{bits}"),
            Self::Float(name, _) => write!(out, "{name}"),
            Self::Reference => write!(out, "{REFERENCE}"),
            Self::Vector(count, ty) => write!(out, "<{count} x {ty}>"),
            Self::Array(count, ty) => write!(out, "[{count} x {ty}]"),
            Self::Struct(fields) => {
                write!(
                    out,
                    "{{ {} }}",
                    Vec::from_iter(fields.iter().map(Self::to_string)).join(", ")
                )
            }
        }
    }
}

impl Writer {
    /// A struct of two to four members, which are `scalars`, or arrays or structs of them.
    pub fn struct_of(&mut self, scalars: &[Type]) -> Type {
        let count = self.random.usize(2..5);
        let member = |_| match self.random.usize(0..8) {
            0 => Type::Array(self.random.usize(1..4), Box::new(self.pick(scalars))),
            1 => Type::Struct(vec![self.pick(scalars), self.pick(scalars)]),
            _ => self.pick(scalars),
        };
        Type::Struct((0..count).map(member).collect())
    }

    /// A reference, or an array or a struct that holds at least one.
    pub fn type_with_references(&mut self) -> Type {
        match self.random.usize(0..4) {
            0 => Type::Reference,
            1 => Type::Array(self.random.usize(1..4), Box::new(Type::Reference)),
            _ => {
                let others = [Type::Reference, Type::Integer(8), Type::Integer(32), WORD, DOUBLE];
                let count = self.random.usize(0..3);
                let mut fields = Vec::from_iter((0..count).map(|_| self.pick(&others)));
                fields.insert(self.random.usize(0..=count), Type::Reference);
                Type::Struct(fields)
            }
        }
    }
}
