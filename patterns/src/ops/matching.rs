//! Applies one rule to one class.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::{
    Bound, Code, Graph, Guard, Integer, OpRule, OpTerm, Quality, Term, Text,
    graph::{Head, Node},
};

/// A rule is applied to no more matches in one class than this.
const MOST_MATCHES: usize = 32;

type Bindings = SmallVec<[Option<Bound>; 6]>;

fn bind(mut bindings: Bindings, variable: usize, bound: Bound) -> Option<Bindings> {
    (*bindings[variable].get_or_insert(bound) == bound).then_some(bindings)
}

impl<C: Code> Graph<'_, C> {
    /// Returns whether that taught something new.
    pub fn apply(&mut self, rule: &OpRule, class: Id) -> bool {
        let (ty, mut changed) = (self.classes[class].data, false);
        for bindings in self.match_op(&rule.left, class, &smallvec![None; rule.variables.len()]) {
            if rule.guards.iter().all(|guard| self.holds(guard, &bindings))
                && let Some(right) = self.instantiate(&rule.right, &bindings, Some(ty))
            {
                let types = [ty, self.classes[right].data];
                let are_references = types.iter().all(|&it| self.code.is_reference(self.types[it]));
                changed |= (types[1] == ty || are_references) && self.classes.union(class, right);
            }
        }
        changed
    }

    fn holds(&mut self, guard: &Guard, bindings: &Bindings) -> bool {
        let class = |variable: usize| match bindings[variable] {
            Some(Bound::Class(class)) => class,
            _ => unreachable!("the left side binds it to a value"),
        };
        match *guard {
            Guard::Is(Quality::Fixed, variable) => self.integer(class(variable)).is_some(),
            Guard::Is(Quality::Object, variable) => self.object(class(variable)).is_some(),
            Guard::HasType(variable, ref ty) => {
                self.type_for(ty, bindings) == Some(self.classes[class(variable)].data)
            }
            Guard::Holds(ref term) => {
                let value = self.instantiate(term, bindings, None).and_then(|it| self.integer(it));
                value == Integer::exactly(1, 1)
            }
        }
    }

    fn match_term(&mut self, term: &Term, class: Id, bindings: Bindings) -> Vec<Bindings> {
        let class = self.classes.find(class);
        Vec::from_iter(match term {
            Term::Op(op) => return self.match_op(op, class, &bindings),
            &Term::Variable(variable) => bind(bindings, variable, Bound::Class(class)),
            Term::Integer(number, ty) => self
                .integer(class)
                .filter(|own| Integer::exactly(*number, own.width) == Some(*own))
                .and_then(|_| self.match_type(ty, self.classes[class].data, bindings)),
            Term::Null => {
                self.classes[class].iter().any(|it| it.head == Head::Null).then_some(bindings)
            }
            Term::Lookup(..) | Term::Attribute(_) => None,
        })
    }

    fn match_type(
        &mut self,
        text: &Option<Text>,
        ty: usize,
        bindings: Bindings,
    ) -> Option<Bindings> {
        match text {
            None => Some(bindings),
            Some(Text::Variable(variable)) => bind(bindings, *variable, Bound::Text(ty)),
            Some(Text::Literal(text)) => {
                (self.code.type_named(text) == self.types[ty]).then_some(bindings)
            }
        }
    }

    fn match_op(&mut self, op: &OpTerm, class: Id, bindings: &Bindings) -> Vec<Bindings> {
        let is_named = |node: &&Node| {
            matches!(node.head, Head::Op(name, _) if name == op.name)
                && node.operands.len() == op.operands.len()
        };
        let mut all = Vec::new();
        for node in Vec::from_iter(self.classes[class].iter().filter(is_named).cloned()) {
            let mut matches = Vec::from_iter(self.match_head(op, &node, bindings.clone()));
            for (term, &operand) in op.operands.iter().zip(&node.operands) {
                let further = matches.into_iter().flat_map(|it| self.match_term(term, operand, it));
                matches = further.take(MOST_MATCHES).collect();
            }
            all.extend(matches);
            if all.len() >= MOST_MATCHES {
                break;
            }
        }
        all
    }

    fn match_head(&mut self, op: &OpTerm, node: &Node, mut bindings: Bindings) -> Option<Bindings> {
        let Head::Op(_, attributes) = &node.head else { return None };
        (attributes.len() == op.attributes.len()).then_some(())?;
        for (key, text) in &op.attributes {
            let own = attributes.iter().find(|it| it.0 == *key)?.1;
            match text {
                &Text::Variable(variable) => bindings = bind(bindings, variable, Bound::Text(own))?,
                // A bare number matches an integer of any type.
                Text::Literal(text) => match (text.parse().ok(), self.attributes[own]) {
                    (number @ Some(_), own) => {
                        (self.code.integer_in(own) == number).then_some(())?
                    }
                    (None, own) => (self.code.attribute_named(text) == own).then_some(())?,
                },
            }
        }
        self.match_type(&op.ty, node.ty, bindings)
    }
}
