//! The meaning of integer arithmetic and of comparisons, on numbers and on sets of them.

mod evaluate;
mod interval;
mod terms;
mod tests_on_edges;

pub use self::{interval::*, terms::*, tests_on_edges::*};
