//! What each word of one piece of memory is known to hold.

use std::collections::BTreeMap;

use gc_mlir_dialects::ir::{Location, Op, Type, Value};

use crate::{
    analysis::{Touch, WordAccess},
    model::{
        Function, LONGEST_ELEMENT, Meaning, Offsets, Words, common_divisor, constant_integer,
        is_pin, size_of, slot_type, target,
    },
    reveal::Subject,
};

const WORD: u64 = target::WORD as u64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Holds {
    pub reference: bool,
    pub number: bool,
}

impl Holds {
    const REFERENCE: Self = Self { reference: true, number: false };

    pub fn is_only_reference(self) -> bool {
        self == Self::REFERENCE
    }

    pub fn is_mixed(self) -> bool {
        self.reference && self.number
    }

    fn or(self, other: Self) -> Self {
        Self { reference: self.reference || other.reference, number: self.number || other.number }
    }
}

pub struct Memory<'c> {
    pub address: Value<'c>,
    /// The alloca, if it is one, with the size and the alignment of its type.
    pub slot: Option<(Op<'c>, u64, u64)>,
    /// The references that its type has. Those hold nothing else, by the front end's word.
    declared: Option<Words>,
    /// Its size. Memory that has none, or a very large one, repeats itself after this many bytes.
    pub period: u64,
    repeats: bool,
    is_bytes: bool,
    /// The other words, by their numbers.
    found: BTreeMap<u64, Holds>,
    pub touches: Vec<Touch<'c>>,
    /// Each access, whether it is sure to be one of this memory, and its place if a callee makes it.
    pub accesses: Vec<(WordAccess, bool, Option<Location<'c>>)>,
}

impl<'c> Memory<'c> {
    fn new(
        function: &Function<'c>,
        address: Value<'c>,
        ty: Type<'c>,
        size: Option<u64>,
    ) -> Option<Self> {
        let holds = function.strategy.holds_reference(ty);
        let declared = if holds { Some(Words::of(function, ty)?) } else { None };
        let size = size.filter(|&size| size <= LONGEST_ELEMENT * WORD);
        let element = declared.as_ref().map_or(0, |words| u64::from(words.stride) * WORD);
        let lane = ty.array_length().map_or(ty, |_| ty.members()[0]);
        let (slot, found, touches, accesses) = Default::default();
        Some(Self {
            period: size.map_or(element, |size| size.next_multiple_of(WORD)),
            repeats: size.is_none(),
            is_bytes: lane.integer_width() == Some(8),
            address,
            slot,
            declared,
            found,
            touches,
            accesses,
        })
    }

    pub fn of_slot(function: &Function<'c>, slot: Op<'c>) -> Option<Self> {
        let ty = slot_type(slot).filter(|_| !is_pin(slot.result()))?;
        let extent = size_of(function, ty)?;
        let size = constant_integer(slot.operand(0))
            .and_then(|count| extent.bytes.checked_mul(count as u64));
        size.is_none_or(|size| size >= WORD).then_some(())?;
        let alignment =
            extent.alignment.max(slot.number(crate::model::attr::ALIGNMENT).unwrap_or(0) as u64);
        let slot = Some((slot, extent.bytes, alignment));
        Some(Self { slot, ..Self::new(function, slot?.0.result(), ty, size)? })
    }

    /// Memory whose type has references, and cannot be changed.
    pub fn typed(function: &Function<'c>, address: Value<'c>, ty: Type<'c>) -> Option<Self> {
        function.strategy.holds_reference(ty).then_some(())?;
        Self::new(function, address, ty, Some(size_of(function, ty)?.bytes))
    }

    pub fn note(&mut self, subject: &Subject<'_, 'c>, touch: Touch<'c>) {
        let own = touch.words(subject.function).into_iter();
        self.accesses.extend(own.map(|word| (word, touch.is_certain, None)));
        if let Some(argument) = touch.op.kind().calls().then(|| touch.argument()).flatten() {
            for (word, place) in subject.module.parameters.words(touch.op, argument) {
                let word = WordAccess { at: touch.at.plus(word.at), ..word };
                self.accesses.push((word, touch.is_certain, Some(place)));
            }
        }
    }

    /// Draws the conclusions from the accesses that have been noted.
    pub fn settle(&mut self) {
        if self.period == 0 {
            let references = self.accesses.iter().filter(|access| access.0.is_reference);
            let stride = references.fold(0, |all, access| common_divisor(all, access.0.at.stride));
            let mut sizes = [stride, self.slot.map_or(0, |slot| slot.1), WORD].into_iter();
            let fits = |&size: &u64| {
                size.is_multiple_of(WORD) && (1..=LONGEST_ELEMENT).contains(&(size / WORD))
            };
            self.period = sizes.find(fits).unwrap_or(WORD);
        }
        // What may be another memory's access does not overrule a type, or a sure use as a number.
        for is_sure in [true, false] {
            for index in 0..self.accesses.len() {
                let (WordAccess { at, is_reference, .. }, is_certain, _) = self.accesses[index];
                let is_overruled =
                    || self.declared.is_some() || (!self.is_bytes && self.at(at).number);
                let is_own = is_certain && (at.exact().is_some() || self.declared.is_none());
                if is_own == is_sure && (is_sure || !is_reference || !is_overruled()) {
                    self.add(at, Holds { reference: is_reference, number: !is_reference });
                }
            }
        }
    }

    pub fn has_references(&self) -> bool {
        self.declared.is_some() || self.found.values().any(|holds| holds.reference)
    }

    /// The numbers of the words that some offsets lie in.
    pub fn words_at(&self, at: Offsets) -> impl Iterator<Item = u64> + use<> {
        let (period, mut first, mut stride) = (self.period as i64, at.first, at.stride);
        let mut last = at.last.min(period - 1);
        if self.repeats {
            stride = common_divisor(stride, self.period);
            (first, last) = (first.rem_euclid(stride as i64), period - 1);
        }
        let step = if stride.is_multiple_of(WORD) { stride.max(WORD) } else { WORD };
        let first = if first < 0 && stride > 0 { first.rem_euclid(step as i64) } else { first };
        (first..=last).step_by(step as usize).filter_map(|it| Some(u64::try_from(it).ok()? / WORD))
    }

    fn is_declared(&self, word: u64) -> bool {
        self.declared.as_ref().is_some_and(|words| words.is_reference_at((word * WORD) as i64))
    }

    pub fn word(&self, word: u64) -> Holds {
        match self.is_declared(word) {
            true => Holds::REFERENCE,
            false => self.found.get(&word).copied().unwrap_or_default(),
        }
    }

    /// What any of the words at some offsets may hold.
    pub fn at(&self, at: Offsets) -> Holds {
        self.words_at(at).fold(Holds::default(), |all, word| all.or(self.word(word)))
    }

    /// Says whether this is news. A reference that is not aligned cannot be a root, and is left to
    /// the verifier.
    pub fn add(&mut self, at: Offsets, mut holds: Holds) -> bool {
        holds.reference &= at.first % WORD as i64 == 0 && self.slot.is_some();
        let mut is_news = false;
        for word in self.words_at(at).filter(|_| holds != Holds::default()) {
            if !self.is_declared(word) {
                let known = self.found.entry(word).or_default();
                is_news |= std::mem::replace(known, known.or(holds)) != *known;
            }
        }
        is_news
    }

    /// Whether each word of a period is to be a root, unless the type says so already.
    pub fn new_roots(&self) -> Option<Vec<bool>> {
        let roots = || (0..self.period / WORD).map(|word| self.word(word).is_only_reference());
        self.found.values().any(|holds| holds.is_only_reference()).then(|| roots().collect())
    }

    /// Whether one word stands for just one place.
    pub fn is_fixed(&self) -> bool {
        !self.repeats
    }
}
