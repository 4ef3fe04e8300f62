//! Shows what lies around one op to the rules that name ops, and builds what they find.

use gc_mlir_dialects::ir::{Attribute, Builder, Op, Type, Value};
use gc_mlir_patterns::ops::{Atom, Code, Lookup, Symbol, View};

use super::Improver;
use crate::model::{
    Build, Cast, Dialect, Kind, Length, Meaning, Operator, Strategy, constant_integer, is_null,
    types_agree,
};

pub struct Surroundings<'a, 'c> {
    pub improver: &'a Improver<'a, 'c>,
    /// The op that is being improved.
    pub root: Op<'c>,
    /// That of a function in which a reference that an earlier op has taken may be stale by now.
    pub relocated: Option<&'a Strategy<'c>>,
    /// The ops that have been put in front of the root, in order.
    pub built: Vec<Op<'c>>,
    pub is_valid: bool,
}

fn is_number(value: Value) -> bool {
    let ty = value.ty().as_vector().map_or(value.ty(), |vector| vector.0);
    ty.integer_width().or(ty.float_width()).is_some()
}

impl<'c> Surroundings<'_, 'c> {
    fn may_be_stale(&self, value: Value<'c>) -> bool {
        self.relocated.is_some_and(|strategy| strategy.holds_reference(value.ty()))
    }
    /// Whether `op` would give the same if it ran again where the root does.
    fn is_term(&self, op: Op<'c>) -> bool {
        let can_be_repeated = match op.kind() {
            // These tell an address, or choose a value.
            Kind::ToInteger | Kind::Cast(Cast::Freeze | Cast::AddressSpace | Cast::Unrealized) => {
                false
            }
            Kind::Cast(Cast::FromInteger) => false,
            Kind::Compare => op.operands().all(is_number),
            _ => !op.operands().any(|operand| self.may_be_stale(operand)),
        };
        let divides =
            matches!(op.kind(), Kind::Binary(Operator::Divide(_) | Operator::Remainder(_)));
        op.results().len() == 1
            && (op == self.root || can_be_repeated)
            && !op.has_regions()
            && !op.row().leads
            && (divides || self.improver.program.reads_constant(op) || op.is_pure())
    }

    /// Notes the op that `build` ends with, if it makes one.
    fn make(&mut self, build: impl FnOnce(Builder<'c>) -> Option<Value<'c>>) -> Option<Value<'c>> {
        let mark = Builder::before(self.root).boolean(false).defining_op()?;
        let value = build(Builder::before(self.root));
        let made = std::iter::successors(mark.next(), |op| op.next());
        self.built.extend(made.take_while(|&op| op != self.root));
        mark.erase();
        value
    }

    fn integer(&self, builder: Builder<'c>, ty: Type<'c>, value: i64) -> Value<'c> {
        let is_native = self.root.dialect() == Dialect::Llvm || builder.home() == Dialect::Llvm;
        let dialect =
            if is_native && ty.is_llvm_compatible() { Dialect::Llvm } else { Dialect::Core };
        builder.integer(dialect, ty, value.into())
    }
}

impl<'c> Code for Surroundings<'_, 'c> {
    type Value = Value<'c>;
    type Type = Type<'c>;
    type Attribute = Attribute<'c>;

    fn view(&self, value: Value<'c>) -> View<Value<'c>> {
        let Some(op) = value.defining_op() else { return View::Opaque };
        let width = || value.ty().integer_width().filter(|width| (1..=64).contains(width));
        if let Some((integer, width)) = constant_integer(value).and_then(|it| Some((it, width()?)))
        {
            // The attribute of a constant of LLVM's may be wider than its type.
            return View::Integer(integer << (64 - width) >> (64 - width));
        }
        match self.improver.ops.get(&op.name()) {
            _ if is_null(value) => View::Null,
            Some(known) if self.is_term(op) => View::Op(known.name, op.operands().collect()),
            _ => View::Opaque,
        }
    }

    fn attributes(&self, value: Value<'c>) -> Vec<(Symbol, Attribute<'c>)> {
        let op = value.defining_op().expect("it is an op's");
        let defaults = &self.improver.ops[&op.name()].defaults;
        let own =
            op.properties().chain(op.discardable_attributes()).filter(|it| !defaults.contains(it));
        own.map(|(name, value)| (name.as_str().into(), value)).collect()
    }

    fn has_one_use(&self, value: Value<'c>) -> bool {
        value.uses().nth(1).is_none()
    }

    fn is_object(&self, value: Value<'c>) -> bool {
        self.improver.program.object_of(value).is_some()
    }

    fn type_of(&self, value: Value<'c>) -> Type<'c> {
        value.ty()
    }

    fn width(&self, ty: Type<'c>) -> Option<u32> {
        ty.integer_width()
    }

    fn is_reference(&self, ty: Type<'c>) -> bool {
        ty.is_gc_operand()
    }

    fn type_named(&mut self, text: &str) -> Type<'c> {
        self.improver.types[text]
    }

    fn attribute_named(&mut self, text: &str) -> Attribute<'c> {
        self.improver.attributes[text]
    }

    fn integer_in(&self, attribute: Attribute<'c>) -> Option<i64> {
        attribute.as_integer()
    }

    fn look_up(
        &mut self,
        lookup: Lookup,
        inputs: &[Atom<Self>],
        ty: Option<Type<'c>>,
    ) -> Option<Atom<Self>> {
        use Atom::{Attribute as Named, Value as Given};
        let program = self.improver.program;
        let class = |layout| program.find_class(layout);
        let value = match (lookup, inputs) {
            (Lookup::Layout, &[Given(object)]) => {
                return Some(Named(program.object_of(object)?.layout()));
            }
            (Lookup::Extends, &[Named(own), Named(other)]) => {
                let extends = class(own).map(|_| program.extends(own, other))?;
                self.make(|builder| Some(builder.boolean(extends)))
            }
            (Lookup::Data, &[Named(layout)]) => class(layout)
                .and_then(|_| self.make(|builder| program.data_of(builder, layout, ty?))),
            (Lookup::Length, &[Given(object)]) => match program
                .length_of(program.object_of(object)?)?
            {
                Length::Given(length) => Some(length),
                Length::Fixed(length) => self.make(|builder| Some(builder.constant(64, length))),
            },
            (Lookup::Field, &[Given(object), Named(layout), Named(field)]) => {
                let (object, field) =
                    (program.object_of(object)?, usize::try_from(field.as_integer()?).ok()?);
                (field < class(layout)?.object.fields.len()).then_some(())?;
                let own = program.class(layout).type_at(field);
                let is_known = program.extends(object.layout(), layout)
                    && program.slot(layout, field)?.is_const
                    && ty.is_none_or(|ty| types_agree(ty, own));
                let value = is_known.then(|| {
                    self.make(|at| program.first_value(at, (object, field), ty.unwrap_or(own)))
                })?;
                value.filter(|&value| !self.may_be_stale(value))
            }
            _ => None,
        };
        value.map(Given)
    }

    fn build(
        &mut self,
        view: View<Value<'c>>,
        attributes: &[(Symbol, Attribute<'c>)],
        ty: Type<'c>,
    ) -> Value<'c> {
        let (builder, context) = (Builder::before(self.root), ty.context());
        let value = match view {
            View::Integer(integer) => self.integer(builder, ty, integer),
            View::Null | View::Opaque => return builder.null(ty),
            View::Op(name, operands) => builder.value(name.as_str(), &operands, ty),
        };
        let op = value.defining_op().expect("it is new");
        if let Some(known) = self.improver.ops.get(&op.name()).filter(|_| !attributes.is_empty()) {
            let given =
                Vec::from_iter(attributes.iter().map(|it| (context.name(it.0.as_str()), it.1)));
            let defaults = known.defaults.iter().filter(|it| given.iter().all(|own| own.0 != it.0));
            self.is_valid &=
                op.set_properties(context.dictionary(given.iter().chain(defaults).copied()));
            let taken = Vec::from_iter(op.properties().map(|it| it.0));
            for (name, value) in given.into_iter().filter(|it| !taken.contains(&it.0)) {
                op.set_attribute(name.as_str(), value);
            }
        }
        self.is_valid = self.is_valid && op.verify();
        self.built.push(op);
        value
    }
}
