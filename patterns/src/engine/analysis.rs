//! What the e-graph knows about each class.
//!
//! Literals and leaves bring their facts. All others come from rules, so that each is checked.

use egg::{Analysis, DidMerge, Id, Language};

use crate::{
    facts::{Fact, Facts},
    term::{Operator, Term, TypeId},
};

pub type EGraph = egg::EGraph<Term, Knowledge>;

#[derive(Debug)]
pub struct Knowledge {
    /// The classes that egg has made or changed.
    pub united: Vec<Id>,
    /// For each type, that of a pointer derived from it.
    pub untyped: Vec<TypeId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub facts: Facts,
    /// The set of the operators of its nodes.
    pub operators: u16,
    /// The type of a reference, or the type that the class is.
    pub ty: Option<TypeId>,
    /// The value of a fixed distance.
    pub bytes: Option<i64>,
    /// The fewest offsets between a reference and a base or a leaf, through any statepoints.
    pub depth: u8,
    /// Whether a reference is a fixed distance, not 0, from another.
    pub is_fixed_offset: bool,
    /// Whether the class holds a literal.
    pub is_literal: bool,
    /// Whether the class holds a relocate that is its own base.
    pub is_relocated_base: bool,
}

impl Data {
    pub fn fixed(count: i64, in_bounds: bool) -> Self {
        let mut facts = Facts::aligned_like(count as u64).and(Fact::Fixed);
        for (fact, holds) in [(Fact::Zero, count == 0), (Fact::InBounds, in_bounds)] {
            facts = if holds { facts.and(fact) } else { facts };
        }
        Self { facts, bytes: Some(count), ..Self::default() }
    }
}

impl Knowledge {
    pub fn add_leaf(graph: &mut EGraph, index: usize, ty: Option<TypeId>, facts: Facts) -> Id {
        let leaf = graph.add(Term::new(Operator::Leaf(index as u32), &[]));
        graph[leaf].data = Data { facts, ty, ..Data::default() };
        leaf
    }
}

impl Analysis<Term> for Knowledge {
    type Data = Data;

    fn make(graph: &mut EGraph, term: &Term, _: Id) -> Data {
        let operands = term.children();
        let operand = |position: usize| graph[operands[position]].data;
        let literal =
            |fact: Fact, ty| Data { facts: fact.into(), ty, is_literal: true, ..Data::default() };
        let reference = |ty, depth| Data { ty, depth, ..Data::default() };
        let data = match term.operator {
            Operator::Type(ty) => reference(Some(ty), 0),
            Operator::Bytes(count, in_bounds) => Data::fixed(count, in_bounds),
            Operator::Null(ty) => literal(Fact::Null, Some(ty)),
            Operator::Undef(ty) => literal(Fact::Undef, Some(ty)),
            Operator::Poison(ty) => literal(Fact::Poison, Some(ty)),
            Operator::Boolean(value) => literal(if value { Fact::True } else { Fact::False }, None),
            Operator::Relocate if graph.find(operands[1]) == graph.find(operands[2]) => {
                Data { is_relocated_base: true, ..reference(operand(2).ty, 0) }
            }
            Operator::Relocate => reference(operand(2).ty, operand(2).depth),
            Operator::Cast => reference(operand(1).ty, operand(0).depth),
            Operator::Copy => reference(operand(0).ty, operand(0).depth),
            Operator::Select => reference(operand(1).ty, 0),
            Operator::Offset => {
                let ty = operand(0).ty.map(|ty| graph.analysis.untyped[ty as usize]);
                let is_fixed_offset = operand(1).bytes.is_some_and(|count| count != 0);
                Data { is_fixed_offset, ..reference(ty, operand(0).depth.saturating_add(1)) }
            }
            Operator::Leaf(_) | Operator::Add | Operator::IsNull | Operator::Equal => {
                Data::default()
            }
        };
        Data { operators: term.operator.bit(), ..data }
    }

    fn modify(graph: &mut EGraph, class: Id) {
        graph.analysis.united.push(class);
    }

    fn merge(&mut self, kept: &mut Data, other: Data) -> DidMerge {
        let before = *kept;
        kept.facts = kept.facts.and(other.facts);
        kept.operators |= other.operators;
        kept.depth = kept.depth.min(other.depth);
        kept.is_fixed_offset |= other.is_fixed_offset;
        kept.is_literal |= other.is_literal;
        kept.is_relocated_base |= other.is_relocated_base;
        DidMerge(*kept != before, *kept != other)
    }
}
