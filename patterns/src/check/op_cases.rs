//! Runs a test of a rule that names ops, on the real engine and with that rule alone.

use crate::ops::{
    Atom, Bound, Case, Code, Graph, Guard, Lookup, OpRule, OpTerm, Quality, Shape, Symbol, Term,
    Text, View,
};

const REFERENCE: &str = "!gc.ref";

/// A program of opaque values, whose types and attributes are their text.
struct Names {
    /// The type of each value, and whether it is an object.
    values: Vec<(Symbol, bool)>,
    /// A lookup gives an opaque value of its own for each question.
    answers: Vec<(String, usize)>,
}

impl Code for Names {
    type Value = usize;
    type Type = Symbol;
    type Attribute = Symbol;

    fn view(&self, _: usize) -> View<usize> {
        View::Opaque
    }

    fn attributes(&self, _: usize) -> Vec<(Symbol, Symbol)> {
        Vec::new()
    }

    fn has_one_use(&self, _: usize) -> bool {
        false
    }

    fn is_object(&self, value: usize) -> bool {
        self.values[value].1
    }

    fn type_of(&self, value: usize) -> Symbol {
        self.values[value].0
    }

    fn width(&self, ty: Symbol) -> Option<u32> {
        if ty.as_str() == "index" { Some(64) } else { ty.as_str().strip_prefix('i')?.parse().ok() }
    }

    fn is_reference(&self, ty: Symbol) -> bool {
        ty.as_str().starts_with("!gc.") || ty.as_str() == "!llvm.ptr<1>"
    }

    fn type_named(&mut self, text: &str) -> Symbol {
        text.into()
    }

    fn attribute_named(&mut self, text: &str) -> Symbol {
        text.into()
    }

    fn integer_in(&self, attribute: Symbol) -> Option<i64> {
        attribute.as_str().split(':').next()?.trim().parse().ok()
    }

    fn look_up(
        &mut self,
        lookup: Lookup,
        inputs: &[Atom<Self>],
        ty: Option<Symbol>,
    ) -> Option<Atom<Self>> {
        let spell = |atom: &Atom<Self>| match atom {
            Atom::Value(value) => value.to_string(),
            Atom::Attribute(attribute) => attribute.to_string(),
        };
        let question = format!("{lookup:?}{:?}", Vec::from_iter(inputs.iter().map(spell)));
        if lookup == Lookup::Layout {
            return Some(Atom::Attribute(question.into()));
        }
        let known = self.answers.iter().find(|it| it.0 == question).map(|it| it.1);
        Some(Atom::Value(known.unwrap_or_else(|| {
            self.answers.push((question, self.values.len()));
            self.values.push((ty.unwrap_or("i1".into()), false));
            self.values.len() - 1
        })))
    }

    fn build(&mut self, _: View<usize>, _: &[(Symbol, Symbol)], _: Symbol) -> usize {
        unreachable!("a test extracts nothing")
    }
}

/// Gives each name the type that its place asks for. Where any would do, that is `ty`.
fn infer_types(term: &Term, ty: Symbol, values: &mut [(Symbol, bool)]) {
    let op = match term {
        &Term::Variable(name) => return values[name].0 = ty,
        Term::Op(op) => op,
        _ => return,
    };
    let own = if let Some(Text::Literal(own)) = &op.ty { own.into() } else { ty };
    let is_boolean = |term: &Term| match term {
        Term::Op(OpTerm { meaning: Some(meaning), .. }) => meaning.is_test(),
        Term::Integer(_, ty) => *ty == Some(Text::Literal("i1".to_owned())),
        _ => false,
    };
    for (at, operand) in op.operands.iter().enumerate() {
        let ty = match op.meaning.map(|meaning| meaning.shape) {
            Some(Shape::Heap(..)) => REFERENCE.into(),
            Some(Shape::Select) if at == 0 => "i1".into(),
            Some(Shape::Binary(_) | Shape::Compare) if op.operands.iter().any(is_boolean) => {
                "i1".into()
            }
            Some(Shape::Extend(_)) => "i16".into(),
            Some(Shape::Compare | Shape::Truncate) => "i64".into(),
            _ => own,
        };
        infer_types(operand, ty, values);
    }
}

pub fn failure(rule: &OpRule, case: &Case) -> Option<&'static str> {
    let word = Symbol::from("i64");
    let mut names = Names { values: vec![(word, false); case.names], answers: Vec::new() };
    infer_types(&case.input, word, &mut names.values);
    for guard in &case.given {
        match *guard {
            Guard::Is(Quality::Object, name) => names.values[name] = (REFERENCE.into(), true),
            Guard::HasType(name, Text::Literal(ref ty)) => names.values[name].0 = ty.into(),
            _ => return Some("has a test that gives more than `object` and `has-type`"),
        }
    }
    let mut graph = Graph::new(&mut names);
    let bound = Vec::from_iter((0..case.names).map(|it| Some(Bound::Class(graph.add_value(it)))));
    let mut add = |ty: &str| {
        let ty = graph.type_for(&Text::Literal(ty.to_owned()), &[]);
        graph.instantiate(&case.input, &bound, ty)
    };
    let Some(input) = add(word.as_str()).or_else(|| add(REFERENCE)) else {
        return Some("has a test whose types do not agree");
    };
    graph.classes.rebuild();
    let fired = graph.apply(rule, input);
    graph.classes.rebuild();
    let Some(expected) = &case.expected else { return fired.then_some("fires on this term") };
    let expected = graph.instantiate(expected, &bound, Some(graph.classes[input].data));
    match expected.map(|it| graph.classes.find(it)) {
        _ if !fired => Some("does not fire on this term"),
        expected => (expected != Some(graph.classes.find(input))).then_some("gives another term"),
    }
}
