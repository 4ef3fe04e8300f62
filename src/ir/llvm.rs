//! Shorthands for the ops that several passes create.

use gc_mlir_dialects::ir::{Attribute, Builder, NewOp, Type, Value};

/// Among the constant indices of an `llvm.getelementptr`, stands for its next operand.
pub const DYNAMIC: i32 = i32::MIN;

/// `value` as a reference of type `ty`.
pub fn cast_reference<'c>(builder: Builder<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    if value.ty() == ty {
        value
    } else if value.ty().is_gc_operand() && ty.is_gc_operand() {
        builder.value("gc.bitcast", &[value], ty)
    } else if value.ty().address_space().is_some() && ty.address_space().is_some() {
        builder.value("llvm.addrspacecast", &[value], ty)
    } else {
        builder.value("builtin.unrealized_conversion_cast", &[value], ty)
    }
}

/// The null reference of type `ty`.
pub fn null_reference<'c>(builder: Builder<'c>, ty: Type<'c>) -> Value<'c> {
    if ty.is_llvm_compatible() {
        return builder.value("llvm.mlir.zero", &[], ty);
    }
    let own = if ty.is_gc_ref() { ty } else { ty.context().gc_ref_type() };
    cast_reference(builder, builder.value("gc.null", &[], own), ty)
}

/// Creates ops of the LLVM dialect.
pub trait BuildLlvm<'c> {
    /// An integer constant.
    fn constant(self, width: u32, value: i64) -> Value<'c>;
    /// An op such as `llvm.add` on a 64-bit value and a constant.
    fn arithmetic(self, name: &str, left: Value<'c>, right: i64) -> Value<'c>;
    /// The address of a global or a function.
    fn address_of(self, symbol: Attribute<'c>) -> Value<'c>;
    /// `pointer` plus `index` times `stride` bytes.
    fn offset(self, pointer: Value<'c>, index: Value<'c>, stride: u32) -> Value<'c>;
    /// `pointer` plus a fixed number of bytes.
    fn fixed_offset(self, pointer: Value<'c>, bytes: u32) -> Value<'c>;
    fn store(self, value: Value<'c>, address: Value<'c>, attributes: &[(&str, Attribute<'c>)]);
    /// The address of the word at `index` in an array.
    fn word_of(self, array: Value<'c>, index: u32) -> Value<'c>;
    /// An integer, as an unsigned one of 64 bits.
    fn widened(self, integer: Value<'c>) -> Value<'c>;
    /// The same pointer, in a way that no optimiser sees through.
    fn opaque_copy(self, pointer: Value<'c>) -> Value<'c>;
    /// The pointer in the first lane of a vector, or the value itself if it is none.
    fn first_lane(self, value: Value<'c>) -> Value<'c>;
    /// A stack slot for one `ty`.
    fn stack_slot(self, ty: Type<'c>) -> Value<'c>;
}

impl<'c> BuildLlvm<'c> for Builder<'c> {
    fn constant(self, width: u32, value: i64) -> Value<'c> {
        let context = self.context();
        let value = [("value", context.integer(width, value))];
        let ty = context.integer_type(width);
        self.value_with("llvm.mlir.constant", &[], &value, ty)
    }

    fn arithmetic(self, name: &str, left: Value<'c>, right: i64) -> Value<'c> {
        self.value(name, &[left, self.constant(64, right)], left.ty())
    }

    fn address_of(self, symbol: Attribute<'c>) -> Value<'c> {
        let ty = self.context().pointer_type(0);
        self.value_with("llvm.mlir.addressof", &[], &[("global_name", symbol)], ty)
    }

    fn offset(self, pointer: Value<'c>, index: Value<'c>, stride: u32) -> Value<'c> {
        let context = self.context();
        let attributes = [
            ("rawConstantIndices", context.i32_array(&[DYNAMIC])),
            ("elem_type", context.integer_type(8 * stride).to_attribute()),
        ];
        let operands = [pointer, index];
        self.value_with("llvm.getelementptr", &operands, &attributes, pointer.ty())
    }

    fn fixed_offset(self, pointer: Value<'c>, bytes: u32) -> Value<'c> {
        self.offset(pointer, self.constant(64, bytes.into()), 1)
    }

    fn store(self, value: Value<'c>, address: Value<'c>, attributes: &[(&str, Attribute<'c>)]) {
        self.create(NewOp {
            operands: &[value, address],
            attributes,
            ..NewOp::named("llvm.store")
        });
    }

    fn word_of(self, array: Value<'c>, index: u32) -> Value<'c> {
        let context = self.context();
        let attributes = [
            ("rawConstantIndices", context.i32_array(&[index as i32])),
            ("elem_type", context.integer_type(64).to_attribute()),
        ];
        self.value_with("llvm.getelementptr", &[array], &attributes, array.ty())
    }

    fn widened(self, integer: Value<'c>) -> Value<'c> {
        let word = self.context().integer_type(64);
        match integer.ty().integer_width() {
            Some(..=63) => self.value("llvm.zext", &[integer], word),
            Some(65..) => self.value("llvm.trunc", &[integer], word),
            _ => integer,
        }
    }

    fn opaque_copy(self, pointer: Value<'c>) -> Value<'c> {
        let identity = [("asm_string", ""), ("constraints", "=r,0")]
            .map(|(name, text)| (name, self.context().string(text)));
        self.value_with("llvm.inline_asm", &[pointer], &identity, pointer.ty())
    }

    fn first_lane(self, value: Value<'c>) -> Value<'c> {
        value.ty().as_vector().map_or(value, |(element, _)| {
            self.value("llvm.extractelement", &[value, self.constant(32, 0)], element)
        })
    }

    fn stack_slot(self, ty: Type<'c>) -> Value<'c> {
        let (count, pointer) = (self.constant(64, 1), self.context().pointer_type(0));
        let element = [("elem_type", ty.to_attribute())];
        self.value_with("llvm.alloca", &[count], &element, pointer)
    }
}
