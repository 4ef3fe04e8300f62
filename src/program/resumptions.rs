//! The ops behind which a function goes on though its frame has not simply waited for them.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Op},
};

use super::{Program, direct_callee, directives};
use crate::ir::Kind;

pub const RETURNS_TWICE: &str = "returns_twice";

/// The C library's functions that return twice, whether or not a front end says so.
const KNOWN_TO_RETURN_TWICE: [&str; 6] =
    ["__sigsetjmp", "_setjmp", "getcontext", "setjmp", "sigsetjmp", "vfork"];
const INTRINSICS: [&str; 2] = ["coro.suspend", "eh.sjlj.setjmp"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resumption {
    /// A call that may return again, from inside any later call.
    SecondReturn,
    /// The suspension of a coroutine, or the intrinsic form of `setjmp`. It cannot be a statepoint.
    Intrinsic,
}

impl Resumption {
    pub fn of<'c>(program: &Program<'c>, op: Op<'c>, kind: Kind) -> Option<Self> {
        match kind {
            Kind::Call | Kind::Statepoint => {
                let callee = direct_callee(op).and_then(|it| program.calls.resumption_of(it));
                callee.or_else(|| is_marked(op, kind).then_some(Self::SecondReturn))
            }
            Kind::Other => {
                let name = match op.name().as_str() {
                    "llvm.call_intrinsic" => op.inherent("intrin")?.as_str()?.strip_prefix("llvm."),
                    name => name.strip_prefix("llvm.intr."),
                };
                Self::of_intrinsic(name?)
            }
            _ => None,
        }
    }

    fn of_intrinsic(name: &str) -> Option<Self> {
        INTRINSICS.iter().any(|known| name.starts_with(known)).then_some(Self::Intrinsic)
    }

    /// What each call of `function` is.
    pub(super) fn of_function(function: Op, name: &str) -> Option<Self> {
        if let Some(name) = name.strip_prefix("llvm.") {
            return Self::of_intrinsic(name);
        }
        let is_known = KNOWN_TO_RETURN_TWICE.contains(&name);
        (is_known || directives::entries(function).any(says_so)).then_some(Self::SecondReturn)
    }
}

/// Whether the call itself says that it returns twice.
pub fn is_marked(call: Op, kind: Kind) -> bool {
    let list = match kind {
        Kind::Statepoint => Statepoint::of(call)
            .and_then(|statepoint| statepoint.call_attributes()?.get(directives::PASSTHROUGH)),
        _ => call.attribute(directives::PASSTHROUGH),
    };
    list.into_iter().flat_map(Attribute::elements).any(says_so)
}

fn says_so(entry: Attribute) -> bool {
    entry.as_str() == Some(RETURNS_TWICE)
}
