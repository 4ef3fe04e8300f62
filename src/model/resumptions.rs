//! The ops behind which a function goes on though its frame has not simply waited for them.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Op},
};

use super::{Kind, Meaning, Program, Row, attr, direct_callee, directives};

/// The C library's functions that return twice, whether or not a front end says so.
const KNOWN_TO_RETURN_TWICE: [&str; 6] =
    ["__sigsetjmp", "_setjmp", "getcontext", "setjmp", "sigsetjmp", "vfork"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resumption {
    /// A call that may return again, from inside any later call.
    SecondReturn,
    /// The suspension of a coroutine, or the intrinsic form of `setjmp`. It cannot be a statepoint.
    Intrinsic,
}

impl Resumption {
    /// What each call of `function` is.
    pub(super) fn of_function(function: Op, name: &str) -> Option<Self> {
        let suspends = Row::of_function(name).is_some_and(|row| row.kind == Kind::Suspend);
        let returns_twice = KNOWN_TO_RETURN_TWICE.contains(&name)
            || directives::has(function, directives::RETURNS_TWICE);
        if suspends { Some(Self::Intrinsic) } else { returns_twice.then_some(Self::SecondReturn) }
    }
}

impl<'c> Program<'c> {
    /// How the function may be resumed behind `op`.
    pub fn resumption(&self, op: Op<'c>) -> Option<Resumption> {
        let kind = op.kind();
        if !kind.calls() {
            return (kind == Kind::Suspend).then_some(Resumption::Intrinsic);
        }
        let known = &self.calls.resumptions;
        let callee = (!known.is_empty()).then(|| known.get(&direct_callee(op)?).copied());
        callee.flatten().or_else(|| says_it_returns_twice(op).then_some(Resumption::SecondReturn))
    }
}

/// Whether a call or a statepoint itself says so.
pub fn says_it_returns_twice(call: Op) -> bool {
    let list = match Statepoint::of(call) {
        Some(statepoint) => statepoint.call_attribute(attr::CALL_PASSTHROUGH),
        None => call.attribute(attr::CALL_PASSTHROUGH),
    };
    list.into_iter()
        .flat_map(Attribute::elements)
        .any(|it| it.as_str() == Some(directives::RETURNS_TWICE))
}
