//! Linear memory, which lies outside the heap. Each access is checked against its size.

use wasmparser::{MemArg, Operator};

use super::Translator;
use crate::{
    body::Value,
    text::{emit, value},
    trap::Trap,
    types::{F32, F64, I32, I64, Type},
};

const PAGE_BITS: u64 = 16;
const I8: Type = Type::Int(8);
const I16: Type = Type::Int(16);

impl Translator<'_> {
    pub(super) fn memory<'o>(&mut self, operator: Operator<'o>) -> Option<Operator<'o>> {
        use Operator::*;
        const SIGNED: &str = "arith.extsi";
        const UNSIGNED: &str = "arith.extui";
        match operator {
            I32Load { memarg } => self.read(memarg, I32, "", I32),
            I64Load { memarg } => self.read(memarg, I64, "", I64),
            F32Load { memarg } => self.read(memarg, F32, "", F32),
            F64Load { memarg } => self.read(memarg, F64, "", F64),
            I32Load8S { memarg } => self.read(memarg, I8, SIGNED, I32),
            I32Load8U { memarg } => self.read(memarg, I8, UNSIGNED, I32),
            I32Load16S { memarg } => self.read(memarg, I16, SIGNED, I32),
            I32Load16U { memarg } => self.read(memarg, I16, UNSIGNED, I32),
            I64Load8S { memarg } => self.read(memarg, I8, SIGNED, I64),
            I64Load8U { memarg } => self.read(memarg, I8, UNSIGNED, I64),
            I64Load16S { memarg } => self.read(memarg, I16, SIGNED, I64),
            I64Load16U { memarg } => self.read(memarg, I16, UNSIGNED, I64),
            I64Load32S { memarg } => self.read(memarg, I32, SIGNED, I64),
            I64Load32U { memarg } => self.read(memarg, I32, UNSIGNED, I64),
            I32Store8 { memarg } | I64Store8 { memarg } => self.write(memarg, I8),
            I32Store16 { memarg } | I64Store16 { memarg } => self.write(memarg, I16),
            I32Store { memarg } | I64Store32 { memarg } => self.write(memarg, I32),
            I64Store { memarg } => self.write(memarg, I64),
            F32Store { memarg } => self.write(memarg, F32),
            F64Store { memarg } => self.write(memarg, F64),
            MemorySize { .. } => {
                let (_, bytes) = self.extent();
                let pages = self.binary_with("arith.shrui", bytes, PAGE_BITS);
                let pages = self.narrowed(pages, I32);
                self.push(pages);
            }
            MemoryGrow { .. } => {
                let (pages, memory) = (self.pop(), self.descriptor());
                let old = value!(
                    self,
                    I32,
                    "llvm.call @wasm_grow_memory({memory}, {pages}) : (!llvm.ptr, i32) -> i32"
                );
                self.push(old);
            }
            MemoryFill { .. } => {
                let (count, byte, start) = (self.pop_index(), self.pop(), self.pop_index());
                let (start, byte) = (self.bytes(start, count), self.narrowed(byte, I8));
                emit!(
                    self,
                    "\"llvm.intr.memset\"({start}, {byte}, {count}) <{{isVolatile = false}}> : (!llvm.ptr, i8, i64) -> ()"
                );
            }
            MemoryCopy { .. } | MemoryInit { .. } => {
                let (count, from, to) = (self.pop_index(), self.pop_index(), self.pop_index());
                let from = match operator {
                    MemoryCopy { .. } => self.bytes(from, count),
                    _ => self.part_of_segment(&operator, from, count, I8),
                };
                let to = self.bytes(to, count);
                self.copy(to, from, count, I8);
            }
            other => return Some(other),
        }
        None
    }

    fn descriptor(&mut self) -> Value {
        let memory = &self.instance.memories[0].symbol;
        value!(self, Type::Pointer, "llvm.mlir.addressof {memory} : !llvm.ptr")
    }

    /// Where the memory starts now, and its size.
    fn extent(&mut self) -> (Value, Value) {
        let memory = self.descriptor();
        let size = value!(
            self,
            Type::Pointer,
            "llvm.getelementptr {memory}[1] : (!llvm.ptr) -> !llvm.ptr, i64"
        );
        (
            value!(self, Type::Pointer, "llvm.load {memory} : !llvm.ptr -> !llvm.ptr"),
            value!(self, I64, "llvm.load {size} : !llvm.ptr -> i64"),
        )
    }

    /// The address of `count` bytes, which must all be there.
    fn bytes(&mut self, start: Value, count: Value) -> Value {
        let (base, size) = self.extent();
        self.check_range(start, count, size, Trap::OutsideMemory);
        value!(
            self,
            Type::Pointer,
            "llvm.getelementptr {base}[{start}] : (!llvm.ptr, i64) -> !llvm.ptr, i8"
        )
    }

    fn pop_address(&mut self, argument: MemArg, ty: Type) -> Value {
        let (index, count) = (self.pop_index(), self.body.constant(I64, u64::from(ty.bits() / 8)));
        let start = self.binary_with("arith.addi", index, argument.offset);
        self.bytes(start, count)
    }

    fn read(&mut self, argument: MemArg, stored: Type, extension: &str, ty: Type) {
        let address = self.pop_address(argument, stored);
        let value =
            value!(self, stored, "llvm.load {address} {{alignment = 1}} : !llvm.ptr -> {stored}");
        let value = self.convert(extension, value, ty);
        self.push(value);
    }

    fn write(&mut self, argument: MemArg, stored: Type) {
        let value = self.pop();
        let (value, address) = (self.narrowed(value, stored), self.pop_address(argument, stored));
        emit!(self, "llvm.store {value}, {address} {{alignment = 1}} : {stored}, !llvm.ptr");
    }
}
