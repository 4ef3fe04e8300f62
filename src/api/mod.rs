//! What a front end on melior uses to write a module.

pub mod dialect;
mod strategy;

pub use strategy::Strategy;
