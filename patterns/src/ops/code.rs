//! A program, as the rules that name ops see it.

use smallvec::SmallVec;

use super::{Lookup, Symbol};

/// How a value is made.
pub enum View<Value> {
    /// In a way that the rules cannot look into.
    Opaque,
    /// A constant of up to 64 bits, sign-extended.
    Integer(i64),
    /// The null reference.
    Null,
    /// An op that has no effect, with its operands.
    Op(Symbol, SmallVec<[Value; 3]>),
}

/// What a [`Lookup`] takes or gives.
pub enum Atom<C: Code + ?Sized> {
    /// A value that can be used in front of the one that is being improved.
    Value(C::Value),
    /// A layout, or the number of a field.
    Attribute(C::Attribute),
}

/// What surrounds the value that is being improved. New ops go in front of that.
pub trait Code {
    /// An SSA value.
    type Value: Copy + Eq;
    /// The type of one.
    type Type: Copy + Eq;
    /// An attribute of an op.
    type Attribute: Copy + Eq;

    /// How `value` is made. This is asked often.
    fn view(&self, value: Self::Value) -> View<Self::Value>;
    /// The attributes of a [`View::Op`] that differ from their defaults.
    fn attributes(&self, value: Self::Value) -> Vec<(Symbol, Self::Attribute)>;
    /// Whether `value` goes when one of its users does.
    fn has_one_use(&self, value: Self::Value) -> bool;
    /// Whether `value` is a new or a constant object.
    fn is_object(&self, value: Self::Value) -> bool;
    /// The type of a value.
    fn type_of(&self, value: Self::Value) -> Self::Type;

    /// The width of an integer type.
    fn width(&self, ty: Self::Type) -> Option<u32>;
    /// Whether a type is a reference's. Any such value can stand for any other.
    fn is_reference(&self, ty: Self::Type) -> bool;
    /// The type that a rule spells, or `i1`.
    fn type_named(&mut self, text: &str) -> Self::Type;
    /// The attribute that a rule spells.
    fn attribute_named(&mut self, text: &str) -> Self::Attribute;
    /// The number that an attribute holds.
    fn integer_in(&self, attribute: Self::Attribute) -> Option<i64>;

    /// The answer to a question, if it is known. `ty` is the type that is wanted of a value.
    fn look_up(
        &mut self,
        lookup: Lookup,
        arguments: &[Atom<Self>],
        ty: Option<Self::Type>,
    ) -> Option<Atom<Self>>;

    /// Makes a value. It is no [`View::Opaque`].
    fn build(
        &mut self,
        view: View<Self::Value>,
        attributes: &[(Symbol, Self::Attribute)],
        ty: Self::Type,
    ) -> Self::Value;
}
