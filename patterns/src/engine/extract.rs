//! Chooses a value for each real use, and for all that those values need in turn.
//!
//! Whatever has been chosen already is free, so a relocate that serves several uses counts once.
//! A choice must reach its use; if none does, the original value stays, which always does.

use egg::{Id, Language};
use smallvec::{SmallVec, smallvec};

use super::{
    Definition, Function, Point, Preference, Settings, Use, ValueId,
    cheapest::{RELOCATE_COST, Reach, Terrain, Way},
    classes::Classes,
    sets::Sets,
};
use crate::{
    facts::Facts,
    term::{Operator, Sort, Term, TypeId},
};

/// How many nodes of a class are tried for one that reuses what has been chosen.
const WIDEST_SEARCH: usize = 16;

/// What stands for a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    /// A value of the function.
    Original(ValueId),
    /// The result of a step.
    New(usize),
    /// A fixed distance, or a type, which is no value.
    Literal(Operator),
}

/// An op that the function needs. Every relocate is one, even if the function has it already.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it computes.
    pub operator: Operator,
    /// Its operands, as in a rule.
    pub operands: SmallVec<[Choice; 3]>,
    /// Its type, if it is a reference.
    pub ty: Option<TypeId>,
    /// What is known about it.
    pub facts: Facts,
    /// Where it goes. Steps at one point go in their order.
    pub point: Point,
    /// The value for whose sake it was made.
    pub origin: ValueId,
}

/// What a function should become.
#[derive(Debug, Default)]
pub struct Extracted {
    /// The ops to add.
    pub steps: Vec<Step>,
    /// For each value, whether it stays. No relocate does: see [`Step`].
    pub kept: Vec<bool>,
    /// For each op that stays: the op, the position of an operand, and that operand's choice.
    pub operands: Vec<(ValueId, usize, Choice)>,
    /// The choice for each of [`Function::uses`].
    pub uses: Vec<Choice>,
    /// The step for each of [`Function::pinned`].
    pub pinned: Vec<Choice>,
    /// The choice for each of [`Function::inputs`] whose argument stays.
    pub inputs: Vec<(usize, Choice)>,
}

/// Where a choice goes once it is made. Deferring these keeps the recursion shallow.
#[derive(Clone, Copy)]
enum Slot {
    Operand(ValueId, usize),
    StepOperand(usize, usize),
    Input(usize),
}

#[derive(Clone, Copy)]
struct Need {
    class: Id,
    at: Point,
    origin: ValueId,
    /// Whether `origin` is in `class`, and reaches `at`.
    may_keep: bool,
}

pub fn extract(function: &Function, classes: &Classes, settings: Settings) -> Extracted {
    let terrain = Terrain { function, classes, settings };
    let has_choices = classes.count() < classes.nodes.len();
    let mut extractor = Extractor {
        terrain,
        // Where no rule has united anything, every value is its own only way.
        ways: if has_choices { terrain.cheapest() } else { Vec::new() },
        chosen: vec![None; classes.count()],
        families: families(classes),
        relocated: vec![None; classes.count()],
        answers: vec![None; function.values.len()],
        open: Vec::new(),
        result: Extracted::default(),
    };
    extractor.result.kept = vec![false; function.values.len()];
    extractor.result.uses = function.uses.iter().map(|used| Choice::Original(used.value)).collect();
    extractor.result.pinned = function.pinned.iter().map(|&value| extractor.keep(value)).collect();
    // A relocate that is used as it is goes first, so that other views share it. Tests go last, so
    // that they move ahead of a statepoint only if nothing else needs the relocate.
    let turn_of = |used: &Use| match &function.values[used.value] {
        value if value.ty.is_none() => 2,
        value => usize::from(!matches!(value.definition, Definition::Op(Operator::Relocate, _))),
    };
    for turn in 0..3 {
        for (index, used) in
            function.uses.iter().enumerate().filter(|(_, used)| turn_of(used) == turn)
        {
            extractor.result.uses[index] = extractor.choose(extractor.need(*used));
            extractor.fill_open_slots();
        }
    }
    extractor.fill_open_slots();
    extractor.result
}

/// For each class, one number that it shares with all views of its address under other types.
fn families(classes: &Classes) -> Vec<usize> {
    let mut sets = Sets::new(classes.count());
    for cast in classes.nodes.iter().filter(|node| node.term.operator == Operator::Cast) {
        sets.unite(cast.class.into(), cast.term.children()[0].into());
    }
    (0..classes.count()).map(|class| sets.leader(class)).collect()
}

struct Extractor<'a> {
    terrain: Terrain<'a>,
    ways: Vec<Option<Way>>,
    /// The latest choice for each class.
    chosen: Vec<Option<(Choice, Reach)>>,
    families: Vec<usize>,
    /// For each family, the relocate that has been chosen for one of its views.
    relocated: Vec<Option<(Choice, Reach)>>,
    /// What each value that has been kept turned into.
    answers: Vec<Option<Choice>>,
    open: Vec<(Slot, Need)>,
    result: Extracted,
}

impl Extractor<'_> {
    fn class_of(&self, value: ValueId) -> Id {
        self.terrain.classes.of(value).class
    }

    fn need(&self, Use { value, at }: Use) -> Need {
        Need { class: self.class_of(value), at, origin: value, may_keep: true }
    }

    fn fill_open_slots(&mut self) {
        while let Some((slot, need)) = self.open.pop() {
            let choice = self.choose(need);
            match slot {
                Slot::Operand(value, position) => {
                    self.result.operands.push((value, position, choice))
                }
                Slot::StepOperand(step, position) => {
                    self.result.steps[step].operands[position] = choice
                }
                Slot::Input(input) => self.result.inputs.push((input, choice)),
            }
        }
    }

    fn available(&self, class: Id, at: Point) -> Option<(Choice, Reach)> {
        self.chosen[usize::from(class)].filter(|(_, reach)| reach.includes(at))
    }

    /// What `term` would add to what has been chosen.
    fn marginal_cost(&self, term: &Term, at: Point) -> u32 {
        let operands = term.children().iter().filter(|_| term.operator != Operator::Relocate);
        let missing = operands.filter(|&&operand| self.available(operand, at).is_none());
        let cost = |&operand: &Id| self.ways[usize::from(operand)].map_or(0, |way| way.cost);
        missing.map(cost).fold(self.terrain.own_cost(term), u32::saturating_add)
    }

    fn choose(&mut self, mut need: Need) -> Choice {
        loop {
            if let Some((choice, _)) = self.available(need.class, need.at) {
                return choice;
            } else if let Some((view, reach)) = self.other_view(need) {
                let cast = self.push_step(Operator::Cast, smallvec![view], reach, need);
                return Choice::New(cast);
            }
            let value = match self.best_way(need) {
                Some((Term { operator: Operator::Leaf(leaf), .. }, _)) => leaf as ValueId,
                Some((term, reach)) => return self.build(term, reach, need),
                None => need.origin,
            };
            // A refined value is only another name, which is as fresh as what it names.
            match self.terrain.function.values[value].definition {
                Definition::Refined(named, _) => {
                    need = self.need(Use { value: named, at: need.at })
                }
                _ => return self.keep(value),
            }
        }
    }

    /// A relocate of the same address under another type, unless the original casts one already.
    fn other_view(&self, need: Need) -> Option<(Choice, Reach)> {
        let classes = self.terrain.classes;
        let view = self.relocated[self.families[usize::from(need.class)]]?;
        let own = classes.of(need.origin).term;
        let is_shared = need.may_keep
            && own.operator == Operator::Cast
            && self.available(own.children()[0], need.at).is_some();
        (view.1.includes(need.at)
            && !is_shared
            && !classes.data(need.class).is_literal
            && self.terrain.settings.preference == Preference::Best)
            .then_some(view)
    }

    /// A way that reaches the need and beats keeping the original.
    fn best_way(&self, need: Need) -> Option<(Term, Reach)> {
        if self.ways.is_empty() {
            return None;
        }
        let classes = self.terrain.classes;
        let (terms, own) = (classes.terms(need.class), classes.of(need.origin).term);
        if need.may_keep && terms.len() == 1 {
            return None;
        }
        let alone = self.ways[usize::from(need.class)].filter(|way| way.reach.includes(need.at));
        let alone = alone.map(|way| (way.term, way.reach));
        if classes.data(need.class).is_literal
            || self.terrain.settings.preference == Preference::Worst
        {
            return alone.filter(|(term, _)| !(need.may_keep && *term == own));
        }

        let sharing = terms.take(WIDEST_SEARCH).filter_map(|term| {
            let is_op = !term.is_leaf() && term.operator != Operator::Relocate;
            let reaches = term.children().iter().map(|&operand| match classes.data(operand) {
                data if data.ty.is_none()
                    || classes.oldest(operand).operator.sort() == Sort::Type =>
                {
                    self.ways[usize::from(operand)]
                        .filter(|way| way.term.is_leaf())
                        .map(|way| way.reach)
                }
                _ => self.chosen[usize::from(operand)].map(|(_, reach)| reach),
            });
            let reaches: SmallVec<[Reach; 3]> = is_op.then(|| reaches.collect::<Option<_>>())??;
            let reach = self.terrain.reach(&term, &reaches)?;
            reach.includes(need.at).then_some((term, reach))
        });
        let cost = |(term, reach): &(Term, Reach)| self.marginal_cost(term, reach.from);
        let best = alone.into_iter().chain(sharing).min_by_key(cost)?;

        let own_cost = self.marginal_cost(&own, self.terrain.function.values[need.origin].point);
        // Between two ways that each need a relocate, the one that was settled first is earlier.
        let own_wins =
            own == best.0 || own_cost < cost(&best) + u32::from(own_cost < RELOCATE_COST);
        (!(need.may_keep && own_wins)).then_some(best)
    }

    fn push_step(
        &mut self,
        operator: Operator,
        operands: SmallVec<[Choice; 3]>,
        reach: Reach,
        need: Need,
    ) -> usize {
        let data = self.terrain.classes.data(need.class);
        let (point, origin) = (reach.from, need.origin);
        self.result.steps.push(Step {
            operator,
            operands,
            ty: data.ty,
            facts: data.facts,
            point,
            origin,
        });
        let step = self.result.steps.len() - 1;
        self.chosen[usize::from(need.class)] = Some((Choice::New(step), reach));
        step
    }

    /// Makes `term` anew. Its operands reach it, or it would not be a way.
    fn build(&mut self, term: Term, reach: Reach, need: Need) -> Choice {
        let operand = |class, at| Need { class, at, may_keep: false, ..need };
        if matches!(term.operator, Operator::Bytes(..) | Operator::Type(_)) {
            return Choice::Literal(term.operator);
        } else if let &[token, base, derived] = term.children()
            && let Some(before) = self.terrain.before(token)
        {
            let needs = [base, derived].map(|class| operand(class, before));
            return self.relocate(&term, reach, need, needs);
        }
        let operands = term.children().iter().map(|&class| self.choose(operand(class, reach.from)));
        let operands = operands.collect();
        Choice::New(self.push_step(term.operator, operands, reach, need))
    }

    fn relocate(&mut self, term: &Term, reach: Reach, need: Need, operands: [Need; 2]) -> Choice {
        let Operator::Leaf(token) = self.terrain.classes.oldest(term.children()[0]).operator else {
            unreachable!("a token is a leaf");
        };
        let step = self.push_step(
            term.operator,
            [Choice::Original(token as ValueId); 3].into(),
            reach,
            need,
        );
        self.relocated[self.families[usize::from(need.class)]] = Some((Choice::New(step), reach));
        self.open.extend(
            (1..).zip(operands).map(|(position, need)| (Slot::StepOperand(step, position), need)),
        );
        Choice::New(step)
    }

    fn keep(&mut self, value: ValueId) -> Choice {
        if let Some(answer) = self.answers[value] {
            return answer;
        }
        let function = self.terrain.function;
        let (original, term) = (&function.values[value], &self.terrain.classes.of(value).term);
        let need = self.need(Use { value, at: original.point });
        // Its operands have not been chosen yet, so any of them may move.
        let reach =
            Reach { from: original.point, moves: self.terrain.moves(term, !term.is_leaf()) };

        let answer = match &original.definition {
            Definition::Op(Operator::Relocate, operands) => {
                let at = self.terrain.before(term.children()[0]).expect("it has a token");
                let needs = [1, 2].map(|position| self.need(Use { value: operands[position], at }));
                self.relocate(term, reach, need, needs)
            }
            definition => {
                self.ask_for_operands(value, definition, original.point);
                self.result.kept[value] = true;
                self.chosen[usize::from(need.class)] = Some((Choice::Original(value), reach));
                Choice::Original(value)
            }
        };
        *self.answers[value].insert(answer)
    }

    fn ask_for_operands(&mut self, value: ValueId, definition: &Definition, point: Point) {
        let function = self.terrain.function;
        match definition {
            Definition::Argument(inputs) => {
                for input in inputs.clone() {
                    self.open.push((Slot::Input(input), self.need(function.inputs[input])));
                }
            }
            Definition::Op(_, operands) => {
                let at = Point { index: point.index.saturating_sub(1), ..point };
                for (position, &operand) in operands.iter().enumerate() {
                    if function.values[operand].ty.is_some() {
                        self.open.push((
                            Slot::Operand(value, position),
                            self.need(Use { value: operand, at }),
                        ));
                    }
                }
            }
            _ => {}
        }
    }
}
