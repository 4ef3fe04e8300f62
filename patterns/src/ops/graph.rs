//! The e-graph of what one value is computed from, and how terms get into it.

use egg::{Analysis, DidMerge, EGraph, Id, Language};
use smallvec::SmallVec;

use super::{
    Atom, Code, Integer, Lookup, Meaning, OpTerm, Outcome, Shape, Symbol, Term, Text, View,
};

/// Values, types and attributes are numbered by the [`Graph`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Head {
    /// One that the program has.
    Value(usize),
    Integer(i64),
    Null,
    /// The attributes are sorted.
    Op(Symbol, SmallVec<[(Symbol, usize); 2]>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub head: Head,
    pub ty: usize,
    pub operands: SmallVec<[Id; 3]>,
}

impl Language for Node {
    type Discriminant = std::mem::Discriminant<Head>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.head)
    }

    fn matches(&self, other: &Self) -> bool {
        (&self.head, self.ty, self.operands.len()) == (&other.head, other.ty, other.operands.len())
    }

    fn children(&self) -> &[Id] {
        &self.operands
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands
    }
}

/// Gives each class the type of its first node. Only those of references may differ.
#[derive(Default)]
pub struct Types;

impl Analysis<Node> for Types {
    type Data = usize;

    fn make(_: &mut EGraph<Node, Self>, node: &Node, _: Id) -> usize {
        node.ty
    }

    fn merge(&mut self, _: &mut usize, _: usize) -> DidMerge {
        DidMerge(false, false)
    }
}

/// What a variable has matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Class(Id),
    /// The number of an attribute or of a type.
    Text(usize),
}

pub struct Graph<'a, C: Code> {
    pub code: &'a mut C,
    pub classes: EGraph<Node, Types>,
    pub values: Vec<C::Value>,
    pub types: Vec<C::Type>,
    pub attributes: Vec<C::Attribute>,
}

/// The position of `item`, which is added if it is new. The lists are short.
pub fn number<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

impl<'a, C: Code> Graph<'a, C> {
    pub fn new(code: &'a mut C) -> Self {
        let (classes, values, types, attributes) = Default::default();
        Self { code, classes, values, types, attributes }
    }

    pub fn add(&mut self, head: Head, ty: usize, operands: &[Id]) -> Id {
        self.classes.add(Node { head, ty, operands: operands.into() })
    }

    /// A literal, or else a leaf.
    pub fn add_value(&mut self, value: C::Value) -> Id {
        let head = match self.code.view(value) {
            View::Integer(integer) => Head::Integer(integer),
            View::Null => Head::Null,
            _ => Head::Value(number(&mut self.values, value)),
        };
        let ty = number(&mut self.types, self.code.type_of(value));
        self.add(head, ty, &[])
    }

    /// Adds an op, and its result too if it can be computed.
    pub fn add_op(
        &mut self,
        name: Symbol,
        mut attributes: SmallVec<[(Symbol, usize); 2]>,
        (ty, operands): (usize, &[Id]),
    ) -> Id {
        attributes.sort();
        let computed = self.compute(name, &attributes, ty, operands);
        let op = self.add(Head::Op(name, attributes), ty, operands);
        if let Some(integer) = computed {
            let literal = self.add(Head::Integer(integer.signed), ty, &[]);
            self.classes.union(op, literal);
        }
        op
    }

    fn compute(
        &self,
        name: Symbol,
        attributes: &[(Symbol, usize)],
        ty: usize,
        operands: &[Id],
    ) -> Option<Integer> {
        let inputs: SmallVec<[_; 3]> =
            operands.iter().map(|&it| self.integer(it)).collect::<Option<_>>()?;
        let predicate = match *attributes {
            [] => None,
            [(key, it)] if key.as_str() == Meaning::PREDICATE => {
                self.code.integer_in(self.attributes[it])
            }
            _ => return None,
        };
        let width = self.width(ty).filter(|width| (1..=64).contains(width))?;
        match Meaning::of(name.as_str())?.compute(&inputs, predicate, width)? {
            Outcome::Bits(bits) => Some(Integer::wrap(bits, width)),
            _ => None,
        }
    }

    pub fn width(&self, ty: usize) -> Option<u32> {
        self.code.width(self.types[ty])
    }

    pub fn integer(&self, class: Id) -> Option<Integer> {
        self.classes[class].iter().find_map(|node| match node.head {
            Head::Integer(signed) => Some(Integer { signed, width: self.width(node.ty)? }),
            _ => None,
        })
    }

    /// A value of the class that is a new or a constant object.
    pub fn object(&self, class: Id) -> Option<C::Value> {
        self.classes[class].iter().find_map(|node| match node.head {
            Head::Value(it) => Some(self.values[it]).filter(|&it| self.code.is_object(it)),
            _ => None,
        })
    }

    pub fn type_for(&mut self, text: &Text, bound: &[Option<Bound>]) -> Option<usize> {
        match text {
            Text::Literal(text) => Some(number(&mut self.types, self.code.type_named(text))),
            &Text::Variable(variable) => match bound[variable]? {
                Bound::Text(ty) => Some(ty),
                Bound::Class(_) => None,
            },
        }
    }

    fn attribute_for(&mut self, text: &Text, bound: &[Option<Bound>]) -> Option<usize> {
        match text {
            Text::Literal(it) => Some(number(&mut self.attributes, self.code.attribute_named(it))),
            variable => self.type_for(variable, bound),
        }
    }

    /// Adds `term`, which gets the type `wanted` unless it has its own. That fails if a lookup has no
    /// answer, or a number does not fit.
    pub fn instantiate(
        &mut self,
        term: &Term,
        bound: &[Option<Bound>],
        wanted: Option<usize>,
    ) -> Option<Id> {
        match term {
            &Term::Variable(variable) => match bound[variable]? {
                Bound::Class(class) => Some(class),
                Bound::Text(_) => None,
            },
            Term::Integer(integer, ty) => {
                let ty = ty.as_ref().map_or(wanted, |ty| self.type_for(ty, bound))?;
                let integer = Integer::exactly(*integer, self.width(ty)?)?;
                Some(self.add(Head::Integer(integer.signed), ty, &[]))
            }
            Term::Null => {
                let ty = wanted.filter(|&ty| self.code.is_reference(self.types[ty]))?;
                Some(self.add(Head::Null, ty, &[]))
            }
            Term::Op(op) => self.instantiate_op(op, bound, wanted),
            Term::Lookup(lookup, arguments) => {
                match self.look_up(*lookup, arguments, bound, wanted)? {
                    Atom::Value(value) => Some(self.add_value(value)),
                    Atom::Attribute(_) => None,
                }
            }
            Term::Attribute(_) => None,
        }
    }

    fn instantiate_op(
        &mut self,
        op: &OpTerm,
        bound: &[Option<Bound>],
        wanted: Option<usize>,
    ) -> Option<Id> {
        let stated = op.ty.as_ref().and_then(|ty| self.type_for(ty, bound));
        let shape = op.meaning.map(|meaning| meaning.shape);
        let is_test = op.meaning.is_some_and(Meaning::is_test);
        let boolean = number(&mut self.types, self.code.type_named("i1"));
        let conditions = usize::from(matches!(shape, Some(Shape::Select)));
        let keeps_type = matches!(shape, Some(Shape::Unary(_) | Shape::Binary(_) | Shape::Select));

        // The operands that have a type of their own give it to the others.
        let mut operands: SmallVec<[Id; 3]> = op.operands.iter().map(|_| Id::default()).collect();
        let mut shared = None;
        for untyped in [false, true] {
            for (at, term) in
                op.operands.iter().enumerate().filter(|it| it.1.is_untyped() == untyped)
            {
                let own = shared.or(stated.or(wanted).filter(|_| keeps_type || untyped));
                let own = if at < conditions { Some(boolean) } else { own };
                operands[at] = self.instantiate(term, bound, own)?;
                shared = shared.or((at >= conditions).then(|| self.classes[operands[at]].data));
            }
        }
        let ty = match shared {
            // A comparison of vectors gives a vector.
            Some(ty) if is_test => {
                let is_scalar = self.width(ty).is_some() || self.code.is_reference(self.types[ty]);
                stated.or(is_scalar.then_some(boolean)).or(wanted)?
            }
            _ if keeps_type => stated.or(shared)?,
            _ => stated.or(wanted).or(shared)?,
        };
        let types = Vec::from_iter(operands.iter().map(|&it| self.classes[it].data));
        let widths = || self.width(types[0]).zip(self.width(ty));
        let is_typed = match shape {
            Some(Shape::Extend(_)) => widths().is_some_and(|(from, to)| from < to),
            Some(Shape::Truncate) => widths().is_some_and(|(from, to)| from > to),
            Some(Shape::Compare) => types[0] == types[1],
            _ => !keeps_type || types[conditions..].iter().all(|&it| it == ty),
        };
        let attributes = op.attributes.iter();
        let attributes =
            attributes.map(|(key, text)| Some((*key, self.attribute_for(text, bound)?)));
        let attributes = attributes.collect::<Option<_>>()?;
        is_typed.then(|| self.add_op(op.name, attributes, (ty, &operands)))
    }

    fn look_up(
        &mut self,
        lookup: Lookup,
        arguments: &[Term],
        bound: &[Option<Bound>],
        wanted: Option<usize>,
    ) -> Option<Atom<C>> {
        let atom = |term: &Term| match term {
            Term::Attribute(text) => {
                self.attribute_for(text, bound).map(|it| Atom::Attribute(self.attributes[it]))
            }
            Term::Lookup(lookup, arguments) => self.look_up(*lookup, arguments, bound, None),
            _ => {
                self.instantiate(term, bound, None).and_then(|it| self.object(it)).map(Atom::Value)
            }
        };
        let arguments: Vec<Atom<C>> = arguments.iter().map(atom).collect::<Option<_>>()?;
        self.code.look_up(lookup, &arguments, wanted.map(|ty| self.types[ty]))
    }
}
