//! Translates the instructions of a function, one after another, with a stack of SSA values.
//!
//! Nothing here thinks about when objects move: a reference is a value like any other.

mod arrays;
mod calls;
mod control;
mod memory;
mod numbers;
mod objects;

use std::{collections::HashSet, fmt};

use control::Frame;
use wasmparser::{
    FuncToValidate, FunctionBody, Operator, OperatorsReader, ValType, ValidatorResources,
    types::{EntityType, TypesRef},
};

use crate::{
    body::{Body, Value, Variable},
    constants::Evaluator,
    error::Result,
    link::{Constant, Entity, Instance},
    program::Program,
    text::{emit, value},
    trap::Trap,
    types::{BOOL, I32, I64, Signature, Type},
};

/// No instruction asks about a reference that lies deeper in the stack.
const DEEPEST_OPERAND: usize = 5;

/// Defines one function of an instance.
pub fn translate(
    program: &mut Program,
    instance: &Instance,
    types: TypesRef,
    function: FuncToValidate<ValidatorResources>,
    body: &FunctionBody,
) -> Result<()> {
    let own = &instance.functions[function.index as usize];
    let mut translator =
        Translator::new(program, instance, types, types[own.type_id()].unwrap_func().into());

    // The validator goes along, since it knows the types of the operands.
    let (mut validator, mut reader) =
        (function.into_validator(Default::default()), body.get_binary_reader());
    validator.read_locals(&mut reader)?;
    for local in translator.locals.len() as u32..validator.len_locals() {
        let ty = validator.get_local_type(local).expect("it is in range");
        translator.locals.push(translator.body.variable(ty.into()));
    }
    let mut reader = OperatorsReader::new(reader);
    while !reader.is_end_then_eof() {
        let (operator, offset) = reader.read_with_offset()?;
        translator.operands =
            std::array::from_fn(|depth| validator.get_operand_type(depth).flatten());
        validator.op(offset, &operator)?;
        translator.apply(operator);
    }
    translator.finish(&own.symbol);
    Ok(())
}

pub struct Translator<'a> {
    pub program: &'a mut Program,
    pub instance: &'a Instance,
    pub types: TypesRef<'a>,
    pub body: Body,

    signature: Signature,
    pub parameters: Vec<Value>,
    locals: Vec<Variable>,
    /// An `i32` that is a comparison stays a `BOOL` until something needs it wider.
    stack: Vec<Value>,
    /// The types of the topmost operands of this instruction, as far as they are known.
    operands: [Option<ValType>; DEEPEST_OPERAND],
    frames: Vec<Frame>,
    /// While no path leads here: how many blocks have been opened since.
    dead: Option<usize>,
    catches: bool,
    /// The constants that LLVM would drop from a sum or a product, though they make a NaN quiet.
    identities: HashSet<Value>,
}

impl<'a> Translator<'a> {
    pub fn new(
        program: &'a mut Program,
        instance: &'a Instance,
        types: TypesRef<'a>,
        signature: Signature,
    ) -> Self {
        let mut body = Body::new();
        let parameters = Vec::from_iter(signature.parameters.iter().map(|&ty| body.name(ty)));
        let locals = Vec::from_iter(parameters.iter().map(|it| body.variable(it.ty)));
        locals.iter().zip(&parameters).for_each(|(&local, &value)| body.write(local, value));
        let frames = vec![Frame::of_function(&mut body, &signature.results)];
        let (stack, operands, dead, catches, identities) = Default::default();
        Self {
            program,
            instance,
            types,
            body,

            signature,
            parameters,
            locals,
            stack,
            operands,
            frames,
            dead,
            catches,
            identities,
        }
    }

    /// Returns what is on the stack, and defines the function.
    pub fn finish(mut self, symbol: &str) {
        self.end();
        self.dead.is_none().then(|| self.return_results());
        self.program.define(symbol, &self.signature, &self.parameters, self.body, self.catches);
    }

    pub fn apply(&mut self, operator: Operator) {
        use Operator::*;
        match operator {
            _ if self.dead.is_some() => self.skip(&operator),
            Nop | AnyConvertExtern | ExternConvertAny => {}
            Drop => _ = self.stack.pop(),
            Select | TypedSelect { .. } => {
                let (condition, [yes, no]) = (self.pop_condition(), self.pop_many());
                let chosen = self.select(condition, yes, no);
                self.push(chosen);
            }
            LocalGet { local_index } => {
                let value = self.body.read(self.locals[local_index as usize]);
                self.push(value);
            }
            LocalSet { local_index } | LocalTee { local_index } => {
                let value = self.pop();
                self.body.write(self.locals[local_index as usize], value);
                self.stack.extend(matches!(operator, LocalTee { .. }).then_some(value));
            }
            GlobalGet { global_index } => {
                self.push_global(&self.instance.globals[global_index as usize])
            }
            GlobalSet { global_index } => {
                let value = self.pop();
                self.write_cell(&self.instance.globals[global_index as usize].symbol, value);
            }
            // Each of these gives back what is not its own.
            _ => {
                _ = Some(operator)
                    .and_then(|it| self.control(it))
                    .and_then(|it| self.call(it))
                    .and_then(|it| self.number(it))
                    .and_then(|it| self.object(it))
                    .and_then(|it| self.array(it))
                    .and_then(|it| self.memory(it))
                    .inspect(|it| unreachable!("the validator has accepted {it:?}"))
            }
        }
    }

    pub fn evaluator(&mut self) -> Evaluator<'_> {
        Evaluator { program: self.program, instance: self.instance, types: self.types }
    }

    pub fn line(&mut self, line: fmt::Arguments) {
        self.body.line(line);
    }

    pub fn value(&mut self, ty: Type, op: fmt::Arguments) -> Value {
        self.body.value(ty, op)
    }

    pub fn push(&mut self, value: Value) {
        self.stack.push(value);
    }

    pub fn pop(&mut self) -> Value {
        let value = self.stack.pop().expect("it is valid");
        if value.ty == BOOL { self.convert("arith.extui", value, I32) } else { value }
    }

    /// In the order in which they were pushed.
    pub fn pop_all(&mut self, count: usize) -> Vec<Value> {
        let mut values = Vec::from_iter((0..count).map(|_| self.pop()));
        values.reverse();
        values
    }

    fn pop_many<const COUNT: usize>(&mut self) -> [Value; COUNT] {
        self.pop_all(COUNT).try_into().unwrap_or_else(|_| unreachable!("it has that many"))
    }

    /// An index or a length, in 64 bits, where no sum of two overflows.
    fn pop_index(&mut self) -> Value {
        let value = self.pop();
        self.convert("arith.extui", value, I64)
    }

    fn pop_condition(&mut self) -> Value {
        let value = self.stack.pop().expect("it is valid");
        if value.ty == BOOL { value } else { self.compare_with("ne", value, 0) }
    }

    pub fn trap_if_true(&mut self, trap: Trap) {
        let condition = self.pop_condition();
        self.body.trap_if(condition, trap);
    }

    pub fn push_constant(&mut self, constant: &Constant, ty: Type) {
        let value = match *constant {
            Constant::Object(ref symbol) => self.reference(symbol),
            Constant::I31(number) => {
                let number = self.body.constant(I64, i64::from(number) as u64);
                value!(self, ty, "gc.tag {number} : !ref")
            }
            _ => self.body.constant(ty, constant.bits()),
        };
        if numbers::is_identity(ty, constant.bits()) {
            self.identities.insert(value);
        }
        self.push(value);
    }

    pub fn push_global(&mut self, global: &Entity) {
        match (global.ty, &global.value) {
            (EntityType::Global(ty), _) if ty.mutable => {
                let value = self.read_cell(&global.symbol, ty.content_type.into());
                self.push(value);
            }
            (EntityType::Global(ty), Some(value)) => {
                self.push_constant(value, ty.content_type.into())
            }
            _ => unreachable!("it is a global"),
        }
    }

    fn reference(&mut self, constant: &str) -> Value {
        value!(self, Type::Ref, "gc.reference {constant} : !ref")
    }

    fn read_cell(&mut self, symbol: &str, ty: Type) -> Value {
        let cell = self.reference(symbol);
        value!(self, ty, "gc.load {cell} field {}[0] : !ref -> {ty}", ty.cell())
    }

    fn write_cell(&mut self, symbol: &str, value: Value) {
        let cell = self.reference(symbol);
        emit!(self, "gc.store {value}, {cell} field {}[0] : {}, !ref", value.ty.cell(), value.ty);
    }
}
