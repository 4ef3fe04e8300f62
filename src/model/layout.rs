//! Where the parts of an object lie. `runtime/include/gc_mlir.h` is the other side of this
//! contract.

use gc_mlir_dialects::{
    gc::{Layout, MemberKind},
    ir::{Attribute, DataLayout, Type},
};
use hashbrown::HashMap;

use super::{Shape, is_private, target::WORD};

const DESCRIPTOR_VERSION: u32 = 2;
/// In a descriptor's first word: lists of weak fields and of the elements' references follow.
const IRREGULAR: u32 = 0x80;
/// The first word counts the layout and those that it extends in units of this.
const LINEAGE_UNIT: u32 = 0x100;
/// In front of a descriptor lie its name, its data, and then its lineage from the root on.
pub const DATA_OFFSET: i64 = -2 * WORD as i64;
/// An array's length follows its header.
pub const LENGTH_OFFSET: u32 = WORD;

/// What the symbol of each descriptor starts with. No name of C can.
const SYMBOL_PREFIX: &str = "gc.layout.";

/// The name and the shape in the symbol of a descriptor.
pub fn layout_in(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix(SYMBOL_PREFIX)?;
    Some(rest.split_at(rest.find('(')?))
}

/// A field or an element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// In bytes, as are the next two.
    pub size: u32,
    alignment: u32,
    /// Where in it there are references.
    pub references: Vec<u32>,
    /// Whether it is a struct, an array or a vector.
    pub has_parts: bool,
    pub kind: MemberKind,
}

impl Member {
    fn of<'c>((ty, kind): (Type<'c>, MemberKind), sizes: DataLayout<'c>) -> Self {
        let shape = Shape::in_object(sizes, ty);
        Self {
            size: shape.size as u32,
            alignment: shape.alignment.min(WORD.into()) as u32,
            references: shape.references.iter().map(|&offset| offset as u32).collect(),
            has_parts: !ty.members().is_empty(),
            kind,
        }
    }

    pub fn is_reference(&self) -> bool {
        !self.has_parts && !self.references.is_empty()
    }

    pub fn is_weak(&self) -> bool {
        matches!(self.kind, MemberKind::Weak | MemberKind::Ephemeral)
    }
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
    fn new(fields: impl IntoIterator<Item = Member>, element: Option<Member>) -> Self {
        let mut end = if element.is_some() { 2 * WORD } else { WORD };
        let place = |field: Member| {
            let offset = end.next_multiple_of(field.alignment);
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
    pub fn member_at(&self, offset: i64) -> Option<&Member> {
        let field = self.fields.iter().find(|field| i64::from(field.0) == offset);
        let element = self.element.as_ref().filter(|_| offset >= self.fixed_size.into());
        field.map(|field| &field.1).or(element)
    }

    /// The size of one element, or 0 if there are none.
    pub fn element_size(&self) -> u32 {
        self.element.as_ref().map_or(0, |element| element.size)
    }

    /// Each field and then, without end, each element, with its offset.
    pub fn members(&self) -> impl Iterator<Item = (u64, &Member)> {
        let offsets = (u64::from(self.fixed_size)..).step_by(self.element_size().max(1) as usize);
        let fields = self.fields.iter().map(|(offset, field)| (u64::from(*offset), field));
        fields.chain(offsets.zip(self.element.iter().cycle()))
    }

    /// The words of `gc_mlir_layout`, for a layout that extends `depth` others.
    pub fn descriptor(&self, depth: usize) -> Vec<u32> {
        // The weak fields come last, so that a collector which knows none holds them strongly.
        let (mut offsets, mut weak, mut keys, mut key) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for &(offset, ref field) in &self.fields {
            if field.is_weak() {
                key = if field.kind == MemberKind::Weak { offset } else { key };
                weak.push(offset);
                keys.push(key);
            } else {
                offsets.extend(field.references.iter().map(|inside| offset + inside));
            }
        }
        offsets.extend(weak);
        let element = self.element.as_ref();
        let inside = element.filter(|it| it.has_parts).map_or(&[][..], |it| &it.references);
        let has_weak_elements = element.is_some_and(Member::is_weak);
        let is_irregular = has_weak_elements || !keys.is_empty() || !inside.is_empty();
        let mut words = vec![
            DESCRIPTOR_VERSION + u32::from(is_irregular) * IRREGULAR + lineage_of(depth),
            self.fixed_size,
            self.element_size(),
            element.is_some_and(Member::is_reference).into(),
            offsets.len() as u32,
        ];
        words.extend(offsets);
        if is_irregular {
            words.extend([has_weak_elements.into(), keys.len() as u32, inside.len() as u32]);
            words.extend(keys.iter().chain(inside));
        }
        words
    }
}

/// The least first word of a descriptor that extends `depth` others, or more.
pub fn lineage_of(depth: usize) -> u32 {
    (depth as u32 + 1) * LINEAGE_UNIT
}

/// Where a descriptor has its ancestor that extends `depth` others.
pub fn ancestor_offset(depth: usize) -> i64 {
    DATA_OFFSET - (depth as i64 + 1) * i64::from(WORD)
}

/// A layout with all that it inherits.
pub struct Class<'c> {
    pub object: ObjectLayout,
    /// The types of the fields, and then that of the elements.
    pub types: Vec<Type<'c>>,
    /// The layouts that it extends, from the root on.
    pub ancestors: Vec<Attribute<'c>>,
    pub data: Option<Attribute<'c>>,
    /// Whether no layout of any module can extend it.
    pub is_final: bool,
    /// The name and the shape, as in `gc.layout.Vector(i32)[f64]`. The linker makes one of the
    /// descriptors that agree in both.
    pub symbol: Attribute<'c>,
}

impl<'c> Class<'c> {
    /// Those of all the verified layouts of a module, by their names.
    pub fn all(
        layouts: &HashMap<Attribute<'c>, Layout<'c>>,
        sizes: DataLayout<'c>,
    ) -> HashMap<Attribute<'c>, Self> {
        let mut all: HashMap<_, _> =
            layouts.keys().map(|&name| (name, Self::of(name, layouts, sizes))).collect();
        for parent in layouts.values().filter_map(|layout| layout.parent()) {
            all.entry(parent).and_modify(|parent| parent.is_final = false);
        }
        all
    }

    fn of(
        name: Attribute<'c>,
        layouts: &HashMap<Attribute<'c>, Layout<'c>>,
        sizes: DataLayout<'c>,
    ) -> Self {
        let parent = |name: &Attribute<'c>| layouts[name].parent();
        let mut names = Vec::from_iter(std::iter::successors(Some(name), parent));
        names.reverse();
        let lineage = || names.iter().map(|name| layouts[name]);
        let fields = Vec::from_iter(lineage().flat_map(Layout::fields));
        let element = lineage().find_map(Layout::element);
        let data = lineage().rev().find_map(Layout::data);
        names.pop();

        let spell = |&(ty, kind): &(Type, MemberKind)| match kind.keyword() {
            "" => spelling(ty),
            keyword => format!("{keyword}.{}", spelling(ty)),
        };
        let shape = [
            Some(format!("({})", Vec::from_iter(fields.iter().map(spell)).join(","))),
            element.map(|it| format!("[{}]", spell(&it))),
            names.last().map(|&parent| format!(":{}:{}", escaped(parent), names.len())),
            data.map(|data| format!("+{}", escaped(data))),
        ];
        let shape = String::from_iter(shape.into_iter().flatten());
        let member = |it| Member::of(it, sizes);
        Self {
            object: ObjectLayout::new(fields.iter().copied().map(member), element.map(member)),
            types: fields.iter().chain(&element).map(|member| member.0).collect(),
            ancestors: names,
            data,
            is_final: is_private(layouts[&name].op()),
            symbol: name.context().symbol(&format!("{SYMBOL_PREFIX}{}{shape}", escaped(name))),
        }
    }

    /// Whether any member becomes null when its object dies.
    pub fn has_weak_members(&self) -> bool {
        self.object.fields.iter().map(|it| &it.1).chain(&self.object.element).any(Member::is_weak)
    }

    /// How far the descriptor lies behind its symbol.
    pub fn start(&self) -> i64 {
        -ancestor_offset(self.ancestors.len())
    }

    /// The type of a field, or of an element if `index` lies behind the fields.
    pub fn type_at(&self, index: usize) -> Type<'c> {
        self.types[index.min(self.types.len() - 1)]
    }
}

/// A linker takes `@` for a version, and an assembler may choke on other characters.
fn escaped(name: Attribute) -> String {
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"_.$".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    name.as_bytes().unwrap_or_default().iter().map(escape).collect()
}

/// It is the same before and after the conversion to LLVM's types.
fn spelling(ty: Type) -> String {
    let parts = Vec::from_iter(ty.members().into_iter().map(spelling)).join(",");
    match (ty.integer_width(), ty.array_length(), ty.as_vector()) {
        _ if ty.is_gc_operand() => "ref".to_owned(),
        (Some(width), ..) => format!("i{width}"),
        (_, Some(length), _) => format!("[{length}x{parts}]"),
        (.., Some((_, lanes))) => format!("<{lanes}x{parts}>"),
        _ if ty.is_packed_struct() => format!("<({parts})>"),
        _ if ty.is_llvm_aggregate() => format!("({parts})"),
        _ if ty.address_space().is_some() || ty.signature().is_some() => "ptr".to_owned(),
        _ => ty.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scalar(size: u32) -> Member {
        let (references, kind) = (Vec::new(), MemberKind::Plain);
        Member { size, alignment: size, references, has_parts: false, kind }
    }

    fn reference(kind: MemberKind) -> Member {
        Member { references: vec![0], kind, ..scalar(8) }
    }

    #[test]
    fn fields_keep_their_order_and_alignment() {
        let fields = [scalar(1), scalar(4), reference(MemberKind::Plain), scalar(2)];
        let layout = ObjectLayout::new(fields, None);
        let offsets: Vec<u32> = layout.fields.iter().map(|field| field.0).collect();
        assert_eq!(offsets, [8, 12, 16, 24]);
        assert_eq!(layout.descriptor(0), [0x102, 32, 0, 0, 1, 16]);
    }

    #[test]
    fn an_array_has_its_length_before_its_fields() {
        let plain = reference(MemberKind::Plain);
        let layout = ObjectLayout::new([plain.clone()], Some(plain));
        assert_eq!(layout.descriptor(2), [0x302, 24, 8, 1, 1, 16]);
    }

    #[test]
    fn weak_fields_come_last_with_their_keys() {
        let kinds = [MemberKind::Weak, MemberKind::Const, MemberKind::Ephemeral];
        let layout = ObjectLayout::new(kinds.map(reference), None);
        assert_eq!(layout.descriptor(0), [0x182, 32, 0, 0, 3, 16, 8, 24, 0, 2, 0, 8, 8]);
    }
}
