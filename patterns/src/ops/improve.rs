//! Saturates what lies around one value, and builds the cheapest term for it.

use std::collections::HashMap;

use egg::{CostFunction, Extractor, Id};
use smallvec::{SmallVec, smallvec};

use super::{
    Code, Graph, Guard, Meaning, OpRule, OpTerm, Quality, Symbol, Term, View,
    graph::{Head, Node, number},
};
use crate::rule::Book;

/// That of an op for which no file gives one. Constants are free.
const DEFAULT_COST: u32 = 2;
/// The budgets of one value. They are counts, so every run gives the same result.
const MOST_VALUES: usize = 24;
const MOST_NODES: usize = 256;
const MOST_ROUNDS: usize = 8;

/// Rules that are ready to run.
pub struct Rulebook<'a> {
    rules: &'a [OpRule],
    /// The rules whose left side has each op at the top.
    by_head: HashMap<Symbol, Vec<usize>>,
    costs: HashMap<Symbol, u32>,
    /// How many ops the graph of a value reaches back.
    depth: usize,
    has_exact_rules: bool,
}

fn depth(operands: &[Term]) -> usize {
    let below = |term: &Term| if matches!(term, Term::Op(_)) { depth(term.parts()) } else { 0 };
    1 + operands.iter().map(below).max().unwrap_or(0)
}

impl<'a> Rulebook<'a> {
    /// Takes those of `book` that name ops.
    pub fn new(book: &'a Book) -> Self {
        let (rules, mut by_head) = (&book.ops, HashMap::<_, Vec<_>>::new());
        for (index, rule) in rules.iter().enumerate() {
            by_head.entry(rule.left.name).or_default().push(index);
        }
        let has_exact_rules = rules.iter().any(|rule| rule.is_exact);
        let deepest = rules.iter().map(|rule| depth(&rule.left.operands)).max().unwrap_or(1);
        let costs = book.costs.iter().copied().collect();
        Self {
            rules,
            by_head,
            costs,
            depth: deepest + usize::from(has_exact_rules),
            has_exact_rules,
        }
    }

    /// The ops that are terms: those that a rule names, and those of `arith` that can be computed.
    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        let named = self.rules.iter().flat_map(OpRule::ops).map(|op| op.name);
        named.chain(Meaning::names().filter(|it| it.starts_with("arith.")).map(Symbol::from))
    }

    /// Builds a cheaper value that can stand for `root`, and names the rules that led there.
    pub fn improve<C: Code>(&self, code: &mut C, root: C::Value) -> Option<(C::Value, Vec<usize>)> {
        self.is_promising(code, root).then_some(())?;
        let mut reader = Reader { book: self, graph: Graph::new(code), prices: Vec::new() };
        let (class, price) = reader.read_op(root, self.depth, true)?;
        let Reader { mut graph, prices, .. } = reader;
        let fired = self.saturate(&mut graph, class);

        let extractor = Extractor::new(&graph.classes, Prices { book: self, values: &prices });
        let (cost, cheapest) = extractor.find_best(class);
        (cost.0 < price).then_some(())?;
        let mut made: Vec<C::Value> = Vec::new();
        for node in cheapest.as_ref() {
            let operands = node.operands.iter().map(|&it| made[usize::from(it)]);
            let (view, attributes) = match node.head {
                Head::Value(value) => {
                    made.push(graph.values[value]);
                    continue;
                }
                Head::Integer(integer) => (View::Integer(integer), &[][..]),
                Head::Null => (View::Null, &[][..]),
                Head::Op(name, ref attributes) => {
                    (View::Op(name, operands.collect()), &attributes[..])
                }
            };
            let attributes = attributes.iter().map(|&(key, it)| (key, graph.attributes[it]));
            made.push(graph.code.build(view, &Vec::from_iter(attributes), graph.types[node.ty]));
        }
        made.pop().filter(|&value| value != root).map(|value| (value, fired))
    }

    fn cost(&self, name: Symbol) -> u32 {
        self.costs.get(&name).copied().unwrap_or(DEFAULT_COST)
    }

    /// Most values match no rule, which shows without a graph.
    fn is_promising<C: Code>(&self, code: &C, root: C::Value) -> bool {
        let View::Op(name, operands) = code.view(root) else { return false };
        let is_fixed = |value| matches!(code.view(value), View::Integer(_));
        let may_apply = |rule: &OpRule| {
            let mut bound = smallvec![None; rule.variables.len()];
            self.may_match(code, &rule.left, &operands, &mut bound)
                && rule.guards.iter().all(|guard| match *guard {
                    Guard::Is(quality, variable) => {
                        bound[variable].is_none_or(|it| match quality {
                            Quality::Fixed => is_fixed(it),
                            Quality::Object => code.is_object(it),
                        })
                    }
                    _ => true,
                })
        };
        let mut rules = self.by_head.get(&name).into_iter().flatten();
        let may_change = |&operand: &C::Value| match code.view(operand) {
            View::Op(name, _) => {
                self.by_head.get(&name).into_iter().flatten().any(|&it| self.rules[it].is_exact)
            }
            _ => false,
        };
        (operands.iter().all(|&it| is_fixed(it)) && Meaning::of(name.as_str()).is_some())
            || rules.any(|&rule| may_apply(&self.rules[rule]))
            || (self.has_exact_rules && operands.iter().any(may_change))
    }

    fn may_match<C: Code>(
        &self,
        code: &C,
        op: &OpTerm,
        operands: &[C::Value],
        bound: &mut SmallVec<[Option<C::Value>; 6]>,
    ) -> bool {
        let fits = |(term, &value): (&Term, &C::Value)| match (term, code.view(value)) {
            // Equal terms are one class, whichever values they are.
            (&Term::Variable(it), view) => {
                *bound[it].get_or_insert(value) == value || !matches!(view, View::Opaque)
            }
            (Term::Integer(number, _), View::Integer(own)) => (number ^ own) & 1 == 0,
            (Term::Null, View::Null) => true,
            (Term::Op(inner), View::Op(name, operands)) => {
                name == inner.name && self.may_match(code, inner, &operands, bound)
            }
            _ => false,
        };
        op.operands.len() == operands.len() && op.operands.iter().zip(operands).all(fits)
    }

    fn saturate<C: Code>(&self, graph: &mut Graph<C>, root: Id) -> Vec<usize> {
        let mut fired = Vec::new();
        for _ in 0..MOST_ROUNDS {
            graph.classes.rebuild();
            let (before, mut due) = (fired.len(), Vec::new());
            for (id, node) in graph.classes.nodes().iter().enumerate() {
                let (Head::Op(name, _), class) = (&node.head, graph.classes.find(id.into())) else {
                    continue;
                };
                let rules = self.by_head.get(name).into_iter().flatten().copied();
                let is_root = class == graph.classes.find(root);
                due.extend(
                    rules.filter(|&it| is_root || self.rules[it].is_exact).map(|it| (class, it)),
                );
            }
            due.sort_unstable();
            due.dedup();
            for (class, rule) in due {
                if graph.classes.nodes().len() < MOST_NODES && graph.apply(&self.rules[rule], class)
                {
                    fired.push(rule);
                }
            }
            if fired.len() == before {
                break;
            }
        }
        graph.classes.rebuild();
        fired
    }
}

/// Puts what a value is computed from into its graph.
struct Reader<'a, 'g, C: Code> {
    book: &'a Rulebook<'a>,
    graph: Graph<'g, C>,
    /// What it costs to keep each of the graph's values, if anything.
    prices: Vec<u32>,
}

impl<C: Code> Reader<'_, '_, C> {
    /// The class of the op that makes `value`, and what is saved if that op and all that only it needs
    /// can go. It `goes` with the root, or else stays anyway.
    fn read_op(&mut self, value: C::Value, depth: usize, goes: bool) -> Option<(Id, u32)> {
        let View::Op(name, operands) = self.graph.code.view(value) else { return None };
        let (mut classes, mut price) = (SmallVec::<[Id; 3]>::new(), self.book.cost(name));
        for operand in operands {
            let (is_new, leaf) =
                (!self.graph.values.contains(&operand), self.graph.add_value(operand));
            classes.push(leaf);
            let opens = is_new && depth > 1 && self.graph.values.len() < MOST_VALUES;
            let goes = goes && self.graph.code.has_one_use(operand);
            if let Some((op, own)) = opens.then(|| self.read_op(operand, depth - 1, goes)).flatten()
            {
                self.graph.classes.union(leaf, op);
                let index = number(&mut self.graph.values, operand);
                self.prices.resize(self.graph.values.len(), 0);
                self.prices[index] = own;
                price += own;
            }
        }
        let graph = &mut self.graph;
        let attributes = graph.code.attributes(value).into_iter();
        let attributes =
            attributes.map(|(key, it)| (key, number(&mut graph.attributes, it))).collect();
        let ty = number(&mut graph.types, graph.code.type_of(value));
        Some((graph.add_op(name, attributes, (ty, &classes)), if goes { price } else { 0 }))
    }
}

struct Prices<'a> {
    book: &'a Rulebook<'a>,
    values: &'a [u32],
}

impl CostFunction<Node> for Prices<'_> {
    /// The cost, and then the number of new ops.
    type Cost = (u32, u32);

    fn cost<F: FnMut(Id) -> Self::Cost>(&mut self, node: &Node, mut of: F) -> Self::Cost {
        let own = match node.head {
            Head::Value(value) => (self.values.get(value).copied().unwrap_or(0), 0),
            Head::Integer(_) | Head::Null => (0, 0),
            Head::Op(name, _) => (self.book.cost(name), 1),
        };
        let operands = node.operands.iter().map(|&operand| of(operand));
        operands.fold(own, |sum, it| (sum.0.saturating_add(it.0), sum.1.saturating_add(it.1)))
    }
}
