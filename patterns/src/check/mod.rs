//! Checks a rule against its own tests, and against a model of integers and of a moving heap.

mod cases;
mod model;
mod op_cases;
mod op_model;
mod op_soundness;
mod soundness;

pub use cases::{run_cases, run_op_cases};
pub use op_soundness::check_op_soundness;
pub use soundness::check_soundness;
