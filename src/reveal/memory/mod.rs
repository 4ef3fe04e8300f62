//! Finds the words of stack memory that hold references, whatever its type says.
//!
//! A word is known by how the function and its callees read and write it, and by what it is copied
//! from and to. One that holds only references becomes a root, by a new type for its slot. One that
//! holds numbers too, as in a union, cannot be updated, so its object is pinned.

mod edit;
mod words;

use gc_mlir_dialects::ir::{Op, Value};
use hashbrown::HashMap;
use words::Memory;

use super::Subject;
use crate::{
    analysis::{Touch, is_copy, touches},
    model::{
        Kind, Meaning, Offsets, arguments_of, attr, constant_integer, named_symbol, size_of,
        target::WORD,
    },
};

/// One side of a copy: the memory, by its index, and the access.
type Side<'c> = (usize, Touch<'c>);

/// A copy of bytes, or a load and a store that amount to one. A side is empty if it is not known.
#[derive(Default)]
struct Transfer<'c> {
    sources: Vec<Side<'c>>,
    targets: Vec<Side<'c>>,
    bytes: Option<u64>,
}

/// The memories of one function.
#[derive(Default)]
struct Survey<'c> {
    memories: Vec<Memory<'c>>,
    /// Each copy, behind the op that writes.
    transfers: Vec<(Op<'c>, Transfer<'c>)>,
}

impl<'c> Subject<'_, 'c> {
    pub(super) fn retype_slots(&self) {
        self.survey().memories.iter().for_each(|memory| edit::retype(memory));
    }

    pub(super) fn root_stack_words(&mut self) {
        let survey = self.survey();
        survey.memories.iter().for_each(|memory| edit::retype(memory));
        self.refusals.extend(edit::Editor::new(self, &survey).run());
    }

    fn survey(&self) -> Survey<'c> {
        let (function, mut survey) = (self.function, Survey::default());
        let slots = self.ops.slots.iter().filter_map(|&slot| Memory::of_slot(function, slot));
        survey.memories.extend(slots.chain(self.typed_memories()));
        let mut indices = HashMap::new();
        for (index, memory) in survey.memories.iter_mut().enumerate() {
            memory.touches = touches(function, function.op, memory.address);
            for touch in memory.touches.clone() {
                memory.note(self, touch);
                for (write, bytes, is_source) in self.transfers_of(touch) {
                    let at = *indices.entry(write).or_insert_with(|| {
                        survey.transfers.push((write, Transfer { bytes, ..Transfer::default() }));
                        survey.transfers.len() - 1
                    });
                    let Transfer { sources, targets, .. } = &mut survey.transfers[at].1;
                    (if is_source { sources } else { targets }).push((index, touch));
                }
            }
            memory.settle();
        }
        while survey.spread() {}
        survey
    }

    /// The arguments that are passed by value, and the variables, whose types have references.
    fn typed_memories(&self) -> Vec<Memory<'c>> {
        let function = self.function;
        let arguments = function.entry().arguments().zip(function.op.list(attr::ARG_ATTRS));
        let copies =
            arguments.filter_map(|(it, attributes)| Some((it, attributes.get(attr::BYVAL)?)));
        let variable = |op: Op<'c>| {
            let ty = self.program.symbol(named_symbol(op)?)?.inherent(attr::GLOBAL_TYPE)?;
            Some((op.result(), ty))
        };
        let variables = function.op.descendants().take_while(|_| self.module.has_root_variables);
        let typed = copies.chain(variables.filter_map(variable));
        typed.filter_map(|(address, ty)| Memory::typed(function, address, ty.as_type()?)).collect()
    }

    /// Each copy that `touch` is a side of: the op that writes, the size, and whether it is read.
    fn transfers_of(&self, touch: Touch<'c>) -> Vec<(Op<'c>, Option<u64>, bool)> {
        let size = |value: Value<'c>| size_of(self.function, value.ty()).map(|it| it.bytes);
        match touch.value() {
            Some((value, _))
                if self.function.strategy.holds_reference(value.ty()) || !is_copy(value) =>
            {
                Vec::new()
            }
            Some((value, true)) => vec![(touch.op, size(value), false)],
            Some((value, false)) => {
                value.uses().map(|(store, _)| (store, size(value), true)).collect()
            }
            None if touch.op.action().kind != Kind::Copy => Vec::new(),
            None => {
                let length = arguments_of(touch.op).get(2).and_then(|&it| constant_integer(it));
                let side = touch.argument().filter(|&argument| argument < 2);
                Vec::from_iter(side.map(|side| (touch.op, length.map(|it| it as u64), side == 1)))
            }
        }
    }
}

impl<'c> Transfer<'c> {
    /// Each word that may be copied between two known memories: its two sides, and where it is.
    fn words(&self, memories: &[Memory<'c>]) -> Vec<[(Side<'c>, Offsets); 2]> {
        let mut all = Vec::new();
        for (&source, &target) in
            self.sources.iter().flat_map(|a| self.targets.iter().map(move |b| (a, b)))
        {
            let [from, to] = [source, target].map(|side| &memories[side.0]);
            let bytes = self.bytes.unwrap_or(u64::MAX).min(from.period.max(to.period));
            let count = if from.has_references() || to.has_references() {
                bytes / u64::from(WORD)
            } else {
                0
            };
            let offsets = (0..count as i64).map(|word| Offsets::exactly(word * i64::from(WORD)));
            all.extend(offsets.map(|it| [source, target].map(|side| (side, side.1.at.plus(it)))));
        }
        all
    }
}

impl Survey<'_> {
    /// Takes what is known along each copy, and says whether that was news.
    fn spread(&mut self) -> bool {
        let (memories, mut is_news) = (&mut self.memories, false);
        // Both orders, so that a chain of copies takes one round whichever way it runs.
        for (_, transfer) in self.transfers.iter().chain(self.transfers.iter().rev()) {
            for [((source, _), from), ((target, _), to)] in transfer.words(memories) {
                let [read, written] = [memories[source].at(from), memories[target].at(to)];
                is_news |= memories[target].add(to, read);
                if written.is_only_reference() && !read.number {
                    is_news |= memories[source].add(from, written);
                }
            }
        }
        is_news
    }
}
