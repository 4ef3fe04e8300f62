//! What an instance has, and whether it fits an import. All linking is done while compiling.

use std::collections::HashMap;

use wasmparser::{
    AbstractHeapType, CompositeInnerType, HeapType, TypeRef, ValType,
    types::{CoreTypeId, EntityType, TypesRef},
};

/// A value that is known while compiling.
#[derive(Clone)]
pub enum Constant {
    /// Its bits.
    Number(u64),
    Null,
    I31(i32),
    /// The symbol of a `gc.constant`.
    Object(String),
}

/// A function, a table, a memory, a global or a tag.
#[derive(Clone)]
pub struct Entity {
    pub ty: EntityType,
    /// A `func.func`, a `gc.constant`, an `llvm.mlir.global`, or the layout of a tag's exceptions.
    pub symbol: String,
    /// What a global starts as. An immutable one is nothing else, and has no symbol.
    pub value: Option<Constant>,
}

impl Entity {
    /// The type of a function or a tag.
    pub fn type_id(&self) -> CoreTypeId {
        match self.ty {
            EntityType::Func(id) | EntityType::Tag(id) => id,
            _ => unreachable!("the validator has checked the index"),
        }
    }
}

/// The index spaces of an instance.
#[derive(Default)]
pub struct Instance {
    /// What the symbols of its own start with.
    pub prefix: String,
    pub functions: Vec<Entity>,
    pub tables: Vec<Entity>,
    pub memories: Vec<Entity>,
    pub globals: Vec<Entity>,
    pub tags: Vec<Entity>,
    pub exports: HashMap<String, Entity>,
}

impl Instance {
    pub fn add(&mut self, entity: Entity) {
        match entity.ty {
            EntityType::Func(_) | EntityType::FuncExact(_) => self.functions.push(entity),
            EntityType::Table(_) => self.tables.push(entity),
            EntityType::Memory(_) => self.memories.push(entity),
            EntityType::Global(_) => self.globals.push(entity),
            EntityType::Tag(_) => self.tags.push(entity),
        }
    }

    /// The type of the next import, in terms that all modules share.
    pub fn next_type(&self, types: TypesRef, import: TypeRef) -> EntityType {
        let next = |space: &Vec<Entity>| space.len() as u32;
        match import {
            TypeRef::Func(_) | TypeRef::FuncExact(_) => {
                EntityType::Func(types.core_function_at(next(&self.functions)))
            }
            TypeRef::Table(_) => EntityType::Table(types.table_at(next(&self.tables))),
            TypeRef::Memory(memory) => EntityType::Memory(memory),
            TypeRef::Global(_) => EntityType::Global(types.global_at(next(&self.globals))),
            TypeRef::Tag(_) => EntityType::Tag(types.tag_at(next(&self.tags))),
        }
    }

    /// The `@Cell.ref` that holds an element segment.
    pub fn elements(&self, index: u32) -> String {
        format!("{}.elements{index}", self.prefix)
    }

    /// The same for a data segment.
    pub fn data(&self, index: u32) -> String {
        format!("{}.data{index}", self.prefix)
    }

    /// The function that initialises it.
    pub fn start(&self) -> String {
        format!("{}.start", self.prefix)
    }
}

/// Tables and memories grow, so their least sizes are left to be checked at run time.
pub fn fits(types: TypesRef, given: EntityType, wanted: EntityType) -> bool {
    let is_bounded = |given: Option<u64>, wanted: Option<u64>| {
        wanted.is_none_or(|wanted| given.is_some_and(|given| given <= wanted))
    };
    match (given, wanted) {
        (EntityType::Func(given), EntityType::Func(wanted)) => extends(types, given, wanted),
        (EntityType::Tag(given), EntityType::Tag(wanted)) => given == wanted,
        (EntityType::Table(given), EntityType::Table(wanted)) => {
            given.element_type == wanted.element_type && is_bounded(given.maximum, wanted.maximum)
        }
        (EntityType::Memory(given), EntityType::Memory(wanted)) => {
            is_bounded(given.maximum, wanted.maximum)
        }
        (EntityType::Global(given), EntityType::Global(wanted)) => {
            let is_fixed = !given.mutable && !wanted.mutable;
            given == wanted
                || (is_fixed && is_subtype(types, given.content_type, wanted.content_type))
        }
        _ => false,
    }
}

fn extends(types: TypesRef, child: CoreTypeId, parent: CoreTypeId) -> bool {
    std::iter::successors(Some(child), |&it| types.supertype_of(it)).any(|it| it == parent)
}

fn is_subtype(types: TypesRef, given: ValType, wanted: ValType) -> bool {
    use AbstractHeapType::{
        Any, Array, Eq, Exn, Extern, Func, I31, NoExn, NoExtern, NoFunc, Struct,
    };
    let (ValType::Ref(given), ValType::Ref(wanted)) = (given, wanted) else { return false };
    // The concrete type, if it is one, and the nearest abstract one.
    let classify = |ty| match ty {
        HeapType::Abstract { ty, .. } => (None, ty),
        HeapType::Concrete(index) | HeapType::Exact(index) => {
            let id = index.as_core_type_id().expect("the validator has resolved it");
            match types[id].composite_type.inner {
                CompositeInnerType::Struct(_) => (Some(id), Struct),
                CompositeInnerType::Array(_) => (Some(id), Array),
                _ => (Some(id), Func),
            }
        }
    };
    let is_below = match (classify(given.heap_type()), classify(wanted.heap_type())) {
        ((Some(child), _), (Some(parent), _)) => extends(types, child, parent),
        ((_, AbstractHeapType::None), (_, Any | Eq | I31 | Struct | Array)) => true,
        ((_, NoFunc), (_, Func)) | ((_, NoExtern), (_, Extern)) | ((_, NoExn), (_, Exn)) => true,
        ((_, I31 | Struct | Array), (_, Eq | Any)) | ((_, Eq), (_, Any)) => true,
        ((_, child), (id, parent)) => child == parent && id.is_none(),
    };
    is_below && (wanted.is_nullable() || !given.is_nullable())
}
