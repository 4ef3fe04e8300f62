//! Lowers the roots that stay in the stack frame.
//!
//! All spill slots of a function are one array. A statepoint describes it, and any other stack
//! memory that it lists, in a tail of its deopt values. LLVM's optimiser keeps those, where it would
//! drop an alloca from the live list.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Builder, NewOp, Op, Value},
};
use gc_mlir_maps::regions;
use hashbrown::HashMap;

use crate::{
    analysis::{DominatorTree, Node},
    diagnostic::{Diagnostic, Outcome},
    ir::{BuildLlvm, Cfg, constant_integer},
    program::{Function, strategy::RootForm, words::Words},
};

/// Marks a function that has `optnone` only to keep the allocas in its live lists.
pub const KEEPS_SLOTS: &str = "gc-mlir-keeps-slots";

/// A value for a statepoint's bundle.
#[derive(Clone, Copy)]
pub enum Operand<'c> {
    Value(Value<'c>),
    Number(i64),
}

enum Slot<'c> {
    /// This word of the array.
    Spill(u32),
    Region(Vec<Operand<'c>>),
    /// One reference, for a runtime that knows only LLVM's format.
    Direct(Value<'c>),
}

/// The slots of one function, by number.
#[derive(Default)]
pub struct Frame<'c> {
    array: Option<Value<'c>>,
    slots: HashMap<u32, Slot<'c>>,
}

/// What a statepoint gets for its slots.
#[derive(Default)]
pub struct Listing<'c> {
    pub deopt: Vec<Operand<'c>>,
    pub live: Vec<Value<'c>>,
}

fn number_of(op: Op) -> u32 {
    op.inherent("slot").and_then(Attribute::as_integer).expect("it is verified") as u32
}

impl<'c> Frame<'c> {
    /// Replaces the spills, reloads and root slots among `ops`, and takes them out of the list.
    pub fn lower(function: &Function<'c>, ops: &mut Vec<Op<'c>>) -> Outcome<'c, Self> {
        let is_own =
            |op: &mut Op| matches!(op.name().as_str(), "gc.spill" | "gc.reload" | "gc.root_slot");
        let own = Vec::from_iter(ops.extract_if(.., is_own));
        let [spills, root_slots] = ["gc.spill", "gc.root_slot"]
            .map(|name| Vec::from_iter(own.iter().copied().filter(|op| op.is(name))));
        let mut frame = Self::default();
        frame.lower_spills(function, &spills);
        root_slots.into_iter().try_for_each(|op| frame.lower_root_slot(function, op))?;
        if frame.slots.values().any(|slot| matches!(slot, Slot::Direct(_))) {
            keep_from_optimiser(function.op);
        }
        Ok(frame)
    }

    fn lower_spills(&mut self, function: &Function<'c>, spills: &[Op<'c>]) {
        let mut numbers = Vec::from_iter(spills.iter().copied().map(number_of));
        numbers.sort_unstable();
        numbers.dedup();
        if numbers.is_empty() {
            return;
        }
        let prologue = Builder::at_start(function.entry(), function.op.location());
        let array_type = format!("!llvm.array<{} x ptr<1>>", numbers.len());
        let array =
            *self.array.insert(prologue.stack_slot(prologue.context().parse_type(&array_type)));
        self.slots
            .extend(numbers.iter().zip(0..).map(|(&number, word)| (number, Slot::Spill(word))));
        escape(ahead_of_all(function, spills).unwrap_or(prologue), array);

        // LLVM would spend quadratic time on trying to vectorise and to reorder a run of plain stores.
        let volatile = [("volatile_", prologue.context().unit())];
        // An address at each access, and not one for all, keeps the back end from holding it in a
        // register.
        for &spill in spills {
            let word = numbers.partition_point(|&number| number < number_of(spill)) as u32;
            let builder = Builder::before(spill);
            builder.store(spill.operand(0), builder.word_of(array, word), &volatile);
            for (reload, _) in Vec::from_iter(spill.result().uses()) {
                let builder = Builder::before(reload);
                let address = builder.word_of(array, word);
                reload.replace_with([builder.value("llvm.load", &[address], reload.result().ty())]);
            }
            spill.erase();
        }
    }

    fn lower_root_slot(&mut self, function: &Function<'c>, op: Op<'c>) -> Outcome<'c> {
        let (builder, address, strategy) = (Builder::before(op), op.operand(0), &function.strategy);
        let element = op.inherent("element").and_then(Attribute::as_type).expect("it is verified");
        let words = Words::of(strategy, element).ok_or_else(|| {
            let message = format!("the references in a {element} cannot be described");
            Diagnostic::error(op.location(), message, "align them, and make the type smaller")
        })?;
        let count = match constant_integer(op.operand(1)) {
            Some(count) => Operand::Number(count.wrapping_mul(words.count as i64)),
            None => Operand::Value(builder.arithmetic(
                "llvm.mul",
                builder.widened(op.operand(1)),
                words.count as i64,
            )),
        };
        let is_direct = strategy.follows_llvm
            && strategy.roots == RootForm::Relocates
            && matches!((count, words.stride), (Operand::Number(1), 1))
            && !address.ty().is_gc_operand();
        let slot = if is_direct {
            Slot::Direct(address)
        } else {
            escape(builder, address);
            let numbers = regions::describe(words.stride, words.references).into_iter();
            Slot::Region(
                [Operand::Value(address), count]
                    .into_iter()
                    .chain(numbers.map(Operand::Number))
                    .collect(),
            )
        };
        self.slots.insert(number_of(op), slot);
        op.erase();
        Ok(())
    }

    /// A slot that nothing is stored in has no place, and is left out.
    pub fn listing(&self, statepoint: Statepoint<'c>) -> Listing<'c> {
        let (mut listing, mut words) = (Listing::default(), Vec::new());
        for slot in statepoint.slots().filter_map(|number| self.slots.get(&number)) {
            match slot {
                Slot::Spill(word) => words.push(*word),
                Slot::Region(operands) => listing.deopt.extend(operands),
                Slot::Direct(address) => listing.live.push(*address),
            }
        }
        if let Some(array) = self.array.filter(|_| !words.is_empty()) {
            listing.deopt.extend([Operand::Value(array), Operand::Number(1)]);
            listing.deopt.extend(regions::describe(0, words).into_iter().map(Operand::Number));
        }
        if !listing.deopt.is_empty() {
            listing.deopt.extend(regions::trailer(listing.deopt.len()).map(Operand::Number));
        }
        listing
    }
}

/// The last place that dominates all `spills`, if they are all in the function's own blocks. A path
/// that needs no frame then sets none up.
fn ahead_of_all<'c>(function: &Function<'c>, spills: &[Op<'c>]) -> Option<Builder<'c>> {
    let cfg = Cfg::new(function.body);
    let nodes: HashMap<_, Node> = cfg.blocks.iter().map(|(node, &block)| (block, node)).collect();
    let preorder = DominatorTree::new(&cfg.graph).preorder();
    let ranks: HashMap<Node, u32> = preorder.iter().map(|entry| entry.0).zip(0..).collect();
    let ranks = spills.iter().map(|spill| ranks.get(nodes.get(&spill.block())?).copied());
    let ranks = ranks.collect::<Option<Vec<u32>>>()?;
    let (first, last) = (*ranks.iter().min()?, *ranks.iter().max()?);
    let block = cfg.blocks[preorder[..=first as usize].iter().rfind(|entry| last < entry.1)?.0];
    block.ops().find(|op| op.is("gc.spill")).or(block.terminator()).map(Builder::before)
}

/// LLVM takes deopt values to be only read. Once their address has escaped, any call may write them.
fn escape<'c>(builder: Builder<'c>, address: Value<'c>) {
    let context = builder.context();
    let element = (context.name("elementtype"), context.integer_type(8).to_attribute());
    builder.create(NewOp {
        operands: &[address],
        // Without a result, MLIR exports the operand's attribute as the result's.
        results: &[context.integer_type(64)],
        attributes: &[
            ("asm_string", context.string("")),
            ("constraints", context.string("=r,*m")),
            ("has_side_effects", context.unit()),
            ("operand_attrs", context.array(&[context.dictionary([element])])),
        ],
        ..NewOp::named("llvm.inline_asm")
    });
}

/// InstCombine drops an alloca from a live list, and nothing but `optnone` stops it.
fn keep_from_optimiser(function: Op) {
    let context = function.context();
    if function.inherent("optimize_none").is_some() {
        return;
    }
    let is_for_size = |entry: &Attribute| matches!(entry.as_str(), Some("minsize" | "optsize"));
    let passed = function.inherent("passthrough").into_iter().flat_map(Attribute::elements);
    let passed = passed.filter(|entry| !is_for_size(entry)).chain([context.string(KEEPS_SLOTS)]);
    function.set_attribute("passthrough", context.array(&Vec::from_iter(passed)));
    function.remove_attribute("always_inline");
    function.set_attribute("no_inline", context.unit());
    function.set_attribute("optimize_none", context.unit());
}
