//! The reasons for which a program stops.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trap {
    Unreachable,
    DivisionByZero,
    Overflow,
    NotANumber,
    OutsideMemory,
    OutsideTable,
    OutsideArray,
    UndefinedElement,
    NullElement,
    WrongCallee,
    WrongCast,
    Null,
    NullFunction,
    NullStruct,
    NullArray,
    NullInteger,
    ImportTooSmall,
    NoMemory,
}

impl Trap {
    /// The words of the specification's tests.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unreachable => "unreachable",
            Self::DivisionByZero => "integer divide by zero",
            Self::Overflow => "integer overflow",
            Self::NotANumber => "invalid conversion to integer",
            Self::OutsideMemory => "out of bounds memory access",
            Self::OutsideTable => "out of bounds table access",
            Self::OutsideArray => "out of bounds array access",
            Self::UndefinedElement => "undefined element",
            Self::NullElement => "uninitialized element",
            Self::WrongCallee => "indirect call type mismatch",
            Self::WrongCast => "cast failure",
            Self::Null => "null reference",
            Self::NullFunction => "null function reference",
            Self::NullStruct => "null structure reference",
            Self::NullArray => "null array reference",
            Self::NullInteger => "null i31 reference",
            Self::ImportTooSmall => "incompatible import type",
            Self::NoMemory => "out of memory",
        }
    }

    /// The variable that holds the reason.
    pub fn symbol(self) -> String {
        format!("@trap{}", self as u8)
    }
}
