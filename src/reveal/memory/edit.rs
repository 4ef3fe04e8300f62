//! Carries out what a [`Survey`] has found.

use gc_mlir_dialects::ir::{Builder, Location, Op, Value};
use hashbrown::{HashMap, HashSet};

use super::{Survey, words::Memory};
use crate::{
    analysis::Touch,
    diagnostic::Diagnostic,
    model::{
        Access, Build, Dialect, Kind, Meaning, Offsets, Operator, Predicate, Sign, attr,
        is_literal, new_pin, set_pin, size_of, target::WORD,
    },
    reveal::Subject,
};

/// Gives a slot a type that has a reference in each word which holds nothing else.
pub fn retype(memory: &Memory) {
    let Some(((slot, size, alignment), roots)) = memory.slot.zip(memory.new_roots()) else {
        return;
    };
    let (builder, context) = (Builder::before(slot), slot.context());
    let runs =
        roots.chunk_by(|a, b| a == b).map(|run| builder.word_array(run.len() as u64, run[0]));
    let ty = match Vec::from_iter(runs)[..] {
        [only] => only,
        ref members => context.llvm_struct_type(members),
    };
    let count = match memory.is_fixed() {
        true => builder.constant(64, 1),
        false => {
            let bytes = builder.arithmetic(
                Operator::Multiply,
                builder.widened(slot.operand(0)),
                size as i64,
            );
            let padded = builder.arithmetic(Operator::Add, bytes, memory.period as i64 - 1);
            builder.arithmetic(Operator::Divide(Sign::Unsigned), padded, memory.period as i64)
        }
    };
    slot.set_operand(0, count);
    slot.set_attribute(attr::ELEM_TYPE, ty.to_attribute());
    slot.set_attribute(attr::ALIGNMENT, context.integer(64, alignment.max(WORD.into()) as i64));
}

pub struct Editor<'a, 'c> {
    subject: &'a Subject<'a, 'c>,
    survey: &'a Survey<'c>,
    /// For each word that holds numbers too, by its memory and its number.
    pins: HashMap<(usize, u64), Value<'c>>,
    /// A place where such a word gets a reference that cannot be pinned.
    unpinned: Option<(usize, Location<'c>)>,
    /// A load of a root as a number that nothing keeps right, and a safepoint that it crosses.
    unfollowed: Option<(Location<'c>, Location<'c>)>,
}

impl<'a, 'c> Editor<'a, 'c> {
    pub(super) fn new(subject: &'a Subject<'a, 'c>, survey: &'a Survey<'c>) -> Self {
        Self { subject, survey, pins: HashMap::new(), unpinned: None, unfollowed: None }
    }

    /// Returns the refusal, if there is one.
    pub fn run(mut self) -> Option<Diagnostic<'c>> {
        let memories = self.survey.memories.iter().enumerate();
        let memories = Vec::from_iter(memories.filter(|(_, memory)| memory.has_references()));
        memories.iter().for_each(|&(index, memory)| self.pin_stores(index, memory));
        self.pin_copies();
        let mut converted = HashSet::new();
        for &(_, memory) in &memories {
            let shared = memory.touches.iter().filter(|it| !it.is_certain);
            shared.for_each(|&touch| self.convert_shared(memory, touch));
            self.pin_read_in_pieces(memory);
        }
        for is_write in [false, true] {
            for &(_, memory) in &memories {
                let touches =
                    memory.touches.iter().filter(|it| it.is_certain && it.op.next().is_some());
                for &touch in touches.filter(|it| it.value().is_some_and(|it| it.1 == is_write)) {
                    converted.insert(touch.op).then(|| self.convert(memory, touch));
                }
            }
        }
        if let Some((load, safepoint)) = self.unfollowed {
            let message = "this reads a reference as a number, which then crosses a safepoint";
            let error = Diagnostic::error(load, message, "load it as a reference");
            return Some(error.with_note(safepoint, "objects may move here"));
        }
        let (memory, write) =
            self.unpinned.filter(|_| !self.subject.order().safepoints.is_empty())?;
        let message = "a word of this stack memory holds both references and numbers";
        let help = "give the references words of their own";
        let error =
            Diagnostic::error(self.survey.memories[memory].address.location(), message, help);
        Some(error.with_note(write, "it gets a reference here"))
    }

    /// The pin of the one word that a touch is sure to name.
    fn pin(&mut self, index: usize, touch: Touch<'c>, at: Offsets) -> Option<Value<'c>> {
        let (function, memory) = (self.subject.function, &self.survey.memories[index]);
        let is_clear = touch.is_certain && at.exact().is_some() && memory.is_fixed();
        let word =
            memory.words_at(at).next().filter(|_| is_clear && function.has_bundled_runtime)?;
        Some(*self.pins.entry((index, word)).or_insert_with(|| new_pin(function)))
    }

    fn pin_stores(&mut self, index: usize, memory: &Memory<'c>) {
        for &(word, _, callee) in
            memory.accesses.iter().filter(|it| it.0.is_write && it.0.is_reference)
        {
            if let Some(place) = callee.filter(|_| memory.at(word.at).is_mixed()) {
                self.unpinned = Some((index, place));
            }
        }
        for &touch in &memory.touches {
            let Some((value, true)) = touch.value().filter(|it| !is_literal(it.0)) else {
                continue;
            };
            for word in touch.words(self.subject.function).into_iter().filter(|it| it.is_reference)
            {
                if memory.words_at(word.at).any(|word| memory.word(word).is_mixed()) {
                    match self.pin(index, touch, word.at).filter(|_| value.ty().is_gc_operand()) {
                        Some(pin) => set_pin(Builder::before(touch.op), pin, value),
                        None => self.unpinned = Some((index, touch.op.location())),
                    }
                }
            }
        }
    }

    /// A copy takes the pin along with the word.
    fn pin_copies(&mut self) {
        let memories = &self.survey.memories;
        for (write, transfer) in &self.survey.transfers {
            for [((source, read), from), ((target, written), to)] in transfer.words(memories) {
                let (before, after) = (memories[source].at(from), memories[target].at(to));
                if !before.reference || !after.is_mixed() {
                    continue;
                }
                let builder = Builder::before(read.op);
                let place = match before.is_mixed() {
                    true => self.pin(source, read, from),
                    false => Some(word_of(builder, read, from.first - read.at.first))
                        .filter(|_| read.is_certain),
                };
                match place.zip(self.pin(target, written, to)) {
                    Some((place, pin)) => {
                        let object =
                            builder.load(place, builder.context().pointer_type(1), Access::Plain);
                        set_pin(Builder::before(*write), pin, object);
                    }
                    None => self.unpinned = Some((target, write.location())),
                }
            }
        }
    }

    /// The number that a touch reads or writes, and the offsets of the roots in it.
    fn roots_in(&self, memory: &Memory<'c>, touch: Touch<'c>) -> Option<(Value<'c>, Vec<i64>)> {
        let function = self.subject.function;
        let (value, _) =
            touch.value().filter(|it| !function.strategy.holds_reference(it.0.ty()))?;
        let is_root = |offset: &i64| {
            let at = touch.at.plus(Offsets::exactly(*offset));
            let mut words = memory.words_at(at).map(|word| memory.word(word).is_only_reference());
            at.first % i64::from(WORD) == 0 && words.next() == Some(true) && words.all(|it| it)
        };
        let words = size_of(function, value.ty())?.bytes / u64::from(WORD);
        let roots =
            Vec::from_iter((0..words as i64).map(|it| it * i64::from(WORD)).filter(is_root));
        (!roots.is_empty()).then_some((value, roots))
    }

    /// Has a root be read and written as a reference, where the program takes it for a number.
    fn convert(&mut self, memory: &Memory<'c>, touch: Touch<'c>) {
        let (function, op) = (self.subject.function, touch.op);
        let Some((value, roots)) = self.roots_in(memory, touch) else { return };
        let (builder, ty) = (Builder::before(op), op.context().pointer_type(1));
        match op.kind() {
            Kind::Load if is_word(value) => {
                let reference = builder.load_like(op, ty);
                op.replace_with([builder.exposed(reference, value.ty())]);
            }
            Kind::Store if is_word(value) => {
                let cast = value.defining_op().filter(|&it| function.strategy.exposes_address(it));
                if let Some(cast) = cast.filter(|cast| cast.operand(0).ty() == ty) {
                    op.set_operand(0, cast.operand(0));
                    (!value.is_used()).then(|| cast.erase());
                }
            }
            // No type says which parts of a wider value are references.
            Kind::Load if function.has_bundled_runtime => {
                for offset in roots {
                    let object = builder.load(word_of(builder, touch, offset), ty, Access::Plain);
                    set_pin(builder, new_pin(function), object);
                }
            }
            Kind::Load => self.refuse_if_crossing(value),
            _ => {}
        }
    }

    /// The same for a load that may be of other memory, which only its address can tell.
    fn convert_shared(&mut self, memory: &Memory<'c>, touch: Touch<'c>) {
        let (function, op) = (self.subject.function, touch.op);
        let Some((value, roots)) = self.roots_in(memory, touch).filter(|_| op.kind() == Kind::Load)
        else {
            return;
        };
        if !self.can_name(memory) || !(is_word(value) || function.has_bundled_runtime) {
            return self.refuse_if_crossing(value);
        }
        let (builder, uses) = (Builder::after(op), Vec::from_iter(value.uses()));
        let (word, ty) = (op.context().integer_type(64), op.context().pointer_type(1));
        let sides =
            [op.operand(0), memory.address].map(|it| builder.llvm(Kind::ToInteger, &[it], word));
        let distance = builder.llvm(Kind::Binary(Operator::Subtract), &sides, word);
        let size = builder.constant(64, memory.period as i64);
        let below = Predicate::Order { sign: Sign::Unsigned, less: true, or_equal: false };
        let is_inside = builder.compare(Dialect::Llvm, below, [distance, size]);
        let either = |inside: Value<'c>, outside| {
            builder.llvm(Kind::Select, &[is_inside, inside, outside], inside.ty())
        };
        let start = builder.offset(memory.address, either(distance, builder.constant(64, 0)), 1);
        for offset in roots {
            let place = builder.fixed_offset(start, offset as u32);
            let object = either(builder.load(place, ty, Access::Plain), builder.null(ty));
            if is_word(value) {
                let number = either(builder.exposed(object, value.ty()), value);
                uses.iter().for_each(|&(user, position)| user.set_operand(position, number));
            } else {
                set_pin(builder, new_pin(function), object);
            }
        }
    }

    /// Pins the object of each root that is read in pieces, as upstream's `sroa` may copy one.
    fn pin_read_in_pieces(&mut self, memory: &Memory<'c>) {
        let function = self.subject.function;

        for touch in memory.touches.iter().filter(|it| it.op.kind() == Kind::Load) {
            let (builder, value) = (Builder::before(touch.op), touch.op.result());
            let is_piece = size_of(function, value.ty()).is_some_and(|it| it.bytes < WORD.into());
            let words = touch.at.exact().filter(|_| is_piece).map(|_| memory.words_at(touch.at));
            for word in
                words.into_iter().flatten().filter(|&it| memory.word(it).is_only_reference())
            {
                if !self.can_name(memory) || !function.has_bundled_runtime {
                    self.refuse_if_crossing(value);
                    continue;
                }
                let place = builder.word_of(memory.address, word as u32);
                let object =
                    builder.load(place, value.ty().context().pointer_type(1), Access::Plain);
                set_pin(builder, new_pin(function), object);
            }
        }
    }

    /// Whether each word of the memory has one address, which every op of the function can use.
    fn can_name(&self, memory: &Memory<'c>) -> bool {
        let home = memory.address.defining_op().map(Op::block).or(memory.address.defining_block());
        memory.is_fixed() && home == Some(self.subject.function.entry())
    }

    fn refuse_if_crossing(&mut self, number: Value<'c>) {
        if let Some(safepoint) = self.subject.order().crossed_by(number) {
            self.unfollowed = Some((number.location(), safepoint.location()));
        }
    }
}

fn is_word(value: Value) -> bool {
    value.ty().integer_width() == Some(64) || value.ty().address_space() == Some(0)
}

/// The address that lies `offset` bytes behind the operand of a touch.
fn word_of<'c>(builder: Builder<'c>, touch: Touch<'c>, offset: i64) -> Value<'c> {
    builder.offset(touch.op.operand(touch.position), builder.constant(64, offset), 1)
}
