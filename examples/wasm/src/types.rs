//! The types of values, and the layouts of objects.

use std::{collections::HashMap, fmt};

use wasmparser::{
    CompositeInnerType, FieldType, FuncType, StorageType, ValType,
    types::{CoreTypeId, TypesRef},
};

use crate::text::{Text, emit, list};

/// A type of MLIR's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int(u32),
    Float(u32),
    /// Any reference. WebAssembly converts between them without a word, so they share one type.
    Ref,
    Pointer,
}

pub const BOOL: Type = Type::Int(1);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);
pub const F32: Type = Type::Float(32);
pub const F64: Type = Type::Float(64);

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) | Self::Float(bits) => bits,
            Self::Ref | Self::Pointer => 64,
        }
    }

    /// How a number with these bits is written.
    pub fn literal(self, bits: u64) -> String {
        let bits = bits & (u64::MAX >> (64 - self.bits()));
        format!("{bits:#x} : {self}")
    }

    /// The layout of a global of this type.
    pub fn cell(self) -> String {
        format!("@Cell.{}", self.to_string().trim_start_matches('!'))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(formatter, "i{bits}"),
            Self::Float(bits) => write!(formatter, "f{bits}"),
            Self::Ref => formatter.write_str("!ref"),
            Self::Pointer => formatter.write_str("!llvm.ptr"),
        }
    }
}

impl From<ValType> for Type {
    fn from(ty: ValType) -> Self {
        match ty {
            ValType::I32 => I32,
            ValType::I64 => I64,
            ValType::F32 => F32,
            ValType::F64 => F64,
            ValType::Ref(_) => Self::Ref,
            ValType::V128 => unreachable!("the validator refuses SIMD"),
        }
    }
}

impl From<FieldType> for Type {
    fn from(field: FieldType) -> Self {
        match field.element_type {
            StorageType::I8 => Self::Int(8),
            StorageType::I16 => Self::Int(16),
            StorageType::Val(ty) => ty.into(),
        }
    }
}

/// The type of a function.
#[derive(Clone, Default, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub results: Vec<Type>,
}

impl Signature {
    /// The results that are returned, and the rest. A tail call needs all to be in registers, so more
    /// than two go through globals.
    pub fn split_results(&self) -> (&[Type], &[Type]) {
        self.results.split_at(self.results.len().min(2))
    }
}

impl From<&FuncType> for Signature {
    fn from(ty: &FuncType) -> Self {
        let lower = |types: &[ValType]| types.iter().map(|&ty| ty.into()).collect();
        Self { parameters: lower(ty.params()), results: lower(ty.results()) }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "({}) -> ({})", list(&self.parameters), list(self.split_results().0))
    }
}

/// The layout of a struct, an array or a function.
#[derive(Clone, Copy)]
pub struct Layout(usize);

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "@type{}", self.0)
    }
}

/// The layouts that have been asked for. One that no other extends is then the quickest to test for.
#[derive(Default)]
pub struct Layouts {
    known: HashMap<CoreTypeId, Layout>,
    pub text: Text,
}

impl Layouts {
    pub fn of(&mut self, types: TypesRef, id: CoreTypeId) -> Layout {
        if let Some(&layout) = self.known.get(&id) {
            return layout;
        }
        let supertype = types.supertype_of(id);
        let parent = supertype.map(|parent| self.of(types, parent).to_string());
        let (root, members) = match &types[id].composite_type.inner {
            CompositeInnerType::Struct(own) => {
                let inherited = supertype.map_or(0, |it| types[it].unwrap_struct().fields.len());
                let spell = |&it: &FieldType| {
                    format!("{}{}", if it.mutable { "" } else { "const " }, Type::from(it))
                };
                ("@Struct", format!("fields({})", list(own.fields[inherited..].iter().map(spell))))
            }
            _ if parent.is_some() => ("", String::new()),
            // Even an immutable array is filled after it has been made.
            CompositeInnerType::Array(own) => {
                ("@Array", format!("elements({})", Type::from(own.0)))
            }
            _ => {
                ("@Function", format!("fields(const {})", Signature::from(types[id].unwrap_func())))
            }
        };
        let (layout, parent) = (Layout(self.known.len()), parent.as_deref().unwrap_or(root));
        emit!(self.text, "gc.layout private {layout} extends {parent} {members}");
        *self.known.entry(id).or_insert(layout)
    }
}
