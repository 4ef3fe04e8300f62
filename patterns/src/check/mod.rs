//! Checks a rule against its own tests, and against a model of a moving heap.

mod cases;
mod model;
mod soundness;

pub use cases::run_cases;
pub use soundness::check_soundness;
