//! Makes roots of the stack memory whose type holds references: slots whose address is taken,
//! objects on the stack, and arguments that are passed by value.
//!
//! A callee may write such memory, so it is updated in place. It is zeroed as its life starts, since
//! the collector reads it whether or not the program has written it.

mod life;
mod merge;

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Builder, Op, Type, Value},
};
use life::{Life, Timeline, markers};

use super::{Rewriter, refusals};
use crate::model::{
    Build, Flow, Function, Kind, Meaning, Operator, RootForm, Words, attr, constant_integer,
    slot_type,
};

/// Stack memory with references in it.
#[derive(Clone, Copy)]
pub struct Memory<'c> {
    pub address: Value<'c>,
    pub element: Type<'c>,
}

impl<'c> Memory<'c> {
    /// The memory of an `llvm.alloca`, if it holds references.
    pub fn of_alloca(function: &Function<'c>, alloca: Op<'c>) -> Option<Self> {
        let element = slot_type(alloca).filter(|&ty| function.strategy.holds_reference(ty))?;
        Some(Self { address: alloca.result(), element })
    }

    /// The copies that the caller has made for the function.
    pub fn of_arguments(function: &Function<'c>) -> impl Iterator<Item = Self> {
        let attributes = function.op.list(attr::ARG_ATTRS);
        function.entry().arguments().zip(attributes).filter_map(|(address, attributes)| {
            let element = attributes.get(attr::BYVAL)?.as_type()?;
            function.strategy.holds_reference(element).then_some(Self { address, element })
        })
    }

    /// Whether LLVM's format can say that it is a root: as one Direct location.
    fn is_one_reference(&self, words: &Words) -> bool {
        let count =
            self.address.defining_op().and_then(|alloca| constant_integer(alloca.operand(0)));
        (count, words.count, words.stride) == (Some(1), 1, 1) && !self.address.ty().is_gc_operand()
    }

    fn is_listed_already(&self) -> bool {
        self.address.uses().any(|(user, position)| {
            Statepoint::of(user).is_some_and(|s| s.positions(Segment::Live).contains(&position))
        })
    }
}

impl<'c> Rewriter<'_, 'c> {
    /// Lists each of `memories` at the statepoints that it lives through. Returns the lowest slot
    /// number that is still free.
    pub fn root_stack_memory(&mut self, memories: &[Memory<'c>]) -> u32 {
        let (function, form) = (self.function, self.form());
        let diagnostics = &mut self.findings.diagnostics;
        if memories.is_empty() {
            return 0;
        }
        let flow = Flow::of_blocks(function.body);
        let timeline = Timeline::new(&flow);
        let is_llvm_format = function.strategy.follows_llvm
            && form == RootForm::Relocates
            && !function.has_bundled_runtime;
        let mut lists =
            Vec::from_iter(timeline.statepoints.iter().map(|it| Vec::from_iter(it.slots())));
        let (first_number, mut rooted) =
            (lists.iter().flatten().max().map_or(0, |last| last + 1), Vec::new());
        let is_crowded = memories.len() > merge::FEW && !is_llvm_format;
        let memories = memories.iter().copied().filter(|memory| !memory.is_listed_already());
        let lives =
            memories.map(|memory| (memory, timeline.life_of(memory.address, is_crowded))).collect();
        for (memory, life) in if is_crowded { merge::merge(function, lives) } else { lives } {
            let statepoints = match &life {
                Ok(life) => life.statepoints(&timeline),
                &Err(unclear) => vec![unclear],
            };
            let Some(first) = statepoints.first().map(|&index| timeline.statepoints[index].op())
            else {
                continue;
            };
            let fits = |words: &Words| {
                let in_entry =
                    memory.address.defining_op().is_some_and(|op| op.block() == function.entry());
                let is_fixed = in_entry || matches!(life, Ok(Life::Whole));
                !is_llvm_format || (is_fixed && memory.is_one_reference(words))
            };
            let obstacle = match (Words::of(function, memory.element).filter(fits), life) {
                (Some(words), Ok(life)) => {
                    diagnostics.extend(
                        refusals::direct_location(function, memory.address)
                            .filter(|_| is_llvm_format),
                    );
                    let number = first_number + rooted.len() as u32;
                    statepoints.into_iter().for_each(|index| lists[index].push(number));
                    rooted.push((memory, words, life));
                    continue;
                }
                (_, Err(_)) => Obstacle::Life,
                _ if is_llvm_format => Obstacle::Format,
                _ => Obstacle::Layout,
            };
            diagnostics.push(refusals::stack_memory(function, memory.address, first, obstacle));
        }
        for (statepoint, list) in timeline.statepoints.iter().zip(lists) {
            statepoint.set_slots(list);
        }
        for (number, (memory, words, life)) in rooted.iter().enumerate().rev() {
            declare(function, *memory, (words, life), first_number + number as u32);
        }
        first_number + rooted.len() as u32
    }
}

/// Why stack memory cannot be a root.
#[derive(Clone, Copy)]
pub enum Obstacle {
    /// It may or may not exist at a statepoint.
    Life,
    /// LLVM's stack maps have no words for it.
    Format,
    Layout,
}

/// Gives `memory` its number, and zeroes it wherever its life starts.
fn declare<'c>(
    function: &Function<'c>,
    memory: Memory<'c>,
    (words, life): (&Words, &Life),
    number: u32,
) {
    let entry = Builder::at_start(function.entry(), memory.address.location());
    let alloca = memory.address.defining_op();
    let mut starts =
        Vec::from_iter(markers(memory.address).filter(|op| op.kind() == Kind::LifeStart));
    if let (Some(alloca), Life::Whole) = (alloca, life) {
        let size = constant_integer(alloca.operand(0)).expect("only a fixed size is hoisted");
        let count = entry.constant(64, size);
        alloca.set_operand(0, count);
        alloca.move_before(count.defining_op().and_then(Op::next).expect("a terminator follows"));
        starts.clear();
        zero_at_markers(memory.address, words.bytes().saturating_mul(size as u64));
    }
    let builder = alloca.map_or(entry, Builder::after);
    let count = alloca.map_or_else(|| builder.constant(64, 1), |alloca| alloca.operand(0));
    let count = builder.widened(count);
    builder.root_slot([memory.address, count], memory.element, number);
    let first = alloca.filter(|_| starts.is_empty()).map(|_| builder);
    for builder in starts.into_iter().map(Builder::after).chain(first) {
        let bytes = builder.arithmetic(Operator::Multiply, count, words.bytes() as i64);
        builder.zero(memory.address, bytes);
    }
}

/// Replaces the markers of memory that is to live on. It is null as it starts, and holds on to
/// nothing once it has ended.
fn zero_at_markers(address: Value, bytes: u64) {
    for marker in Vec::from_iter(markers(address)) {
        let builder = Builder::before(marker);
        builder.zero(address, builder.constant(64, bytes as i64));
        marker.erase();
    }
}

/// Removes the lifetime markers of an object on the stack. They take the alloca itself, which the
/// rewrite would replace by its relocate.
pub fn unmark_object(alloca: Op) {
    if alloca.result().ty().is_gc_operand() {
        Vec::from_iter(markers(alloca.result())).into_iter().for_each(Op::erase);
    }
}
