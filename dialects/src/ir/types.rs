//! Types.

use std::fmt;

use super::{Attribute, Context};
use crate::ffi::{capture, gather, lossy, string_ref};

handle! {
    /// A type. Equal types are the same object.
    Type(MlirType)
}

impl<'c> Type<'c> {
    /// The context that owns this type.
    #[inline]
    pub fn context(self) -> Context<'c> {
        Context::new(mlir!(mlirTypeGetContext(self.raw)))
    }

    /// This type as an attribute.
    pub fn to_attribute(self) -> Attribute<'c> {
        Attribute::new(mlir!(mlirTypeAttrGet(self.raw)))
    }

    /// Whether this is `!gc.ref`, with or without a layout, or `!gc.tagged`.
    #[inline]
    pub fn is_gc_ref(self) -> bool {
        mlir!(gcTypeIsRef(self.raw))
    }

    /// Whether this is `!gc.token`.
    pub fn is_token(self) -> bool {
        mlir!(gcTypeIsToken(self.raw))
    }

    /// Whether this is `!llvm.token`.
    pub fn is_llvm_token(self) -> bool {
        mlir!(gcTypeIsLLVMToken(self.raw))
    }

    /// Whether gc ops take this as a reference: `!gc.ref`, `!gc.tagged` or `!llvm.ptr<1>`.
    #[inline]
    pub fn is_gc_operand(self) -> bool {
        self.is_gc_ref() || self.address_space() == Some(1)
    }

    /// The address space of an LLVM pointer.
    #[inline]
    pub fn address_space(self) -> Option<u32> {
        mlir!(mlirTypeIsALLVMPointerType(self.raw))
            .then(|| mlir!(mlirLLVMPointerTypeGetAddressSpace(self.raw)))
    }

    /// The width of a signless integer. An `index` has 64 bits.
    pub fn integer_width(self) -> Option<u32> {
        if mlir!(mlirTypeIsAIndex(self.raw)) {
            return Some(64);
        }
        (mlir!(mlirTypeIsAInteger(self.raw)) && mlir!(mlirIntegerTypeIsSignless(self.raw)))
            .then(|| mlir!(mlirIntegerTypeGetWidth(self.raw)))
    }

    /// The element type and the number of lanes of a vector of one dimension and a fixed size.
    pub fn as_vector(self) -> Option<(Type<'c>, usize)> {
        let plain = mlir!(mlirTypeIsAVector(self.raw))
            && mlir!(mlirShapedTypeGetRank(self.raw)) == 1
            && !mlir!(mlirVectorTypeIsScalable(self.raw));
        plain.then(|| {
            let lanes = mlir!(mlirShapedTypeGetDimSize(self.raw, 0)) as usize;
            (Self::new(mlir!(mlirShapedTypeGetElementType(self.raw))), lanes)
        })
    }

    /// The width of a float.
    pub fn float_width(self) -> Option<u32> {
        mlir!(mlirTypeIsAFloat(self.raw)).then(|| mlir!(mlirFloatTypeGetWidth(self.raw)))
    }

    /// Whether this is a type of LLVM's. The dialect's ops accept `!gc.ref` too, but it is none.
    pub fn is_llvm_compatible(self) -> bool {
        // The general test keeps a table, even for the commonest case.
        self.address_space().is_some()
            || (!self.is_gc_ref() && mlir!(gcTypeIsLLVMCompatible(self.raw)))
    }

    /// The types that a value of this type directly contains.
    pub fn members(self) -> Vec<Type<'c>> {
        let ((), members) = gather(|visit, data| mlir!(gcTypeMembers(self.raw, visit, data)));
        members.into_iter().map(Type::new).collect()
    }

    /// Whether this is a struct or an array of the LLVM dialect.
    #[inline]
    pub fn is_llvm_aggregate(self) -> bool {
        mlir!(mlirTypeIsALLVMStructType(self.raw)) || self.array_length().is_some()
    }

    /// Whether this is an LLVM struct without padding.
    pub fn is_packed_struct(self) -> bool {
        mlir!(mlirTypeIsALLVMStructType(self.raw)) && mlir!(mlirLLVMStructTypeIsPacked(self.raw))
    }

    /// The length of an LLVM array.
    #[inline]
    pub fn array_length(self) -> Option<usize> {
        usize::try_from(mlir!(gcArrayLength(self.raw))).ok()
    }

    /// What an LLVM function type returns, unless that is `void`.
    pub fn llvm_function_result(self) -> Option<Type<'c>> {
        Self::nullable(mlir!(gcLLVMFunctionResult(self.raw)))
    }

    /// Whether this is an LLVM function type that ends in `...`.
    pub fn is_variadic_function(self) -> bool {
        mlir!(gcIsVariadicFunction(self.raw))
    }

    /// The parameters and results of a builtin function type.
    pub fn signature(self) -> Option<(Vec<Type<'c>>, Vec<Type<'c>>)> {
        mlir!(mlirTypeIsAFunction(self.raw)).then(|| {
            let parameters = (0..mlir!(mlirFunctionTypeGetNumInputs(self.raw)))
                .map(|index| Self::new(mlir!(mlirFunctionTypeGetInput(self.raw, index))));
            let results = (0..mlir!(mlirFunctionTypeGetNumResults(self.raw)))
                .map(|index| Self::new(mlir!(mlirFunctionTypeGetResult(self.raw, index))));
            (parameters.collect(), results.collect())
        })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ((), text) = capture(|write, data| mlir!(gcPrintTypeBriefly(self.raw, write, data)));
        formatter.write_str(&lossy(&text))
    }
}

/// MLIR's `DataLayout`, with the sizes and alignments of the back end's target.
#[derive(Clone, Copy)]
pub struct DataLayout<'c>(Attribute<'c>);

impl<'c> DataLayout<'c> {
    /// Asks the back end.
    pub fn of_target(context: Context<'c>) -> Self {
        Self(Attribute::new(mlir!(gcTargetDataLayout(context.raw))))
    }

    /// Reads LLVM's string. The entries of `overrides`, a `#dlti.dl_spec`, take precedence. There is
    /// none if either is malformed.
    pub fn parse(
        context: Context<'c>,
        text: &str,
        overrides: Option<Attribute<'c>>,
    ) -> Option<Self> {
        let (text, overrides) = (string_ref(text), Attribute::raw_or_null(overrides));
        let parsed = mlir!(gcParseDataLayout(context.raw, text, overrides));
        (!parsed.ptr.is_null()).then(|| Self(Attribute::new(parsed)))
    }

    /// The layout as a `#dlti.dl_spec`.
    pub fn to_attribute(self) -> Attribute<'c> {
        self.0
    }

    /// The extent of an integer, a float or an LLVM pointer.
    pub fn of_scalar(self, ty: Type<'c>) -> Option<crate::ffi::GcExtent> {
        ty.integer_width().or(ty.float_width()).or(ty.address_space())?;
        Some(mlir!(gcScalarExtent(self.0.raw, ty.raw)))
    }
}

impl<'c> Context<'c> {
    /// Parses a type that the program spells itself. Panics if it is malformed.
    pub fn parse_type(self, text: &str) -> Type<'c> {
        self.read_type(text).expect("it is well formed")
    }

    /// Parses a type. If it is malformed, that is reported.
    pub fn read_type(self, text: &str) -> Option<Type<'c>> {
        Type::nullable(mlir!(mlirTypeParseGet(self.raw, string_ref(text))))
    }

    /// A signless integer type.
    pub fn integer_type(self, width: u32) -> Type<'c> {
        Type::new(mlir!(mlirIntegerTypeGet(self.raw, width)))
    }

    /// `!gc.ref`, with no layout.
    pub fn gc_ref_type(self) -> Type<'c> {
        Type::new(mlir!(gcRefTypeGet(self.raw)))
    }

    /// `!gc.token`
    pub fn token_type(self) -> Type<'c> {
        self.parse_type("!gc.token")
    }

    /// An LLVM pointer type.
    pub fn pointer_type(self, address_space: u32) -> Type<'c> {
        Type::new(mlir!(mlirLLVMPointerTypeGet(self.raw, address_space)))
    }

    /// An LLVM struct type without a name.
    pub fn llvm_struct_type(self, members: &[Type<'c>]) -> Type<'c> {
        let (count, start) = (members.len() as isize, members.as_ptr().cast());
        Type::new(mlir!(mlirLLVMStructTypeLiteralGet(self.raw, count, start, false)))
    }

    /// The same without padding.
    pub fn llvm_packed_type(self, members: &[Type<'c>]) -> Type<'c> {
        let (count, start) = (members.len() as isize, members.as_ptr().cast());
        Type::new(mlir!(mlirLLVMStructTypeLiteralGet(self.raw, count, start, true)))
    }

    /// An array of the LLVM dialect. Panics if its length takes more than 32 bits.
    pub fn llvm_array_type(self, element: Type<'c>, length: usize) -> Type<'c> {
        let length = length.try_into().expect("no input is that large");
        Type::new(mlir!(mlirLLVMArrayTypeGet(element.raw, length)))
    }

    /// An LLVM function type with a fixed number of parameters.
    pub fn llvm_function_type(self, parameters: &[Type<'c>], result: Option<Type<'c>>) -> Type<'c> {
        let result = result.map_or_else(|| mlir!(mlirLLVMVoidTypeGet(self.raw)), |ty| ty.raw);
        let (count, start) = (parameters.len() as isize, parameters.as_ptr().cast());
        Type::new(mlir!(mlirLLVMFunctionTypeGet(result, count, start, false)))
    }
}
