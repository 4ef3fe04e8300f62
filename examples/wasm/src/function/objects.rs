//! References, casts, structs and small integers.

use std::fmt::Display;

use wasmparser::{AbstractHeapType, HeapType, Operator, RefType, SubType, ValType};

use super::Translator;
use crate::{
    body::Value,
    link::Constant,
    text::{emit, list, value},
    trap::Trap,
    types::{BOOL, I32, I64, Layout, Type},
};

impl<'a> Translator<'a> {
    pub(super) fn object<'o>(&mut self, operator: Operator<'o>) -> Option<Operator<'o>> {
        use Operator::*;
        let nullable = matches!(operator, RefTestNullable { .. } | RefCastNullable { .. });
        let is_signed = matches!(operator, StructGetS { .. } | I31GetS);
        let result = match operator {
            RefNull { .. } => self.body.constant(Type::Ref, 0),
            RefFunc { function_index } => {
                let Constant::Object(function) = self.evaluator().function(function_index) else {
                    unreachable!("it is one")
                };
                self.reference(&function)
            }
            RefIsNull => {
                let reference = self.pop();
                self.is_null(reference)
            }
            RefAsNonNull => self.pop_object(0, Trap::Null),
            RefEq => {
                let [left, right] = self.pop_many();
                value!(self, BOOL, "gc.equal {left}, {right} : !ref")
            }
            RefTestNonNull { hty } | RefTestNullable { hty } => {
                let reference = self.pop();
                self.has_type(reference, hty, nullable)
            }
            RefCastNonNull { hty } | RefCastNullable { hty } => {
                let reference = self.pop();
                let fits = self.has_type(reference, hty, nullable);
                let is_wrong = self.not(fits);
                self.body.trap_if(is_wrong, Trap::WrongCast);
                reference
            }
            BrOnNull { relative_depth } => {
                let reference = self.pop();
                let is_null = self.is_null(reference);
                self.jump_if(is_null, relative_depth);
                reference
            }
            BrOnNonNull { relative_depth } => {
                let is_null = self.is_null(self.stack[self.stack.len() - 1]);
                let exists = self.not(is_null);
                self.jump_if(exists, relative_depth);
                self.pop();
                return None;
            }
            BrOnCast { relative_depth, to_ref_type: to, .. }
            | BrOnCastFail { relative_depth, to_ref_type: to, .. } => {
                let fits = self.has_type(
                    self.stack[self.stack.len() - 1],
                    to.heap_type(),
                    to.is_nullable(),
                );
                let condition =
                    if matches!(operator, BrOnCast { .. }) { fits } else { self.not(fits) };
                self.jump_if(condition, relative_depth);
                return None;
            }
            RefI31 => {
                let number = self.pop();
                let low = self.convert("arith.trunci", number, Type::Int(31));
                let wide = self.convert("arith.extsi", low, I64);
                value!(self, Type::Ref, "gc.tag {wide} : !ref")
            }
            I31GetS | I31GetU => {
                let small = self.pop_object(0, Trap::NullInteger);
                let wide = value!(self, I64, "gc.untag {small} : !ref");
                let low = self.convert("arith.trunci", wide, Type::Int(31));
                self.widened(low, is_signed)
            }
            StructNew { struct_type_index: index } => {
                let fields = &self.defined(index).unwrap_struct().fields;
                let values = self.pop_all(fields.len()).into_iter().zip(fields);
                let values = Vec::from_iter(
                    values.map(|(value, &field)| self.narrowed(value, field.into())),
                );
                let layout = self.layout(index);
                self.new_object(layout, &values)
            }
            StructNewDefault { struct_type_index } => {
                let layout = self.layout(struct_type_index);
                value!(self, Type::Ref, "gc.alloc {layout} : !ref")
            }
            StructGet { struct_type_index: index, field_index: field }
            | StructGetS { struct_type_index: index, field_index: field }
            | StructGetU { struct_type_index: index, field_index: field } => {
                let (object, (layout, ty)) =
                    (self.pop_object(0, Trap::NullStruct), self.field(index, field));
                let value =
                    value!(self, ty, "gc.load {object} field {layout}[{field}] : !ref -> {ty}");
                self.widened(value, is_signed)
            }
            StructSet { struct_type_index: index, field_index: field } => {
                let (value, (layout, ty)) = (self.pop(), self.field(index, field));
                let (value, object) =
                    (self.narrowed(value, ty), self.pop_object(1, Trap::NullStruct));
                emit!(self, "gc.store {value}, {object} field {layout}[{field}] : {ty}, !ref");
                return None;
            }
            other => return Some(other),
        };
        self.push(result);
        None
    }

    /// The type that has this index in the module.
    pub(super) fn defined(&self, index: u32) -> &'a SubType {
        self.types.get(self.types.core_type_at_in_module(index)).expect("it is valid")
    }

    pub(super) fn layout(&mut self, index: u32) -> Layout {
        self.program.layouts.of(self.types, self.types.core_type_at_in_module(index))
    }

    fn field(&mut self, index: u32, field: u32) -> (Layout, Type) {
        (self.layout(index), self.defined(index).unwrap_struct().fields[field as usize].into())
    }

    pub(super) fn new_object(&mut self, layout: impl Display, values: &[Value]) -> Value {
        let types = list(values.iter().map(|value| value.ty));
        value!(self, Type::Ref, "gc.new {layout}({}) : ({types}) -> !ref", list(values))
    }

    /// A packed field as the `i32` that it is on the stack.
    pub(super) fn widened(&mut self, value: Value, is_signed: bool) -> Value {
        match value.ty {
            Type::Int(..32) => {
                self.convert(if is_signed { "arith.extsi" } else { "arith.extui" }, value, I32)
            }
            _ => value,
        }
    }

    pub(super) fn narrowed(&mut self, value: Value, ty: Type) -> Value {
        self.convert("arith.trunci", value, ty)
    }

    /// The type of the operand that lay at this depth when the instruction began, if it is known.
    fn operand_type(&self, depth: usize) -> Option<RefType> {
        self.operands[depth].as_ref().and_then(ValType::as_reference_type)
    }

    /// Pops that operand, which must not be null.
    pub(super) fn pop_object(&mut self, depth: usize, trap: Trap) -> Value {
        let object = self.pop();
        if self.operand_type(depth).is_none_or(|ty| ty.is_nullable()) {
            self.trap_if_null(object, trap);
        }
        object
    }

    pub(super) fn trap_if_null(&mut self, reference: Value, trap: Trap) {
        let is_null = self.is_null(reference);
        self.body.trap_if(is_null, trap);
    }

    fn is_null(&mut self, reference: Value) -> Value {
        value!(self, BOOL, "gc.is_null {reference} : !ref")
    }

    pub(super) fn is_instance(&mut self, object: Value, layout: impl Display) -> Value {
        value!(self, BOOL, "gc.is_instance {object} of {layout} : !ref")
    }

    /// Tests the topmost operand.
    fn has_type(&mut self, reference: Value, wanted: HeapType, is_nullable: bool) -> Value {
        use AbstractHeapType::{Any, Array, Eq, Exn, Extern, Func, I31, Struct};
        let is_integer = |this: &mut Self| value!(this, BOOL, "gc.is_integer {reference} : !ref");
        let source = self.operand_type(0).map(|ty| ty.heap_type());
        let object = |this: &mut Self| match source {
            Some(HeapType::Concrete(_)) => reference,
            _ => value!(this, Type::Ref, "gc.unpack {reference} : !ref -> !ref"),
        };
        let fits = match wanted {
            HeapType::Concrete(index) | HeapType::Exact(index) => {
                let (object, layout) = (
                    object(self),
                    self.layout(index.as_module_index().expect("it is in an instruction")),
                );
                self.is_instance(object, layout)
            }
            HeapType::Abstract { ty: I31, .. } => is_integer(self),
            HeapType::Abstract { ty: ty @ (Struct | Array | Eq), .. } => {
                let object = object(self);
                let is_object = self.is_instance(object, format_args!("@{ty:?}"));
                let is_small = if ty == Eq { is_integer(self) } else { is_object };
                self.binary("arith.ori", is_object, is_small)
            }
            HeapType::Abstract { ty: Any | Func | Extern | Exn, .. } => {
                let is_null = self.is_null(reference);
                self.not(is_null)
            }
            HeapType::Abstract { .. } => self.body.constant(BOOL, 0),
        };
        if !is_nullable {
            return fits;
        }
        let is_null = self.is_null(reference);
        self.binary("arith.ori", is_null, fits)
    }
}
