//! What stages work out about a function before they decide. The verifier uses none of it.

mod epochs;
mod inventory;
mod parameters;
mod pointers;
mod trips;

pub use self::{epochs::*, inventory::*, parameters::*, pointers::*, trips::*};
