//! Evaluates constant expressions. The objects that they make lie in the program's image.

use wasmparser::{ConstExpr, FieldType, Operator, types::TypesRef};

use crate::{
    error::{Error, Result},
    link::{Constant, Instance},
    program::Program,
    text::{emit, list},
    types::Type,
};

/// A few bytes can ask for an array of any length, which the compiler would have to write out.
const MOST_REPEATED_ELEMENTS: u64 = 1 << 22;

impl Constant {
    /// How a `gc.constant` has it in a member of type `ty`.
    pub fn spelled(&self, ty: Type) -> String {
        match *self {
            Self::Number(bits) if ty != Type::Ref => ty.literal(bits),
            Self::Number(_) | Self::Null => "0".to_owned(),
            Self::I31(number) => (2 * i64::from(number) + 1).to_string(),
            Self::Object(ref symbol) => symbol.clone(),
        }
    }

    pub fn bits(&self) -> u64 {
        if let Self::Number(bits) = *self { bits } else { 0 }
    }
}

pub struct Evaluator<'a> {
    pub program: &'a mut Program,
    pub instance: &'a Instance,
    pub types: TypesRef<'a>,
}

impl Evaluator<'_> {
    pub fn evaluate(&mut self, expression: &ConstExpr) -> Result<Constant> {
        let (mut reader, mut stack) = (expression.get_operators_reader(), Vec::new());
        loop {
            let (operator, offset) = reader.read_with_offset()?;
            if let Operator::End = operator {
                return Ok(stack.pop().expect("it is valid"));
            }
            let result = self.apply(operator, &mut stack, offset)?;
            stack.push(result);
        }
    }

    pub fn function(&mut self, index: u32) -> Constant {
        Constant::Object(
            self.program.function_object(self.types, &self.instance.functions[index as usize]),
        )
    }

    fn apply(
        &mut self,
        operator: Operator,
        stack: &mut Vec<Constant>,
        offset: u64,
    ) -> Result<Constant> {
        use {Constant::Number, Operator::*};
        let mut pop = || stack.pop().expect("it is valid");
        let types = self.types;
        let defined = |index| &types[types.core_type_at_in_module(index)];
        Ok(match operator {
            I32Const { value } => Number(value as u64),
            I64Const { value } => Number(value as u64),
            F32Const { value } => Number(value.bits().into()),
            F64Const { value } => Number(value.bits()),
            // An i32 is the low half, so 64 bits serve both.
            I32Add | I64Add => Number(pop().bits().wrapping_add(pop().bits())),
            I32Sub | I64Sub => Number(pop().bits().wrapping_neg().wrapping_add(pop().bits())),
            I32Mul | I64Mul => Number(pop().bits().wrapping_mul(pop().bits())),
            GlobalGet { global_index } => {
                self.instance.globals[global_index as usize].value.clone().expect("it is a global")
            }
            RefNull { .. } => Constant::Null,
            RefFunc { function_index } => self.function(function_index),
            RefI31 => Constant::I31((pop().bits() as i32) << 1 >> 1),
            AnyConvertExtern | ExternConvertAny => pop(),
            StructNew { struct_type_index: index }
            | StructNewDefault { struct_type_index: index } => {
                let fields = &defined(index).unwrap_struct().fields;
                let values = match operator {
                    StructNew { .. } => stack.split_off(stack.len() - fields.len()),
                    _ => vec![Number(0); fields.len()],
                };
                self.object(index, "fields", values.iter().zip(fields.iter().copied()))
            }
            ArrayNewFixed { array_type_index: index, array_size } => {
                let values = stack.split_off(stack.len() - array_size as usize);
                self.object(
                    index,
                    "elements",
                    values.iter().map(|it| (it, defined(index).unwrap_array().0)),
                )
            }
            ArrayNew { array_type_index: index } | ArrayNewDefault { array_type_index: index } => {
                let length = pop().bits() as u32;
                let value = if matches!(operator, ArrayNew { .. }) { pop() } else { Number(0) };
                self.program.repeated_elements += u64::from(length);
                if self.program.repeated_elements > MOST_REPEATED_ELEMENTS {
                    return Err(Error::Unsupported(format!(
                        "constant expressions make arrays of more than {MOST_REPEATED_ELEMENTS} elements in \
                         all; make this one in a start function (at offset {offset:#x})"
                    )));
                }
                let element = (&value, defined(index).unwrap_array().0);
                self.object(index, "elements", std::iter::repeat_n(element, length as usize))
            }
            _ => unreachable!("the validator allows no other"),
        })
    }

    fn object<'v>(
        &mut self,
        index: u32,
        part: &str,
        values: impl Iterator<Item = (&'v Constant, FieldType)>,
    ) -> Constant {
        let layout = self.program.layouts.of(self.types, self.types.core_type_at_in_module(index));
        let (symbol, values) =
            (self.program.symbol("object"), list(values.map(|it| it.0.spelled(it.1.into()))));
        emit!(self.program.text, "gc.constant private {symbol} : {layout} {part} [{values}]");
        Constant::Object(symbol)
    }
}
