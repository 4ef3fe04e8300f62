//! Numbers the types of the values that move.

use gc_mlir_dialects::ir::Type;
use gc_mlir_patterns::term::TypeId;
use hashbrown::HashMap;

use crate::model::{Strategy, derived_from};

pub struct Types<'a, 'c> {
    strategy: &'a Strategy<'c>,
    moving: HashMap<Type<'c>, Option<TypeId>>,
    pub all: Vec<Type<'c>>,
}

impl<'a, 'c> Types<'a, 'c> {
    pub fn new(strategy: &'a Strategy<'c>) -> Self {
        Self { strategy, moving: HashMap::new(), all: Vec::new() }
    }

    /// The number of a type that is or holds a reference.
    pub fn moving(&mut self, ty: Type<'c>) -> Option<TypeId> {
        if let Some(&known) = self.moving.get(&ty) {
            return known;
        }
        let number = self.strategy.holds_reference(ty).then(|| self.number(ty));
        self.moving.insert(ty, number);
        number
    }

    /// The number of any type.
    pub fn number(&mut self, ty: Type<'c>) -> TypeId {
        let known = self.all.iter().position(|&other| other == ty);
        known.unwrap_or_else(|| {
            self.all.push(ty);
            self.all.len() - 1
        }) as TypeId
    }

    /// For each type, that of a pointer derived from it.
    pub fn untyped(&mut self) -> Vec<TypeId> {
        let mut untyped = Vec::new();
        while let Some(&ty) = self.all.get(untyped.len()) {
            untyped.push(self.number(derived_from(ty)));
        }
        untyped
    }
}
