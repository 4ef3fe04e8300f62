//! What weak references ask of a collector.

/// A collection that has traced all that it has been given so far. Both methods take an object's old
/// or new address, or one outside the heap.
pub trait Tracer {
    /// Where the object is now, or 0 if nothing has reached it.
    fn survivor(&mut self, object: usize) -> usize;

    /// Keeps the object alive, and says where it is now. What it refers to is traced later.
    fn trace(&mut self, object: usize) -> usize;
}
