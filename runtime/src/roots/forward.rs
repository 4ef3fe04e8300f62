//! How a collector is asked about a root.

/// A collector's answer for one root: given an object's address, where the object is now.
///
/// It is never asked about null, a number, a tag or a derived pointer. It may be asked twice about
/// one address, and about addresses outside its heap, which it must return unchanged.
pub type Forward<'a> = &'a mut dyn FnMut(usize) -> usize;
