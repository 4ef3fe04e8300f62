//! Lowers what lies in the program's image: the descriptors of layouts, and constant objects.

use gc_mlir_dialects::{
    gc::{Constant, MemberKind},
    ir::{Attribute, DataLayout, Op, Type},
};

use super::{globals::Run, image::Image};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Kind, Meaning, Program, Shape, Tagging, attr, define_like, is_private, runtime, symbol_in,
        target::WORD,
    },
};

/// Defines the variables, and returns the references in them that the program can change.
pub fn define<'c>(program: &Program<'c>) -> Outcome<'c, Vec<(Attribute<'c>, Run)>> {
    let is_due = |op: &Op| matches!(op.kind(), Kind::Layout | Kind::ConstantObject);
    let (module, due) = (program.module, Vec::from_iter(program.module.children().filter(is_due)));
    if due.is_empty() {
        return Ok(Vec::new());
    }
    let source = module.parse_beside(runtime::VARIABLES);
    let sizes = DataLayout::of_target(module.context());
    let (tagging, mut roots) = (program.tagging()?, Vec::new());
    for op in due {
        let name = op.symbol().expect("it is verified");
        let linkage = |public| symbol_in(source, if is_private(op) { "internal" } else { public });
        let variable = match Constant::of(op) {
            None => descriptor(program, name).define(
                module,
                program.class(name).symbol,
                linkage("merged"),
            ),
            Some(constant) if constant.is_external() => {
                define_like(module, name, symbol_in(source, "declared"))
            }
            Some(constant) => {
                let (image, changing) = Default::default();
                let mut writer = Writer { op, sizes, tagging, image, changing };
                let is_const = writer.object(program, constant)?;
                if !writer.changing.is_empty() {
                    require_roots(program, op)?;
                }
                let runs = writer.changing.chunk_by(|a, b| a + u64::from(WORD) == *b);
                roots.extend(runs.map(|run| (name, [run[0], run.len() as u64, WORD.into()])));
                let variable = writer.image.define(module, name, linkage("exported"));
                (!is_const).then(|| variable.remove_attribute(attr::CONSTANT));
                variable
            }
        };
        variable.set_location(op.location());
        variable.move_before(op);
        op.erase();
    }
    Ok(roots)
}

fn descriptor<'c>(program: &Program<'c>, name: Attribute<'c>) -> Image<'c> {
    let (class, mut image) = (program.class(name), Image::default());
    let words = class.object.descriptor(class.ancestors.len());
    for &ancestor in class.ancestors.iter().chain([&name]).rev() {
        image.address(program.class(ancestor).symbol, program.class(ancestor).start());
    }
    match class.data {
        Some(data) => image.address(data, 0),
        None => image.word(0),
    }
    image.address(class.symbol, class.start() + size_of_val(&words[..]) as i64);
    words.iter().for_each(|word| image.bytes(&word.to_le_bytes()));
    image.bytes(&[name.as_bytes().unwrap_or_default(), b"\0"].concat());
    image
}

fn require_roots<'c>(program: &Program<'c>, constant: Op<'c>) -> Outcome<'c> {
    if program.functions.is_empty() || program.uses_bundled_runtime() {
        return Ok(());
    }
    let message = "this constant can be given a reference, but only the bundled runtime updates it";
    let help = "declare its references `const`, or keep it in a gc.global";
    Err(Diagnostic::error(constant.location(), message, help))
}

struct Writer<'c> {
    op: Op<'c>,
    sizes: DataLayout<'c>,
    tagging: Tagging,
    image: Image<'c>,
    /// Where it has references that are not `const`.
    changing: Vec<u64>,
}

impl<'c> Writer<'c> {
    /// Returns whether nothing in the object can change.
    fn object(&mut self, program: &Program<'c>, constant: Constant<'c>) -> Outcome<'c, bool> {
        let class = program.class(self.op.inherent(attr::LAYOUT).expect("it is verified"));
        let (layout, values) = (&class.object, Vec::from_iter(constant.values()));
        let (listed, bytes) = (values.len() - layout.fields.len(), constant.element_bytes());
        self.image.address(class.symbol, class.start());
        if let Some(element) = &layout.element {
            self.image.word((listed + bytes.len() / element.size as usize) as u64);
        }
        for (index, ((offset, member), &value)) in layout.members().zip(&values).enumerate() {
            self.member(offset, class.type_at(index), value)?;
            let changing = member.references.iter().filter(|_| member.kind != MemberKind::Const);
            self.changing.extend(changing.map(|&inside| offset + u64::from(inside)));
        }
        let end = u64::from(layout.fixed_size) + listed as u64 * u64::from(layout.element_size());
        self.image.pad_to(end);
        self.image.bytes(bytes);
        self.image.pad_to(self.image.size().next_multiple_of(WORD.into()));
        let mut members = layout.fields.iter().map(|field| &field.1).chain(&layout.element);
        Ok(members.all(|member| member.kind == MemberKind::Const))
    }

    fn member(&mut self, offset: u64, ty: Type<'c>, value: Attribute<'c>) -> Outcome<'c> {
        self.image.pad_to(offset);
        let parts = Shape::parts(self.sizes, ty);
        if !parts.is_empty() {
            let mut parts = parts.into_iter().zip(value.elements());
            return parts.try_for_each(|((at, ty), part)| self.member(offset + at, ty, part));
        }
        let (number, symbol) = match Vec::from_iter(value.elements())[..] {
            [tag, symbol] => (Some(tag), Some(symbol)),
            _ if value.as_bytes().is_some() => (None, Some(value)),
            _ => (Some(value), None),
        };
        let bits = number.and_then(|number| number.bits_as(ty)).unwrap_or(0);
        let is_valid = match symbol {
            Some(_) => bits as i64 & !self.tagging.tag_bits == 0,
            None => !ty.is_gc_operand() || self.tagging.is_immediate(bits as i64),
        };
        if !is_valid {
            let message =
                format!("{value} is neither a number nor a tag under the module's strategy");
            let help =
                "give a number one of the `number_bits`, such as bit 0, and a tag only `tag_bits`";
            return Err(Diagnostic::error(self.op.location(), message, help));
        }
        match symbol {
            Some(symbol) => self.image.address(symbol, bits as i64),
            None => {
                let size = Shape::in_object(self.sizes, ty).size as usize;
                self.image.bytes(&bits.to_le_bytes()[..size]);
            }
        }
        Ok(())
    }
}
