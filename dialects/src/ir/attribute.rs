//! Attributes and their names.

use std::fmt;

use smallvec::SmallVec;

use super::{Context, Type};
use crate::ffi::{self, MlirNamedAttribute, bytes_of, capture, lossy, string_ref};

handle! {
    /// A constant. Equal attributes are the same object.
    Attribute(MlirAttribute)
}

handle! {
    /// The interned name of an op or an attribute.
    Name(MlirIdentifier)
}

impl<'c> Name<'c> {
    #[inline]
    pub(super) fn as_bytes(self) -> &'c [u8] {
        // SAFETY: interned strings live as long as the context.
        unsafe { bytes_of(ffi::mlirIdentifierStr(self.raw)) }
    }

    /// The name's text, or nothing if it is not UTF-8.
    #[inline]
    pub fn as_str(self) -> &'c str {
        match self.as_bytes() {
            // SAFETY: ASCII is UTF-8. Passes read the name of every op, and this test is far cheaper.
            bytes if bytes.is_ascii() => unsafe { str::from_utf8_unchecked(bytes) },
            bytes => str::from_utf8(bytes).unwrap_or_default(),
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl<'c> Attribute<'c> {
    pub(crate) fn raw_or_null(attribute: Option<Self>) -> ffi::MlirAttribute {
        let null = ffi::MlirAttribute { ptr: std::ptr::null() };
        attribute.map_or(null, |attribute| attribute.raw)
    }

    /// The context that owns this attribute.
    pub fn context(self) -> Context<'c> {
        Context::new(mlir!(mlirAttributeGetContext(self.raw)))
    }

    /// The bytes of a string, or the name in a flat symbol reference.
    pub fn as_bytes(self) -> Option<&'c [u8]> {
        let string = if mlir!(mlirAttributeIsAString(self.raw)) {
            mlir!(mlirStringAttrGetValue(self.raw))
        } else if mlir!(mlirAttributeIsAFlatSymbolRef(self.raw)) {
            mlir!(mlirFlatSymbolRefAttrGetValue(self.raw))
        } else {
            return None;
        };
        // SAFETY: an attribute's contents live as long as the context.
        Some(unsafe { bytes_of(string) })
    }

    /// [`Self::as_bytes`], if they are UTF-8.
    pub fn as_str(self) -> Option<&'c str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// The value of a signless integer of at most 64 bits, sign-extended.
    pub fn as_integer(self) -> Option<i64> {
        let fits = mlir!(mlirAttributeIsAInteger(self.raw))
            && Type::new(mlir!(mlirAttributeGetType(self.raw)))
                .integer_width()
                .is_some_and(|width| width <= 64);
        fits.then(|| mlir!(mlirIntegerAttrGetValueInt(self.raw)))
    }

    /// The value of a Boolean.
    pub fn as_bool(self) -> Option<bool> {
        mlir!(mlirAttributeIsABool(self.raw)).then(|| mlir!(mlirBoolAttrGetValue(self.raw)))
    }

    /// The type that a type attribute holds.
    pub fn as_type(self) -> Option<Type<'c>> {
        mlir!(mlirAttributeIsAType(self.raw))
            .then(|| Type::new(mlir!(mlirTypeAttrGetValue(self.raw))))
    }

    /// The elements of an array; none for anything else.
    pub fn elements(self) -> impl ExactSizeIterator<Item = Attribute<'c>> + Clone {
        let count = match mlir!(mlirAttributeIsAArray(self.raw)) {
            true => mlir!(mlirArrayAttrGetNumElements(self.raw)),
            false => 0,
        };
        (0..count).map(move |index| Self::new(mlir!(mlirArrayAttrGetElement(self.raw, index))))
    }

    /// The types in an array of type attributes.
    pub fn types(self) -> impl Iterator<Item = Type<'c>> {
        self.elements().filter_map(Self::as_type)
    }

    /// The elements of an `array<i32>`; none for anything else.
    pub fn i32_elements(self) -> impl ExactSizeIterator<Item = i32> {
        let count = match mlir!(mlirAttributeIsADenseI32Array(self.raw)) {
            true => mlir!(mlirDenseArrayGetNumElements(self.raw)),
            false => 0,
        };
        (0..count).map(move |index| mlir!(mlirDenseI32ArrayGetElement(self.raw, index)))
    }

    /// The elements of an `array<i64>`; none for anything else.
    pub fn i64_elements(self) -> impl Iterator<Item = i64> {
        let is_array = mlir!(mlirAttributeIsADenseI64Array(self.raw));
        let count = if is_array { mlir!(mlirDenseArrayGetNumElements(self.raw)) } else { 0 };
        (0..count).map(move |index| mlir!(mlirDenseI64ArrayGetElement(self.raw, index)))
    }

    /// The elements of a dense array as they lie in memory; none for anything else.
    pub fn dense_bytes(self) -> &'c [u8] {
        let bytes = mlir!(gcDenseArrayBytes(self.raw));
        // SAFETY: an attribute's contents live as long as the context.
        unsafe { bytes_of(bytes) }
    }

    /// The bits that an integer or a float has as a value of a type of up to 64 bits.
    pub fn bits_as(self, ty: Type<'c>) -> Option<u64> {
        let fits = match ty.float_width() {
            Some(width) => width <= 64 && mlir!(mlirAttributeIsAFloat(self.raw)),
            None => ty.integer_width() <= Some(64) && mlir!(mlirAttributeIsAInteger(self.raw)),
        };
        fits.then(|| mlir!(gcNumberBits(self.raw, ty.raw)))
    }

    /// The entries of a dictionary; none for anything else.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (Name<'c>, Attribute<'c>)> + Clone {
        let count = match mlir!(mlirAttributeIsADictionary(self.raw)) {
            true => mlir!(mlirDictionaryAttrGetNumElements(self.raw)),
            false => 0,
        };
        (0..count).map(move |index| entry(mlir!(mlirDictionaryAttrGetElement(self.raw, index))))
    }

    /// The entry `name` of a dictionary.
    pub fn get(self, name: &str) -> Option<Attribute<'c>> {
        let mut entries = self.entries();
        entries.find_map(|(key, value)| (key.as_str() == name).then_some(value))
    }

    /// This TBAA tag without its promise, if it makes one, that the memory never changes.
    pub fn to_mutable_tbaa_tag(self) -> Self {
        Self::new(mlir!(gcMutableTbaaTag(self.raw)))
    }
}

impl fmt::Display for Attribute<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ((), text) = capture(|write, data| mlir!(mlirAttributePrint(self.raw, write, data)));
        formatter.write_str(&lossy(&text))
    }
}

pub(super) fn entry<'c>(named: MlirNamedAttribute) -> (Name<'c>, Attribute<'c>) {
    (Name::new(named.name), Attribute::new(named.attribute))
}

impl<'c> Context<'c> {
    /// Interns a name.
    pub fn name(self, text: &str) -> Name<'c> {
        Name::new(mlir!(mlirIdentifierGet(self.raw, string_ref(text))))
    }

    /// Parses an attribute that the program spells itself. Panics if it is malformed.
    pub fn parse_attribute(self, text: &str) -> Attribute<'c> {
        self.read_attribute(text).expect("it is well formed")
    }

    /// Parses an attribute. If it is malformed, that is reported.
    pub fn read_attribute(self, text: &str) -> Option<Attribute<'c>> {
        Attribute::nullable(mlir!(mlirAttributeParseGet(self.raw, string_ref(text))))
    }

    /// The attribute that says nothing but that it is there.
    pub fn unit(self) -> Attribute<'c> {
        Attribute::new(mlir!(mlirUnitAttrGet(self.raw)))
    }

    /// A string attribute.
    pub fn string(self, text: &(impl AsRef<[u8]> + ?Sized)) -> Attribute<'c> {
        Attribute::new(mlir!(mlirStringAttrGet(self.raw, string_ref(text))))
    }

    /// A reference to the symbol `name`.
    pub fn symbol(self, name: &(impl AsRef<[u8]> + ?Sized)) -> Attribute<'c> {
        Attribute::new(mlir!(mlirFlatSymbolRefAttrGet(self.raw, string_ref(name))))
    }

    /// An integer attribute of `width` bits.
    pub fn integer(self, width: u32, value: i64) -> Attribute<'c> {
        let ty = self.integer_type(width);
        Attribute::new(mlir!(mlirIntegerAttrGet(ty.raw, value)))
    }

    /// An array attribute.
    pub fn array(self, elements: &[Attribute<'c>]) -> Attribute<'c> {
        let (count, start) = (elements.len() as isize, elements.as_ptr().cast());
        Attribute::new(mlir!(mlirArrayAttrGet(self.raw, count, start)))
    }

    /// An `array<i32>`.
    pub fn i32_array(self, elements: &[i32]) -> Attribute<'c> {
        let (count, start) = (elements.len() as isize, elements.as_ptr());
        Attribute::new(mlir!(mlirDenseI32ArrayGet(self.raw, count, start)))
    }

    /// An `array<i64>`.
    pub fn i64_array(self, elements: &[i64]) -> Attribute<'c> {
        let (count, start) = (elements.len() as isize, elements.as_ptr());
        Attribute::new(mlir!(mlirDenseI64ArrayGet(self.raw, count, start)))
    }

    /// A dictionary attribute. The names must differ.
    pub fn dictionary(
        self,
        entries: impl IntoIterator<Item = (Name<'c>, Attribute<'c>)>,
    ) -> Attribute<'c> {
        let entries: SmallVec<[_; 8]> = entries
            .into_iter()
            .map(|(name, value)| mlir!(mlirNamedAttributeGet(name.raw, value.raw)))
            .collect();
        let (count, start) = (entries.len() as isize, entries.as_ptr());
        Attribute::new(mlir!(mlirDictionaryAttrGet(self.raw, count, start)))
    }
}
