//! What a front end on melior uses to write a module.

pub mod dialect;
mod objects;
mod parts;
mod strategy;

pub use strategy::Strategy;
