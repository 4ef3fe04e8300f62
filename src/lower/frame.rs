//! Lowers the roots that stay in the stack frame.
//!
//! All spill slots of a function are one array. A statepoint describes it, and any other stack
//! memory that it lists, in a tail of its deopt values. LLVM's optimiser keeps those, where it would
//! drop an alloca from the live list.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Builder, Op, Value},
};
use gc_mlir_maps::regions;
use hashbrown::HashMap;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    graph::{DominatorTree, Node},
    model::{
        Access, Build, Flow, Function, Kind, Meaning, Operator, RootForm, Words, attr,
        constant_integer, directives, is_pin, made_by, pin_stride, slot_number,
    },
};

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

impl<'c> Frame<'c> {
    /// Replaces the spills, reloads and root slots among `ops`, and takes them out of the list.
    pub fn lower(function: &Function<'c>, ops: &mut Vec<Op<'c>>) -> Outcome<'c, Self> {
        let own =
            Vec::from_iter(ops.extract_if(.., |op| {
                matches!(op.kind(), Kind::Spill | Kind::Reload | Kind::RootSlot)
            }));
        let [spills, root_slots] = [Kind::Spill, Kind::RootSlot]
            .map(|kind| Vec::from_iter(own.iter().copied().filter(|op| op.kind() == kind)));
        let mut frame = Self::default();
        frame.lower_spills(function, &spills);
        root_slots.into_iter().try_for_each(|op| frame.lower_root_slot(function, op))?;
        if frame.slots.values().any(|slot| matches!(slot, Slot::Direct(_))) {
            // InstCombine drops an alloca from a live list, and nothing else stops it.
            directives::keep_from_optimiser(function.op);
        }
        Ok(frame)
    }

    fn lower_spills(&mut self, function: &Function<'c>, spills: &[Op<'c>]) {
        let mut numbers = Vec::from_iter(spills.iter().copied().map(slot_number));
        numbers.sort_unstable();
        numbers.dedup();
        if numbers.is_empty() {
            return;
        }
        let prologue = function.prologue();
        let array = *self.array.insert(prologue.reference_array(numbers.len()));
        self.slots
            .extend(numbers.iter().zip(0..).map(|(&number, word)| (number, Slot::Spill(word))));
        // LLVM takes deopt values to be only read.
        ahead_of_all(function, spills).unwrap_or(prologue).escape(array);

        // LLVM would spend quadratic time on trying to vectorise and to reorder a run of plain stores.
        // An address at each access, and not one for all, keeps the back end from holding it in a
        // register.
        for &spill in spills {
            let word = numbers.partition_point(|&number| number < slot_number(spill)) as u32;
            let builder = Builder::before(spill);
            builder.store(spill.operand(0), builder.word_of(array, word), Access::Volatile);
            for (reload, _) in Vec::from_iter(spill.result().uses()) {
                let builder = Builder::before(reload);
                let address = builder.word_of(array, word);
                reload.replace_with([builder.load(address, reload.result().ty(), Access::Plain)]);
            }
            spill.erase();
        }
    }

    fn lower_root_slot(&mut self, function: &Function<'c>, op: Op<'c>) -> Outcome<'c> {
        let (builder, address, strategy) = (Builder::before(op), op.operand(0), &function.strategy);
        let element =
            op.inherent(attr::ELEMENT).and_then(Attribute::as_type).expect("it is verified");
        let words = Words::of(function, element).ok_or_else(|| {
            let message = format!("the references in a {element} cannot be described");
            Diagnostic::error(op.location(), message, "align them, and make the type smaller")
        })?;
        let count = match constant_integer(op.operand(1)) {
            Some(count) => Operand::Number(count.wrapping_mul(words.count as i64)),
            None => {
                let count = builder.widened(op.operand(1));
                Operand::Value(builder.arithmetic(Operator::Multiply, count, words.count as i64))
            }
        };
        let is_direct = strategy.follows_llvm
            && strategy.roots == RootForm::Relocates
            && matches!((count, words.stride), (Operand::Number(1), 1))
            && !address.ty().is_gc_operand()
            && made_by(address, Kind::StackSlot)
                .is_some_and(|slot| slot.block() == function.entry())
            && !is_pin(address);
        let slot = if is_direct {
            Slot::Direct(address)
        } else {
            builder.escape(address);
            let stride = pin_stride(address).unwrap_or(words.stride);
            let numbers =
                regions::describe(stride, words.references).into_iter().map(Operand::Number);
            Slot::Region([Operand::Value(address), count].into_iter().chain(numbers).collect())
        };
        self.slots.insert(slot_number(op), slot);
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
    let flow = Flow::of_blocks(function.body);
    let preorder = DominatorTree::new(&flow.graph).preorder();
    let ranks: HashMap<Node, u32> = preorder.iter().map(|entry| entry.0).zip(0..).collect();
    let ranks = spills.iter().map(|spill| ranks.get(&flow.node_of(spill.block())?).copied());
    let ranks = ranks.collect::<Option<Vec<u32>>>()?;
    let (first, last) = (*ranks.iter().min()?, *ranks.iter().max()?);
    let block = flow.blocks[preorder[..=first as usize].iter().rfind(|entry| last < entry.1)?.0];
    block.ops().find(|op| op.kind() == Kind::Spill).or(block.terminator()).map(Builder::before)
}
