//! Arithmetic. Where LLVM leaves a result undefined, WebAssembly defines one or traps.

use wasmparser::Operator;

use super::Translator;
use crate::{
    body::Value,
    link::Constant,
    text::value,
    trap::Trap,
    types::{BOOL, F32, F64, I32, I64, Type},
};

/// Whether these are the bits of a float that is 0 or 1, of either sign.
pub fn is_identity(ty: Type, bits: u64) -> bool {
    match ty {
        F32 => [0.0, 1.0].contains(&f32::from_bits(bits as u32).abs()),
        F64 => [0.0, 1.0].contains(&f64::from_bits(bits).abs()),
        _ => false,
    }
}

/// What an instruction does with its operands.
enum Action {
    Unary(&'static str),
    /// LLVM's roundings leave a signalling NaN as it is.
    Round(&'static str),
    Binary(&'static str),
    /// An op on floats that makes a NaN quiet.
    Arithmetic(&'static str),
    Extreme(&'static str),
    Compare(&'static str),
    Shift(&'static str),
    Rotate(&'static str),
    Divide(&'static str),
    Convert(&'static str, Type),
    ExtendLow(u32),
    /// To an integer, which may be signed, or else a trap.
    Truncate(Type, bool),
    Saturate(&'static str, Type),
}

#[rustfmt::skip]
fn action_of(operator: &Operator) -> Option<Action> {
    use {Action::*, Operator::*};
    Some(match operator {
        I32Eq | I64Eq => Compare("eq"),       I32Ne | I64Ne => Compare("ne"),
        I32LtS | I64LtS => Compare("slt"),    I32LtU | I64LtU => Compare("ult"),
        I32GtS | I64GtS => Compare("sgt"),    I32GtU | I64GtU => Compare("ugt"),
        I32LeS | I64LeS => Compare("sle"),    I32LeU | I64LeU => Compare("ule"),
        I32GeS | I64GeS => Compare("sge"),    I32GeU | I64GeU => Compare("uge"),
        F32Eq | F64Eq => Compare("oeq"),      F32Ne | F64Ne => Compare("une"),
        F32Lt | F64Lt => Compare("olt"),      F32Gt | F64Gt => Compare("ogt"),
        F32Le | F64Le => Compare("ole"),      F32Ge | F64Ge => Compare("oge"),

        I32Clz | I64Clz => Unary("math.ctlz"),          I32Ctz | I64Ctz => Unary("math.cttz"),
        I32Popcnt | I64Popcnt => Unary("math.ctpop"),   I32Add | I64Add => Binary("arith.addi"),
        I32Sub | I64Sub => Binary("arith.subi"),        I32Mul | I64Mul => Binary("arith.muli"),
        I32DivS | I64DivS => Divide("arith.divsi"),     I32DivU | I64DivU => Divide("arith.divui"),
        I32RemS | I64RemS => Divide("arith.remsi"),     I32RemU | I64RemU => Divide("arith.remui"),
        I32And | I64And => Binary("arith.andi"),        I32Or | I64Or => Binary("arith.ori"),
        I32Xor | I64Xor => Binary("arith.xori"),        I32Shl | I64Shl => Shift("arith.shli"),
        I32ShrS | I64ShrS => Shift("arith.shrsi"),      I32ShrU | I64ShrU => Shift("arith.shrui"),
        I32Rotl | I64Rotl => Rotate("llvm.intr.fshl"),  I32Rotr | I64Rotr => Rotate("llvm.intr.fshr"),

        F32Abs | F64Abs => Unary("math.absf"),          F32Neg | F64Neg => Unary("arith.negf"),
        F32Ceil | F64Ceil => Round("math.ceil"),        F32Floor | F64Floor => Round("math.floor"),
        F32Trunc | F64Trunc => Round("math.trunc"),     F32Nearest | F64Nearest => Round("math.roundeven"),
        F32Sqrt | F64Sqrt => Unary("math.sqrt"),        F32Copysign | F64Copysign => Binary("math.copysign"),
        F32Add | F64Add => Arithmetic("arith.addf"),    F32Sub | F64Sub => Arithmetic("arith.subf"),
        F32Mul | F64Mul => Arithmetic("arith.mulf"),    F32Div | F64Div => Arithmetic("arith.divf"),
        F32Min | F64Min => Extreme("arith.minimumf"),   F32Max | F64Max => Extreme("arith.maximumf"),

        I32WrapI64 => Convert("arith.trunci", I32),
        I64ExtendI32S => Convert("arith.extsi", I64),   I64ExtendI32U => Convert("arith.extui", I64),
        F32DemoteF64 => Convert("arith.truncf", F32),   F64PromoteF32 => Convert("arith.extf", F64),
        F32ConvertI32S | F32ConvertI64S => Convert("arith.sitofp", F32),
        F32ConvertI32U | F32ConvertI64U => Convert("arith.uitofp", F32),
        F64ConvertI32S | F64ConvertI64S => Convert("arith.sitofp", F64),
        F64ConvertI32U | F64ConvertI64U => Convert("arith.uitofp", F64),
        I32ReinterpretF32 => Convert("arith.bitcast", I32), I64ReinterpretF64 => Convert("arith.bitcast", I64),
        F32ReinterpretI32 => Convert("arith.bitcast", F32), F64ReinterpretI64 => Convert("arith.bitcast", F64),
        I32Extend8S | I64Extend8S => ExtendLow(8),      I32Extend16S | I64Extend16S => ExtendLow(16),
        I64Extend32S => ExtendLow(32),
        I32TruncF32S | I32TruncF64S => Truncate(I32, true), I32TruncF32U | I32TruncF64U => Truncate(I32, false),
        I64TruncF32S | I64TruncF64S => Truncate(I64, true), I64TruncF32U | I64TruncF64U => Truncate(I64, false),
        I32TruncSatF32S | I32TruncSatF64S => Saturate("llvm.fptosi.sat", I32),
        I32TruncSatF32U | I32TruncSatF64U => Saturate("llvm.fptoui.sat", I32),
        I64TruncSatF32S | I64TruncSatF64S => Saturate("llvm.fptosi.sat", I64),
        I64TruncSatF32U | I64TruncSatF64U => Saturate("llvm.fptoui.sat", I64),
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn number<'o>(&mut self, operator: Operator<'o>) -> Option<Operator<'o>> {
        match operator {
            Operator::I32Const { value } => {
                self.push_constant(&Constant::Number(value as u64), I32)
            }
            Operator::I64Const { value } => {
                self.push_constant(&Constant::Number(value as u64), I64)
            }
            Operator::F32Const { value } => {
                self.push_constant(&Constant::Number(value.bits().into()), F32)
            }
            Operator::F64Const { value } => {
                self.push_constant(&Constant::Number(value.bits()), F64)
            }
            Operator::I32Eqz | Operator::I64Eqz => {
                let operand = self.stack.pop().expect("it is valid");
                let is_zero = self.compare_with("eq", operand, 0);
                self.push(is_zero);
            }
            _ => {
                let Some(action) = action_of(&operator) else { return Some(operator) };
                let result = self.compute(action);
                self.push(result);
            }
        }
        None
    }

    fn compute(&mut self, action: Action) -> Value {
        let last = self.pop();
        let ty = last.ty;
        match action {
            Action::Unary(op) => value!(self, ty, "{op} {last} : {ty}"),
            Action::Round(op) => {
                let rounded = value!(self, ty, "{op} {last} : {ty}");
                self.unless_nan(rounded, last, last)
            }
            // Promoting a float makes a NaN quiet, so demoting it again must not be dropped.
            Action::Convert(op @ "arith.extf", to) => {
                let wide = self.convert(op, last, to);
                self.hidden(wide)
            }
            Action::Convert(op, to) => self.convert(op, last, to),
            Action::ExtendLow(bits) => {
                let low = self.convert("arith.trunci", last, Type::Int(bits));
                self.convert("arith.extsi", low, ty)
            }
            Action::Truncate(to, is_signed) => self.truncate(last, to, is_signed),
            Action::Saturate(name, to) => {
                value!(self, to, "llvm.call_intrinsic \"{name}\"({last}) : ({ty}) -> {to}")
            }
            _ => {
                let first = self.pop();
                self.combine(action, first, last)
            }
        }
    }

    fn combine(&mut self, action: Action, left: Value, right: Value) -> Value {
        let ty = left.ty;
        match action {
            Action::Binary(op) => self.binary(op, left, right),
            Action::Compare(predicate) => self.compare(predicate, left, right),
            Action::Arithmetic(op) => {
                let [left, right] = [left, right]
                    .map(|it| if self.identities.contains(&it) { self.hidden(it) } else { it });
                self.binary(op, left, right)
            }
            Action::Extreme(op) => {
                let extreme = self.binary(op, left, right);
                self.unless_nan(extreme, left, right)
            }
            Action::Shift(op) => {
                let count = self.binary_with("arith.andi", right, u64::from(ty.bits()) - 1);
                self.binary(op, left, count)
            }
            Action::Rotate(op) => {
                value!(self, ty, "{op}({left}, {left}, {right}) : ({ty}, {ty}, {ty}) -> {ty}")
            }
            Action::Divide(op) => self.divide(op, left, right),
            _ => unreachable!("it has one operand"),
        }
    }

    /// `result`, or a quiet NaN if either operand is a NaN.
    fn unless_nan(&mut self, result: Value, left: Value, right: Value) -> Value {
        let (has_nan, quiet) =
            (self.compare("uno", left, right), self.binary("arith.addf", left, right));
        self.select(has_nan, quiet, result)
    }

    fn divide(&mut self, op: &str, left: Value, mut right: Value) -> Value {
        let is_zero = self.compare_with("eq", right, 0);
        self.body.trap_if(is_zero, Trap::DivisionByZero);
        if op.ends_with("si") {
            let is_minus_one = self.compare_with("eq", right, u64::MAX);
            if op == "arith.divsi" {
                let is_least = self.compare_with("eq", left, 1 << (left.ty.bits() - 1));
                let overflows = self.binary("arith.andi", is_least, is_minus_one);
                self.body.trap_if(overflows, Trap::Overflow);
            } else {
                let one = self.body.constant(left.ty, 1);
                right = self.select(is_minus_one, one, right);
            }
        }
        self.binary(op, left, right)
    }

    fn truncate(&mut self, float: Value, to: Type, is_signed: bool) -> Value {
        let float = self.convert("arith.extf", float, F64);
        let is_nan = self.compare("uno", float, float);
        self.body.trap_if(is_nan, Trap::NotANumber);
        // The nearest doubles that do not fit.
        let above = 2f64.powi(to.bits() as i32 - i32::from(is_signed));
        let below = if is_signed { (-above - 1.0).min((-above).next_down()) } else { -1.0 };
        for (predicate, bound) in [("oge", above), ("ole", below)] {
            let is_outside = self.compare_with(predicate, float, f64::to_bits(bound));
            self.body.trap_if(is_outside, Trap::Overflow);
        }
        self.convert(if is_signed { "arith.fptosi" } else { "arith.fptoui" }, float, to)
    }

    /// The same float, in a way that LLVM does not see through.
    fn hidden(&mut self, float: Value) -> Value {
        value!(
            self,
            float.ty,
            "llvm.call_intrinsic \"llvm.arithmetic.fence\"({float}) : ({0}) -> {0}",
            float.ty
        )
    }

    pub fn convert(&mut self, op: &str, from: Value, to: Type) -> Value {
        if from.ty == to { from } else { value!(self, to, "{op} {from} : {} to {to}", from.ty) }
    }

    pub(super) fn binary(&mut self, op: &str, left: Value, right: Value) -> Value {
        value!(self, left.ty, "{op} {left}, {right} : {}", left.ty)
    }

    pub(super) fn binary_with(&mut self, op: &str, left: Value, bits: u64) -> Value {
        let right = self.body.constant(left.ty, bits);
        self.binary(op, left, right)
    }

    pub(super) fn compare(&mut self, predicate: &str, left: Value, right: Value) -> Value {
        let op = if let Type::Float(_) = left.ty { "arith.cmpf" } else { "arith.cmpi" };
        value!(self, BOOL, "{op} {predicate}, {left}, {right} : {}", left.ty)
    }

    pub(super) fn compare_with(&mut self, predicate: &str, left: Value, bits: u64) -> Value {
        let right = self.body.constant(left.ty, bits);
        self.compare(predicate, left, right)
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        self.compare_with("eq", condition, 0)
    }

    pub(super) fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        value!(self, yes.ty, "arith.select {condition}, {yes}, {no} : {}", yes.ty)
    }
}
