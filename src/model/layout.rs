//! Where the parts of an object lie. `runtime/include/gc_mlir.h` is the other side of this
//! contract.

use gc_mlir_dialects::{
    gc::Layout,
    ir::{Attribute, DataLayout, Type},
};

use super::target::WORD;

const DESCRIPTOR_VERSION: u32 = 1;
/// An array's length follows its header.
pub const LENGTH_OFFSET: u32 = WORD;

/// What the symbol of each descriptor starts with. No name of C can.
const SYMBOL_PREFIX: &str = "gc.layout.";

/// The symbol of a layout's descriptor: its name and its shape, as in `gc.layout.Vector(i32)[f64]`.
/// The linker makes one of those that agree in both.
pub fn descriptor_symbol(layout: Layout<'_>) -> Attribute<'_> {
    let op = layout.op();
    let name = op.symbol().and_then(Attribute::as_bytes).unwrap_or_default().iter();
    // A linker takes `@` for a version, and an assembler may choke on others.
    let name = name.map(|&byte| match byte.is_ascii_alphanumeric() || b"_.$".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    });
    let kind = |ty: Type| match ty.integer_width() {
        _ if ty.is_gc_operand() => "ref".to_owned(),
        Some(width) => format!("i{width}"),
        None if ty.address_space().is_some() || ty.signature().is_some() => "ptr".to_owned(),
        None => ty.to_string(),
    };
    let fields = Vec::from_iter(layout.fields().map(kind)).join(",");
    let element = layout.element().map(|ty| format!("[{}]", kind(ty))).unwrap_or_default();
    op.context().symbol(&format!("{SYMBOL_PREFIX}{}({fields}){element}", String::from_iter(name)))
}

/// The name and the shape in such a symbol.
pub fn layout_in(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix(SYMBOL_PREFIX)?;
    Some(rest.split_at(rest.find('(')?))
}

/// A field or an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    /// In bytes; also its alignment.
    pub size: u32,
    pub is_reference: bool,
}

/// A header word, a length if there are elements, the fields in order, then the elements.
#[derive(Debug)]
pub struct ObjectLayout {
    /// Each field with its offset.
    pub fields: Vec<(u32, Member)>,
    pub element: Option<Member>,
    /// The offset of the first element, or the size of an object that has none.
    pub fixed_size: u32,
}

impl ObjectLayout {
    pub fn of<'c>(layout: Layout<'c>, sizes: DataLayout<'c>) -> Self {
        let member = |ty: Type<'c>| Member {
            size: sizes
                .of_scalar(ty)
                .map_or(WORD, |it| it.bits.div_ceil(8).next_power_of_two() as u32),
            is_reference: ty.is_gc_operand(),
        };
        Self::new(layout.fields().map(member), layout.element().map(member))
    }

    fn new(fields: impl IntoIterator<Item = Member>, element: Option<Member>) -> Self {
        let mut end = if element.is_some() { 2 * WORD } else { WORD };
        let place = |field: Member| {
            let offset = end.next_multiple_of(field.size);
            end = offset + field.size;
            (offset, field)
        };
        Self {
            fields: fields.into_iter().map(place).collect(),
            element,
            fixed_size: end.next_multiple_of(WORD),
        }
    }

    /// The field or the element that starts this many bytes into an object.
    pub fn member_at(&self, offset: i64) -> Option<Member> {
        let field = self.fields.iter().find(|field| i64::from(field.0) == offset);
        field.map(|field| field.1).or(self.element.filter(|_| offset >= self.fixed_size.into()))
    }

    /// The size of one element, or 0 if there are none.
    pub fn element_size(&self) -> u32 {
        self.element.map_or(0, |element| element.size)
    }

    /// The words of `gc_mlir_layout`.
    pub fn descriptor(&self) -> Vec<u32> {
        let references = self.fields.iter().filter(|(_, field)| field.is_reference);
        let head = [
            DESCRIPTOR_VERSION,
            self.fixed_size,
            self.element_size(),
            self.element.is_some_and(|e| e.is_reference).into(),
            references.clone().count() as u32,
        ];
        head.into_iter().chain(references.map(|&(offset, _)| offset)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFERENCE: Member = Member { size: 8, is_reference: true };

    fn scalar(size: u32) -> Member {
        Member { size, is_reference: false }
    }

    #[test]
    fn fields_keep_their_order_and_alignment() {
        let layout = ObjectLayout::new([scalar(1), scalar(4), REFERENCE, scalar(2)], None);
        let offsets: Vec<u32> = layout.fields.iter().map(|field| field.0).collect();
        assert_eq!(offsets, [8, 12, 16, 24]);
        assert_eq!(layout.descriptor(), [1, 32, 0, 0, 1, 16]);
    }

    #[test]
    fn an_array_has_its_length_before_its_fields() {
        let layout = ObjectLayout::new([REFERENCE], Some(REFERENCE));
        assert_eq!(layout.descriptor(), [1, 24, 8, 1, 1, 16]);
    }
}
