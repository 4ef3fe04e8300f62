//! Applies one rule to one node.

use egg::{Id, Language};
use smallvec::{SmallVec, smallvec};

use super::EGraph;
use crate::{
    facts::{Fact, Facts, Promises},
    rule::{Conclusion, Guard, Pattern, Rule},
    term::{Operator, Term, TypeId},
};

/// The most offsets from a base for the guard `shallow`.
const SHALLOW: u8 = 3;
/// An operand is matched against no more nodes of its class than this.
const WIDEST_MATCH: usize = 32;

type Bindings = SmallVec<[Option<Id>; 6]>;

/// Applies `rule` to one node, and returns whether that taught something new.
pub fn apply(graph: &mut EGraph, rule: &Rule, node: Id, promises: Promises) -> bool {
    let promised = |guard: &Guard| !matches!(guard, Guard::Property(p) if !promises.has(*p));
    if !rule.guards.iter().all(promised) {
        return false;
    }
    let unbound: Bindings = smallvec![None; rule.variables.len()];
    let mut matches: SmallVec<[_; 2]> = SmallVec::new();
    let mut found = |bindings: &Bindings| {
        let alignment = check_guards(graph, rule, bindings, promises);
        matches.extend(alignment.map(|alignment| (bindings.clone(), alignment)));
    };
    match &rule.left {
        Pattern::Apply(_, operands) if !operands.is_empty() => {
            match_all(graph, operands, graph.id_to_node(node).children(), &unbound, &mut found);
        }
        // A variable has no sort of its own to keep it from tokens and types.
        left if has_sort(graph, node, rule) => match_class(graph, left, node, &unbound, &mut found),
        _ => {}
    }

    let mut changed = false;
    for (bindings, alignment) in matches {
        let data = graph[node].data;
        changed |= match &rule.conclusion {
            Conclusion::Is(fact) => {
                let new = if *fact == Fact::Aligned { alignment } else { Facts::from(*fact) };
                let facts = data.facts.and(new);
                let is_news = facts != data.facts && !facts.contradict();
                // No other class's data depends on facts, so there is nothing to tell egg.
                graph[node].data.facts = if is_news { facts } else { data.facts };
                is_news
            }
            Conclusion::Equals(right) => {
                let bound: SmallVec<[Id; 6]> = bindings.into_iter().flatten().collect();
                let other = instantiate(graph, right, &bound, data.ty);
                let other = retyped(graph, other, data.ty);
                // In code that never runs, a union could make true equal false everywhere.
                !graph[other].data.facts.and(data.facts).contradict() && graph.union(node, other)
            }
        };
    }
    changed
}

fn has_sort(graph: &EGraph, node: Id, rule: &Rule) -> bool {
    let operator = graph.id_to_node(node).operator;
    let data = &graph[node].data;
    match operator {
        Operator::Leaf(_) if data.ty.is_none() => {
            rule.sort == Operator::IsNull.sort()
                && (data.facts.has(Fact::True) || data.facts.has(Fact::False))
        }
        _ => operator.sort() == rule.sort,
    }
}

/// If the guards hold, the alignment that all `aligned` guards share and that objects have.
fn check_guards(
    graph: &EGraph,
    rule: &Rule,
    bindings: &Bindings,
    promises: Promises,
) -> Option<Facts> {
    let data = |variable: usize| &graph[bindings[variable].expect("the left side binds it")].data;
    let mut alignment = Facts::aligned_like(promises.object_alignment);
    let holds = rule.guards.iter().all(|&guard| match guard {
        Guard::Fact(Fact::Aligned, variable) => {
            alignment = alignment.common(data(variable).facts);
            alignment.has(Fact::Aligned)
        }
        Guard::Fact(fact, variable) => data(variable).facts.has(fact),
        Guard::HasType(reference, ty) => data(reference).ty == data(ty).ty,
        Guard::Shallow(variable) => data(variable).depth < SHALLOW,
        Guard::Unmerged(variable) => !data(variable).is_fixed_offset,
        Guard::Property(_) => true,
    });
    holds.then_some(alignment)
}

fn match_all(
    graph: &EGraph,
    patterns: &[Pattern],
    classes: &[Id],
    bindings: &Bindings,
    found: &mut dyn FnMut(&Bindings),
) {
    let Some((first, rest)) = patterns.split_first() else {
        return found(bindings);
    };
    let mut go_on = |bindings: &Bindings| match_all(graph, rest, &classes[1..], bindings, found);
    match_class(graph, first, classes[0], bindings, &mut go_on);
}

fn match_class(
    graph: &EGraph,
    pattern: &Pattern,
    class: Id,
    bindings: &Bindings,
    found: &mut dyn FnMut(&Bindings),
) {
    let (operator, operands) = match pattern {
        Pattern::Apply(operator, operands) => (*operator, operands),
        &Pattern::Variable(variable) => {
            let class = graph.find(class);
            if bindings[variable].is_none_or(|bound| bound == class) {
                let mut bindings = bindings.clone();
                bindings[variable] = Some(class);
                found(&bindings);
            }
            return;
        }
    };
    let class = &graph[class];
    let is_literal = match (operator, operator.fact()) {
        (Operator::Bytes(count, _), _) => class.data.bytes == Some(count),
        (_, Some(fact)) => class.data.facts.has(fact),
        _ => {
            for term in
                class.nodes.iter().take(WIDEST_MATCH).filter(|term| term.operator == operator)
            {
                match_all(graph, operands, term.children(), bindings, found);
            }
            false
        }
    };
    if is_literal {
        found(bindings);
    }
}

/// Rules speak of addresses. The casts that keep the IR well typed are added for them.
fn retyped(graph: &mut EGraph, reference: Id, ty: Option<TypeId>) -> Id {
    match ty.filter(|_| graph[reference].data.ty != ty) {
        None => reference,
        Some(ty) => {
            let ty = graph.add(Term::new(Operator::Type(ty), &[]));
            graph.add(Term::new(Operator::Cast, &[reference, ty]))
        }
    }
}

/// Adds `pattern` to the graph. A literal gets the type `ty`, or else the first one.
pub fn instantiate(graph: &mut EGraph, pattern: &Pattern, bound: &[Id], ty: Option<TypeId>) -> Id {
    let (operator, operands) = match pattern {
        Pattern::Variable(variable) => return bound[*variable],
        Pattern::Apply(operator, operands) => (*operator, operands),
    };
    let mut operands: SmallVec<[Id; 3]> =
        operands.iter().map(|operand| instantiate(graph, operand, bound, ty)).collect();
    let literal_type = ty.unwrap_or_default();
    let operator = match (operator, &mut operands[..]) {
        (Operator::Null(_), _) => Operator::Null(literal_type),
        (Operator::Undef(_), _) => Operator::Undef(literal_type),
        (Operator::Poison(_), _) => Operator::Poison(literal_type),
        (Operator::Select, [_, first, second]) | (Operator::Equal, [first, second]) => {
            *second = retyped(graph, *second, graph[*first].data.ty);
            operator
        }
        (Operator::Add, &mut [left, right]) => {
            let [left, right] = [left, right].map(|operand| graph[operand].data);
            left.bytes.zip(right.bytes).map_or(operator, |(first, second)| {
                let in_bounds = left.facts.common(right.facts).has(Fact::InBounds);
                operands.clear();
                Operator::Bytes(first.wrapping_add(second), in_bounds)
            })
        }
        _ => operator,
    };
    graph.add(Term::new(operator, &operands))
}
