//! What the IR means. This is the only place that spells the names of ops and attributes, and it
//! decides nothing.
//!
//! | Question | File |
//! |---|---|
//! | What is this op, and which operand is which? | [`table`], [`row`] |
//! | May it collect? Does it poll? Does it expose an address? | [`effects`] |
//! | May it put a reference in the heap? Where does an address go? | [`writes`], [`addresses`] |
//! | Where does control go, and which values go along? | [`flow`] |
//! | What does an integer hold? | [`integers`] |
//! | How large is a type, and where are its references? | [`words`], [`layout`] |
//! | Which member does an access name, and what is known of its object? | [`objects`] |
//! | Can a symbol be replaced, or seen from outside? | [`symbols`] |
//! | What does the collector need? | [`strategy`], [`tagging`], [`collectors`] |
//! | What is particular to x86-64 and ELF? | [`target`] |

mod addresses;
pub mod attr;
mod blocking;
mod build;
mod calls;
pub mod claims;
mod collectors;
mod conditions;
pub mod directives;
mod effects;
mod flow;
mod foreign;
mod integers;
mod layout;
mod leaves;
mod new_call;
mod objects;
mod offsets;
mod order;
mod pins;
mod program;
mod resumptions;
mod row;
pub mod runtime;
mod strategy;
mod symbols;
mod table;
mod tagging;
pub mod target;
mod words;
mod writes;

pub use self::{
    addresses::*, blocking::*, build::*, calls::*, collectors::*, conditions::*, effects::*,
    flow::*, foreign::*, integers::*, layout::*, leaves::*, new_call::*, objects::*, offsets::*,
    order::*, pins::*, program::*, resumptions::*, row::*, strategy::*, symbols::*, table::*,
    tagging::*, words::*, writes::*,
};
