//! Runs the rules that name ops.

use std::sync::Mutex;

use gc_mlir_dialects::{
    ir::{Attribute, Builder, Location, Name, NewOp, Op, Region, Type},
    pass::Reported,
};
use gc_mlir_patterns::{
    ops::{Rulebook, Spelled, Symbol},
    rule::{Book, Statement},
};
use hashbrown::HashMap;

use super::{code::Surroundings, user_rules::located};
use crate::{
    diagnostic::{Outcome, report},
    model::{Build, Kind, Meaning, Program, Strategy, body_of},
};

/// How often what a rule has made is improved in its turn. Each time makes it cheaper.
const MOST_STEPS: usize = 64;

/// An op that may be a term.
pub struct Known<'c> {
    pub name: Symbol,
    /// What it says if it is given no attribute.
    pub defaults: Vec<(Name<'c>, Attribute<'c>)>,
}

/// The rules of a book, for one program and any number of threads.
pub struct Improver<'a, 'c> {
    pub(super) program: &'a Program<'c>,
    book: &'a Book,
    rules: Rulebook<'a>,
    pub(super) ops: HashMap<Name<'c>, Known<'c>>,
    pub(super) types: HashMap<&'a str, Type<'c>>,
    pub(super) attributes: HashMap<&'a str, Attribute<'c>>,
    /// Each rule that has made an op which is not valid, with the place.
    faults: Mutex<Vec<(usize, Location<'c>)>>,
}

impl<'a, 'c> Improver<'a, 'c> {
    /// Fails if a rule spells what MLIR does not know.
    pub fn new(program: &'a Program<'c>, book: &'a Book) -> Outcome<'c, Self> {
        let (context, rules) = (program.module.context(), Rulebook::new(book));
        let (mut types, mut attributes) =
            (HashMap::<_, _>::from([("i1", context.integer_type(1))]), HashMap::new());
        for rule in &book.ops {
            let unknown = |text: &str, what: &str, help| {
                located(context, rule.refusal(&format!("has `{text}`, which is no {what}"), help))
            };
            let misspelled = "write it as MLIR prints it, in quotes";
            for spelled in rule.spelled() {
                match spelled {
                    Spelled::Op(name) if context.load_op(name.as_str()) => {}
                    Spelled::Op(name) => {
                        let help = "correct the name, or load the plug-in that has its dialect";
                        return Err(unknown(name.as_str(), "op of a known dialect", help));
                    }
                    Spelled::Type(text) => {
                        types.insert(
                            text,
                            context
                                .read_type(text)
                                .ok_or_else(|| unknown(text, "type", misspelled))?,
                        );
                    }
                    Spelled::Attribute(text) => {
                        let attribute = context.read_attribute(text);
                        attributes.insert(
                            text,
                            attribute.ok_or_else(|| unknown(text, "attribute", misspelled))?,
                        );
                    }
                }
            }
        }
        let scratch = body_of(program.module.parse_beside("")).and_then(Region::entry);
        let builder =
            Builder::at_end(scratch.expect("a module has a block"), program.module.location());
        let known = |name: Symbol| {
            let bare = builder.create(NewOp::named(name.as_str()));
            (bare.name(), Known { name, defaults: bare.properties().collect() })
        };
        let ops = rules.names().map(known).collect();
        Ok(Self { program, book, rules, ops, types, attributes, faults: Mutex::default() })
    }

    /// Replaces `op` if the rules know something cheaper, and says whether they did. Its function must
    /// have no statepoint with its roots worked out. What it has used stays.
    pub fn improve(&self, op: Op<'c>) -> bool {
        self.improve_fully(op, None, &mut |_, _| {})
    }

    /// Improves each op of a function. Returns the index of each statement that fired, with the place.
    pub fn improve_all(
        &self,
        function: Op<'c>,
        strategy: Option<&Strategy<'c>>,
    ) -> Vec<(usize, Location<'c>)> {
        let relocates = |op: Op| {
            matches!(op.action().kind, Kind::Relocate | Kind::LoweredStatepoint | Kind::Spill)
        };
        let relocated = strategy.filter(|_| function.descendants().any(relocates));
        let (mut firings, mut orphans) = (Vec::new(), Vec::new());
        for op in
            Vec::from_iter(function.descendants().filter(|op| self.ops.contains_key(&op.name())))
        {
            self.improve_fully(op, relocated, &mut |op, fired| {
                firings.extend(
                    fired.iter().map(|rule| (self.book.references.len() + rule, op.location())),
                );
                orphans.extend(op.operands().filter_map(|operand| operand.defining_op()));
            });
        }
        while let Some(op) = orphans.pop() {
            let is_idle = || op.is_pure() && !op.has_regions() || self.program.reads_constant(op);
            if op.is_inside(function) && !op.results().any(|it| it.is_used()) && is_idle() {
                orphans.extend(op.operands().filter_map(|operand| operand.defining_op()));
                op.erase();
            }
        }
        firings
    }

    fn improve_fully(
        &self,
        op: Op<'c>,
        relocated: Option<&Strategy<'c>>,
        watch: &mut dyn FnMut(Op<'c>, &[usize]),
    ) -> bool {
        let (mut open, mut steps) = (smallvec::SmallVec::<[Op; 4]>::from_iter([op]), 0);
        while let Some(root) = open.pop().filter(|_| steps < MOST_STEPS) {
            if root.results().len() != 1 || !self.ops.contains_key(&root.name()) {
                continue;
            }
            let mut code =
                Surroundings { improver: self, root, relocated, built: Vec::new(), is_valid: true };
            let improved = self.rules.improve(&mut code, root.result());
            let Surroundings { mut built, is_valid, .. } = code;
            if let Some((value, fired)) = improved {
                if !is_valid {
                    let fault = fired.last().map(|&rule| (rule, root.location()));
                    self.faults.lock().expect("no thread panics with it").extend(fault);
                    return false;
                }
                watch(root, &fired);
                root.replace_with([Builder::before(root).cast(value, root.result().ty())]);
                steps += 1;
            }
            built.reverse();
            built.retain(|op| {
                op.result().is_used() || {
                    op.erase();
                    false
                }
            });
            open.extend(built);
        }
        steps > 0
    }

    /// Reports the rules that have made an op which is not valid.
    pub fn finish(self) -> Result<(), Reported> {
        let mut faults = self.faults.into_inner().expect("no thread panics with it");
        faults.sort_by_key(|fault| fault.0);
        faults.dedup_by_key(|fault| fault.0);
        report(faults.into_iter().map(|(rule, place)| {
            let help = "give each op on its right side its attributes, and its type after a colon";
            let rule: &Statement = &self.book.ops[rule];
            let error = rule.refusal("has made an op that is not valid", help);
            located(place.context(), error).with_note(place, "it was to replace this one")
        }))
    }
}
