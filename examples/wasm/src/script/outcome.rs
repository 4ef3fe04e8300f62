//! What an action of a script has done, and what it should have. `runtime/script.mlir` is the other side.

use wast::{
    WastArg, WastRet,
    core::{NanPattern, WastArgCore, WastRetCore},
};

use crate::{
    error::{Error, Result},
    types::{F32, F64, I32, I64, Type},
};

// The word for a reference. That of the host's object N is `HOST + N`.
const NULL: u64 = 0;
const I31: u64 = 1;
const STRUCT: u64 = 2;
const ARRAY: u64 = 3;
const FUNCTION: u64 = 4;
const HOST: u64 = 8;

#[derive(Debug)]
pub enum Outcome {
    /// The word of each result.
    Returned(Vec<u64>),
    Trapped(String),
    Threw,
}

impl Outcome {
    /// From a line of the program's.
    pub fn read(line: &str) -> Self {
        match line.strip_prefix('=') {
            Some(words) => Self::Returned(
                words.split(' ').filter_map(|it| u64::from_str_radix(it, 16).ok()).collect(),
            ),
            None if line == "exception" => Self::Threw,
            None => Self::Trapped(line.to_owned()),
        }
    }
}

#[derive(Debug)]
pub enum Expected<'a> {
    /// Any results.
    Return,
    /// These, from an action whose results have those types.
    Results(Vec<WastRet<'a>>, Vec<Type>),
    Trap(&'a str),
    Exception,
}

impl Expected<'_> {
    pub fn allows(&self, outcome: &Outcome) -> bool {
        match (self, outcome) {
            (Self::Return, Outcome::Returned(_)) | (Self::Exception, Outcome::Threw) => true,
            // A script may add an index to the reason, or leave its end out.
            (Self::Trap(wanted), Outcome::Trapped(reason)) => {
                wanted.starts_with(reason) || reason.starts_with(wanted)
            }
            (Self::Results(patterns, types), Outcome::Returned(words)) => {
                let mut all = patterns.iter().zip(types).zip(words);
                patterns.len() == words.len()
                    && all.all(|((pattern, &ty), &word)| matches!(pattern, WastRet::Core(it) if matches(it, ty, word)))
            }
            _ => false,
        }
    }
}

fn matches(pattern: &WastRetCore, ty: Type, word: u64) -> bool {
    use WastRetCore as Pattern;
    match (pattern, ty) {
        (Pattern::Either(patterns), _) => patterns.iter().any(|pattern| matches(pattern, ty, word)),
        (&Pattern::I32(number), I32) => word == u64::from(number as u32),
        (&Pattern::I64(number), I64) => word == number as u64,
        (Pattern::F32(pattern), F32) => {
            is_float(pattern, |it| it.bits.into(), f32::NAN.to_bits().into(), word)
        }
        (Pattern::F64(pattern), F64) => is_float(pattern, |it| it.bits, f64::NAN.to_bits(), word),
        (Pattern::RefNull(_), Type::Ref) => word == NULL,
        (&(Pattern::RefExtern(Some(number)) | Pattern::RefHost(number)), Type::Ref) => {
            word == HOST + u64::from(number)
        }
        (Pattern::RefExtern(None) | Pattern::RefAny, Type::Ref) => {
            ![NULL, FUNCTION].contains(&word)
        }
        (Pattern::RefEq, Type::Ref) => [I31, STRUCT, ARRAY].contains(&word),
        (Pattern::RefFunc(_), Type::Ref) => word == FUNCTION,
        (Pattern::RefStruct, Type::Ref) => word == STRUCT,
        (Pattern::RefArray, Type::Ref) => word == ARRAY,
        (Pattern::RefI31, Type::Ref) => word == I31,
        _ => false,
    }
}

/// `nan` is the canonical one, without its sign.
fn is_float<T>(pattern: &NanPattern<T>, bits: impl Fn(&T) -> u64, nan: u64, word: u64) -> bool {
    match pattern {
        NanPattern::Value(value) => word == bits(value),
        NanPattern::CanonicalNan => word & (nan.next_power_of_two() - 1) == nan,
        NanPattern::ArithmeticNan => word & nan == nan,
    }
}

/// The type and the word of an argument.
pub fn word_of(argument: &WastArg) -> Result<(Type, u64)> {
    Ok(match *argument {
        WastArg::Core(WastArgCore::I32(number)) => (I32, number as u64),
        WastArg::Core(WastArgCore::I64(number)) => (I64, number as u64),
        WastArg::Core(WastArgCore::F32(number)) => (F32, number.bits.into()),
        WastArg::Core(WastArgCore::F64(number)) => (F64, number.bits),
        WastArg::Core(WastArgCore::RefNull(_)) => (Type::Ref, NULL),
        WastArg::Core(WastArgCore::RefExtern(number) | WastArgCore::RefHost(number)) => {
            (Type::Ref, HOST + u64::from(number))
        }
        _ => return Err(Error::Unsupported("SIMD arguments are not supported".into())),
    })
}
