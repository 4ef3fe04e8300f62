//! Writes programs in LLVM IR as the front end of a language might, with no regard for what the
//! passes expect.
//!
//! A program is the function `@pSEED` and its helpers, and returns a hash of all that it has read.
//! Most statements put references somewhere, let the collector run, and use them again.

mod addresses;
mod calls;
mod control;
mod files;
mod functions;
mod layouts;
mod objects;
mod parameters;
mod stack;
mod types;
mod values;
mod writes;

use std::{collections::BTreeSet, fmt::Write};

use fastrand::Rng;
use files::Symbol;
pub use files::{FILES, file};
use functions::Body;
use hashbrown::HashSet;

use crate::shrink::Parts;

const REFERENCE: &str = "ptr addrspace(1)";
/// Marks a line that only the program on the heap that never moves has.
pub const STILL_ONLY: &str = "; still: ";
/// Statements of this depth have no others inside them.
const DEEPEST: usize = 2;

/// A kind of statement, by its name.
type Kind = (&'static str, fn(&mut Writer, &mut Scope));

/// A program has one or two of these among its plain statements, so a failure names its suspects.
const KINDS: &[Kind] = &[
    ("type-sizes", Writer::type_size),
    ("records", Writer::record),
    ("slot-copies", Writer::slot_copies),
    ("cursors", Writer::cursor),
    ("unwritten-slots", Writer::unwritten_slot),
    ("optionals", Writer::optional),
    ("globals", Writer::global_root),
    ("raw-loops", Writer::raw_loop),
    ("recomputed-addresses", Writer::recomputed_address),
    ("heap-stores", Writer::heap_store),
    ("heap-copies", Writer::heap_copy),
    ("heap-addresses", Writer::store_through_computed_address),
    ("conventions", Writer::call_with_convention),
    ("signatures", Writer::call_with_odd_types),
    ("tail-calls", Writer::tail_calls),
    ("out-parameters", Writer::out_parameter),
    ("by-value", Writer::by_value),
    ("variadics", Writer::variadic_call),
];

/// What a load from a stack slot gives before the first store.
#[derive(Clone, Copy, PartialEq)]
pub enum Unwritten {
    /// What gc-mlir promises for a reference.
    Null,
    /// What an optimiser that runs ahead of it may assume.
    Undefined,
}

/// The values that may be used at some point.
#[derive(Clone)]
struct Scope {
    objects: Vec<String>,
    /// Derived pointers, each to a number.
    fields: Vec<String>,
    hash: String,
    depth: usize,
}

#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    /// The kinds of statement that it has.
    pub kinds: BTreeSet<&'static str>,
    /// The forms that those take.
    pub variants: BTreeSet<&'static str>,
    pub parts: Vec<u64>,
    symbols: Vec<Symbol>,
}

struct Writer {
    random: Rng,
    parts: Parts,
    kinds: Vec<Kind>,
    unwritten: Unwritten,
    names: usize,
    /// The function that is being written.
    body: Body,
    program: Program,
}

impl Writer {
    fn line(&mut self, line: String) {
        writeln!(self.body.text, "  {line}").unwrap();
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn value(&mut self, instruction: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {instruction}"));
        name
    }

    fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        // One draw whatever the length, so that leaving a part out shifts no later choice.
        from[self.random.u32(..) as usize % from.len()].clone()
    }

    /// Picks a form, and notes it for the report of a failure. The usual form has no name.
    fn variant(&mut self, from: &[&'static str]) -> &'static str {
        let variant = self.pick(from);
        self.program.variants.extend(Some(variant).filter(|name| !name.is_empty()));
        variant
    }

    fn part(&mut self, write: impl FnOnce(&mut Self)) {
        if let Some(outer) = self.parts.enter(&mut self.random) {
            write(self);
            self.random = outer;
        }
    }

    fn statement(&mut self, scope: &mut Scope) {
        self.part(|writer| match writer.random.usize(0..8) {
            _ if scope.depth >= DEEPEST => writer.plain_statement(scope),
            0 => writer.special_statement(scope),
            1 => writer.choice(scope),
            2 => writer.short_loop(scope),
            _ => writer.plain_statement(scope),
        });
    }

    fn special_statement(&mut self, scope: &mut Scope) {
        let (name, write) = self.pick(&self.kinds.clone());
        self.program.kinds.insert(name);
        write(self, scope);
    }

    /// Writes a statement one level down. Only its hash outlives it.
    fn nested(&mut self, scope: &mut Scope) {
        let mut inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        self.statement(&mut inner);
        scope.hash = inner.hash;
    }

    /// What happens while a reference waits somewhere: anything, and a safepoint.
    fn meanwhile(&mut self, scope: &mut Scope) {
        if self.random.bool() {
            self.nested(scope);
        }
        self.safepoint(scope);
    }
}

pub fn program(seed: u64, unwritten: Unwritten, omitted: &HashSet<u64>) -> Program {
    let mut random = Rng::with_seed(seed);
    let count = if random.usize(0..4) == 0 { 2 } else { 1 };
    let mut writer = Writer {
        kinds: (0..count).map(|_| KINDS[random.usize(0..KINDS.len())]).collect(),
        random,
        parts: Parts::without(omitted),
        unwritten,
        names: 0,
        body: Body::default(),
        program: Program {
            seed,
            kinds: BTreeSet::new(),
            variants: BTreeSet::new(),
            parts: Vec::new(),
            symbols: Vec::new(),
        },
    };
    writer.entry_function();
    Program { parts: writer.parts.written, ..writer.program }
}
