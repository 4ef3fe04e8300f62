//! Arrays, and tables and segments, which are arrays in a cell.

use wasmparser::Operator;

use super::Translator;
use crate::{
    body::Value,
    text::{emit, value},
    trap::Trap,
    types::{I32, I64, Type},
};

/// An array, and the trap for an index outside it.
pub struct Array {
    object: Value,
    layout: String,
    element: Type,
    outside: Trap,
}

impl Translator<'_> {
    pub(super) fn array<'o>(&mut self, operator: Operator<'o>) -> Option<Operator<'o>> {
        use Operator::*;
        match operator {
            ArrayNewDefault { array_type_index } => {
                let length = self.pop_index();
                self.allocate(array_type_index, length);
            }
            ArrayNew { array_type_index } => {
                let (length, filler, zero) =
                    (self.pop_index(), self.pop(), self.body.constant(I64, 0));
                let array = self.allocate(array_type_index, length);
                self.fill(&array, zero, length, filler);
            }
            ArrayNewFixed { array_type_index: index, array_size } => {
                let (ty, values) = (
                    self.defined(index).unwrap_array().0.into(),
                    self.pop_all(array_size as usize),
                );
                let (values, layout) = (
                    Vec::from_iter(values.into_iter().map(|it| self.narrowed(it, ty))),
                    self.layout(index),
                );
                let array = self.new_object(layout, &values);
                self.push(array);
            }
            ArrayNewData { array_type_index: index, .. }
            | ArrayNewElem { array_type_index: index, .. } => {
                let (length, from, zero) =
                    (self.pop_index(), self.pop_index(), self.body.constant(I64, 0));
                let source = self.part_of_segment(
                    &operator,
                    from,
                    length,
                    self.defined(index).unwrap_array().0.into(),
                );
                let array = self.allocate(index, length);
                let target = self.address(&array, zero);
                self.copy(target, source, length, array.element);
            }
            ArrayGet { array_type_index: ty }
            | ArrayGetS { array_type_index: ty }
            | ArrayGetU { array_type_index: ty } => {
                let (index, array) = (self.pop_index(), self.pop_array(ty, 1));
                let element = self.load(&array, index);
                let element = self.widened(element, matches!(operator, ArrayGetS { .. }));
                self.push(element);
            }
            ArraySet { array_type_index } => {
                let (value, index, array) =
                    (self.pop(), self.pop_index(), self.pop_array(array_type_index, 2));
                self.check_index(&array, index);
                self.store(&array, index, value);
            }
            ArrayLen => {
                let array = self.pop_object(0, Trap::NullArray);
                self.push_length(array);
            }
            ArrayFill { array_type_index } => {
                let (count, filler, start) = (self.pop_index(), self.pop(), self.pop_index());
                let array = self.pop_array(array_type_index, 3);
                self.part(&array, start, count);
                self.fill(&array, start, count, filler);
            }
            ArrayCopy { array_type_index_dst, array_type_index_src } => {
                let (count, from, source) =
                    (self.pop_index(), self.pop_index(), self.pop_array(array_type_index_src, 2));
                let (to, target) = (self.pop_index(), self.pop_array(array_type_index_dst, 4));
                let (to, from) = (self.part(&target, to, count), self.part(&source, from, count));
                self.copy(to, from, count, target.element);
            }
            ArrayInitData { array_type_index: index, .. }
            | ArrayInitElem { array_type_index: index, .. } => {
                let (count, from, to, target) = (
                    self.pop_index(),
                    self.pop_index(),
                    self.pop_index(),
                    self.pop_array(index, 3),
                );
                let (to, from) = (
                    self.part(&target, to, count),
                    self.part_of_segment(&operator, from, count, target.element),
                );
                self.copy(to, from, count, target.element);
            }
            other => return self.table(other),
        }
        None
    }

    fn table<'o>(&mut self, operator: Operator<'o>) -> Option<Operator<'o>> {
        use Operator::*;
        match operator {
            TableGet { table } => {
                let element = self.table_element(table, Trap::OutsideTable);
                self.push(element);
            }
            TableSet { table } => {
                let (value, index, table) = (self.pop(), self.pop_index(), self.table_at(table));
                self.check_index(&table, index);
                self.store(&table, index, value);
            }
            TableSize { table } => {
                let table = self.table_at(table);
                self.push_length(table.object);
            }
            TableGrow { table } => {
                let (more, filler) = (self.pop_index(), self.pop());
                let table = self.reference(&self.instance.tables[table as usize].symbol);
                let old = value!(
                    self,
                    I32,
                    "func.call @grow_table({table}, {filler}, {more}) : (!ref, !ref, i64) -> i32"
                );
                self.push(old);
            }
            TableFill { table } => {
                let (count, filler, start, table) =
                    (self.pop_index(), self.pop(), self.pop_index(), self.table_at(table));
                self.part(&table, start, count);
                self.fill(&table, start, count, filler);
            }
            TableCopy { dst_table: table, .. } | TableInit { table, .. } => {
                let (count, from, to, target) =
                    (self.pop_index(), self.pop_index(), self.pop_index(), self.table_at(table));
                let (to, from) = (
                    self.part(&target, to, count),
                    self.part_of_segment(&operator, from, count, Type::Ref),
                );
                self.copy(to, from, count, Type::Ref);
            }
            ElemDrop { elem_index } => self.drop_segment(&self.instance.elements(elem_index)),
            DataDrop { data_index } => self.drop_segment(&self.instance.data(data_index)),
            other => return Some(other),
        }
        None
    }

    fn of_type(&mut self, index: u32, object: Value) -> Array {
        let (layout, element) =
            (self.layout(index).to_string(), self.defined(index).unwrap_array().0.into());
        Array { object, layout, element, outside: Trap::OutsideArray }
    }

    fn pop_array(&mut self, index: u32, depth: usize) -> Array {
        let object = self.pop_object(depth, Trap::NullArray);
        self.of_type(index, object)
    }

    /// Pushes a new array too.
    fn allocate(&mut self, index: u32, length: Value) -> Array {
        let layout = self.layout(index);
        let object = value!(self, Type::Ref, "gc.alloc {layout}[{length}] : !ref");
        self.push(object);
        self.of_type(index, object)
    }

    fn references_in(&mut self, cell: &str) -> Array {
        let object = self.read_cell(cell, Type::Ref);
        Array {
            object,
            layout: "@References".to_owned(),
            element: Type::Ref,
            outside: Trap::OutsideTable,
        }
    }

    fn table_at(&mut self, index: u32) -> Array {
        self.references_in(&self.instance.tables[index as usize].symbol)
    }

    /// Pops an index, and gives what a table has there.
    pub(super) fn table_element(&mut self, table: u32, outside: Trap) -> Value {
        let (index, table) = (self.pop_index(), self.table_at(table));
        self.load(&Array { outside, ..table }, index)
    }

    /// Where `count` values of a type start in what an instruction copies from.
    pub(super) fn part_of_segment(
        &mut self,
        operator: &Operator,
        start: Value,
        count: Value,
        ty: Type,
    ) -> Value {
        use Operator::*;
        let (segment, count) = match *operator {
            TableCopy { src_table, .. } => (self.table_at(src_table), count),
            TableInit { elem_index: index, .. }
            | ArrayNewElem { array_elem_index: index, .. }
            | ArrayInitElem { array_elem_index: index, .. } => {
                (self.references_in(&self.instance.elements(index)), count)
            }
            MemoryInit { data_index: index, .. }
            | ArrayNewData { array_data_index: index, .. }
            | ArrayInitData { array_data_index: index, .. } => {
                let (object, layout) =
                    (self.read_cell(&self.instance.data(index), Type::Ref), "@Bytes".to_owned());
                let bytes = self.binary_with("arith.muli", count, u64::from(ty.bits() / 8));
                (
                    Array { object, layout, element: Type::Int(8), outside: Trap::OutsideMemory },
                    bytes,
                )
            }
            _ => unreachable!("it copies from no segment"),
        };
        self.part(&segment, start, count)
    }

    fn drop_segment(&mut self, cell: &str) {
        let nothing = self.reference("@nothing");
        self.write_cell(cell, nothing);
    }

    fn length(&mut self, array: Value) -> Value {
        value!(self, I64, "gc.length {array} as @References : !ref")
    }

    fn push_length(&mut self, array: Value) {
        let length = self.length(array);
        let length = self.narrowed(length, I32);
        self.push(length);
    }

    fn check_index(&mut self, array: &Array, index: Value) {
        let length = self.length(array.object);
        let is_outside = self.compare("uge", index, length);
        self.body.trap_if(is_outside, array.outside);
    }

    /// The address of `count` elements, which must all be there.
    fn part(&mut self, array: &Array, start: Value, count: Value) -> Value {
        let length = self.length(array.object);
        self.check_range(start, count, length, array.outside);
        self.address(array, start)
    }

    pub(super) fn check_range(&mut self, start: Value, count: Value, length: Value, trap: Trap) {
        let end = self.binary("arith.addi", start, count);
        let is_outside = self.compare("ugt", end, length);
        self.body.trap_if(is_outside, trap);
    }

    /// It follows its array, should that move.
    fn address(&mut self, Array { object, layout, .. }: &Array, index: Value) -> Value {
        value!(self, Type::Ref, "gc.derive {object} element {layout}[{index}] : !ref -> !ref")
    }

    fn load(
        &mut self,
        array @ Array { object, layout, element, .. }: &Array,
        index: Value,
    ) -> Value {
        self.check_index(array, index);
        value!(self, *element, "gc.load {object} element {layout}[{index}] : !ref -> {element}")
    }

    fn store(&mut self, Array { object, layout, element, .. }: &Array, index: Value, value: Value) {
        let value = self.narrowed(value, *element);
        emit!(self, "gc.store {value}, {object} element {layout}[{index}] : {element}, !ref");
    }

    fn fill(&mut self, array: &Array, start: Value, count: Value, filler: Value) {
        let (end, one) = (self.binary("arith.addi", start, count), self.body.constant(I64, 1));
        let index = self.body.name(I64);
        emit!(self, "scf.for {index} = {start} to {end} step {one} : i64 {{");
        self.store(array, index, filler);
        emit!(self, "}}");
    }

    /// The ranges may overlap. gc-mlir adds the barrier that a copy of references needs.
    pub(super) fn copy(&mut self, to: Value, from: Value, count: Value, element: Type) {
        let bytes = self.binary_with("arith.muli", count, u64::from(element.bits() / 8));
        emit!(
            self,
            "\"llvm.intr.memmove\"({to}, {from}, {bytes}) <{{isVolatile = false}}> : ({}, {}, i64) -> ()",
            to.ty,
            from.ty
        );
    }
}
