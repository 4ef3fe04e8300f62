//! What stages work out about a function before they decide. The verifier uses none of it.

mod epochs;
mod trips;

pub use self::{epochs::*, trips::*};
