//! Writes programs with random control flow over objects and derived pointers.

#[path = "classes.rs"]
mod classes;
#[path = "control.rs"]
mod control;
#[path = "features.rs"]
mod features;
#[path = "memory.rs"]
mod memory;
#[path = "runs.rs"]
mod runs;
#[path = "writes.rs"]
mod writes;

use std::fmt::Write;

use fastrand::Rng;
use hashbrown::HashSet;

use crate::shrink::{self, Parts};

/// How many blocks a function enters before it returns.
const FUEL: i64 = 24;
/// How often each function calls itself, at most.
const RECURSIONS: i64 = 3;

/// Each function has one of these strategies, which differ from `gc-mlir` in these fields. Seven
/// bits make short strips, and polls in the nests of short loops.
const STRATEGIES: [(&str, &str); 4] = [
    ("plain", ""),
    ("hasty", "counted_loop_trip_width = 7"),
    ("framed", r#"counted_loop_trip_width = 7, roots = "frames""#),
    ("relocated", r#"counted_loop_trip_width = 7, roots = "relocates""#),
];

const PRELUDE: &str = r#"
gc.layout @Object fields(i64, i64, i64, i64, !gc.ref, !gc.tagged)
llvm.mlir.global private constant @format("%ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func private @gc_mlir_collect()

func.func private @make(%seed: i64) -> !gc.ref {
  %object = gc.alloc @Object : !gc.ref
  gc.store %seed, %object field @Object[0] : i64, !gc.ref
  gc.store %object, %object field @Object[4] : !gc.ref, !gc.ref
  return %object : !gc.ref
}

func.func private @swap_in_a_leaf(%a: !gc.ref, %n: i64, %b: !gc.ref) -> (!gc.ref, i64, !gc.ref, i64) {
  return %b, %n, %a, %n : !gc.ref, i64, !gc.ref, i64
}

func.func private @swap(%a: !gc.ref, %n: i64, %b: !gc.ref) -> (!gc.ref, i64, !gc.ref, i64) {
  gc.poll
  return %b, %n, %a, %n : !gc.ref, i64, !gc.ref, i64
}
"#;

/// A pointer, and how many bytes it is past the first field of its object.
#[derive(Clone)]
struct Pointer {
    address: String,
    offset: String,
}

/// The values that may be used at some point.
#[derive(Clone, Default)]
struct Scope {
    objects: Vec<String>,
    pointers: Vec<Pointer>,
    /// Pointers in two lanes.
    vectors: Vec<Pointer>,
    /// The addresses of stack slots that hold objects.
    slots: Vec<String>,
    hash: String,
}

struct Generator {
    random: Rng,
    text: String,
    names: usize,
    /// The name of the function that is being written.
    function: String,
    most_blocks: usize,
    parts: Parts,
}

impl Generator {
    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn value(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    fn number(&mut self, number: i64) -> String {
        self.value(format!("arith.constant {number} : i64"))
    }

    fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        // One draw whatever the length, so that leaving a part out shifts no later choice.
        from[self.random.u32(..) as usize % from.len()].clone()
    }

    fn condition(&mut self, scope: &Scope) -> String {
        let shift = self.random.i64(0..24);
        let shift = self.number(shift);
        let shifted = self.value(format!("arith.shrui {}, {shift} : i64", scope.hash));
        self.value(format!("arith.trunci {shifted} : i64 to i1"))
    }

    fn first_field(&mut self, object: &str) -> Pointer {
        let address =
            self.value(format!("gc.derive {object} field @Object[0] : !gc.ref -> !gc.ref"));
        Pointer { address, offset: self.number(0) }
    }

    /// Reads a field through a pointer that may be far outside its object, and writes it back.
    fn mix(&mut self, scope: &mut Scope, Pointer { address, offset }: Pointer) {
        let field = 8 * self.random.i64(0..4);
        let (field, factor) = (self.number(field), self.number(1_000_003));
        let back = self.value(format!("arith.subi {field}, {offset} : i64"));
        let read = self.value(format!("gc.load {address} bytes {back} : !gc.ref -> i64"));
        let scaled = self.value(format!("arith.muli {}, {factor} : i64", scope.hash));
        scope.hash = self.value(format!("arith.addi {scaled}, {read} : i64"));
        self.line(format!("gc.store {}, {address} bytes {back} : i64, !gc.ref", scope.hash));
    }

    fn statements(&mut self, scope: &mut Scope, depth: usize) {
        for _ in 0..self.random.usize(0..if depth == 0 { 7 } else { 4 }) {
            self.statement(scope, depth);
        }
    }

    /// Writes a part that can be left out without changing the random choices of the others.
    fn part(&mut self, write: impl FnOnce(&mut Self)) {
        if let Some(outer) = self.parts.enter(&mut self.random) {
            write(self);
            self.random = outer;
        }
    }

    fn statement(&mut self, scope: &mut Scope, depth: usize) {
        self.part(|generator| generator.any_statement(scope, depth));
    }

    fn any_statement(&mut self, scope: &mut Scope, depth: usize) {
        if self.random.usize(0..3) == 0 {
            return self.feature(scope, depth);
        }
        let [a, b] = [(); 2].map(|()| self.pick(&scope.objects));
        let [p, q] = [(); 2].map(|()| self.pick(&scope.pointers));
        let hash = scope.hash.clone();
        match self.random.usize(0..if depth < 2 { 15 } else { 12 }) {
            0 => scope
                .objects
                .push(self.value(format!("func.call @make({hash}) : (i64) -> !gc.ref"))),
            1 => self.line("func.call @gc_mlir_collect() : () -> ()".to_owned()),
            2 => scope.pointers.push(self.first_field(&a)),
            3 | 4 => {
                let step = self.random.i64(-500..500);
                let mut step = self.number(step);
                if self.random.bool() {
                    step = self.value(format!("arith.andi {hash}, {step} : i64"));
                }
                let address = format!("gc.derive {} bytes {step} : !gc.ref -> !gc.ref", p.address);
                let offset = self.value(format!("arith.addi {}, {step} : i64", p.offset));
                scope.pointers.push(Pointer { address: self.value(address), offset });
            }
            5 => {
                let c = self.condition(scope);
                let address = format!("arith.select {c}, {}, {} : !gc.ref", p.address, q.address);
                let offset =
                    self.value(format!("arith.select {c}, {}, {} : i64", p.offset, q.offset));
                scope.pointers.push(Pointer { address: self.value(address), offset });
                scope.objects.push(self.value(format!("arith.select {c}, {a}, {b} : !gc.ref")));
            }
            6 => {
                self.line(format!("gc.store {a}, {b} field @Object[4] : !gc.ref, !gc.ref"));
                let next = format!("gc.load {a} field @Object[4] : !gc.ref -> !gc.ref");
                scope.objects.push(self.value(next));
            }
            7 => {
                let results = [(); 4].map(|()| self.name());
                let callee = self.pick(&["swap", "swap_in_a_leaf"]);
                let ty = "(!gc.ref, i64, !gc.ref) -> (!gc.ref, i64, !gc.ref, i64)";
                self.line(format!(
                    "{} = func.call @{callee}({a}, {hash}, {b}) : {ty}",
                    results.join(", ")
                ));
                let [first, _, second, hash] = results;
                scope.objects.extend([first, second]);
                scope.hash = hash;
            }
            8 => {
                let view = self.value(format!("gc.bitcast {a} : !gc.ref to !gc.ref<@Object>"));
                self.line("gc.poll".to_owned());
                scope
                    .objects
                    .push(self.value(format!("gc.bitcast {view} : !gc.ref<@Object> to !gc.ref")));
            }
            9 => {
                let (c, null) = (self.condition(scope), self.value("gc.null : !gc.ref".to_owned()));
                let maybe = self.value(format!("arith.select {c}, {null}, {a} : !gc.ref"));
                self.statement(scope, 2);
                let absent = self.value(format!("gc.is_null {maybe} : !gc.ref"));
                scope
                    .objects
                    .push(self.value(format!("arith.select {absent}, {b}, {maybe} : !gc.ref")));
            }
            10 | 11 => self.mix(scope, p),
            14 => self.null_tests(scope, depth),
            kind => self.structured(scope, depth, kind == 12),
        }
    }
}

/// A program that prints one line for each of its functions.
pub struct Batch {
    pub text: String,
    /// Its functions and statements. Each is written from a seed of its own, which names it.
    pub parts: Vec<u64>,
}

pub fn batch(seed: u64, functions: usize, omitted: &HashSet<u64>) -> Batch {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        text: [features::PRELUDE, classes::PRELUDE, memory::PRELUDE, runs::PRELUDE, PRELUDE]
            .concat(),
        names: 0,
        function: String::new(),
        most_blocks: 0,
        parts: Parts::without(omitted),
    };
    for (name, fields) in STRATEGIES {
        generator.line(format!("gc.strategy @{name} extends \"gc-mlir\" {{{fields}}}"));
    }
    let mut calls = Vec::new();
    for index in 0..functions {
        // Most faults show in a few blocks, and LLVM's time grows faster than the size.
        generator.most_blocks = if index % 20 == 0 { 11 } else { 3 };
        generator.part(|generator| {
            calls.push((index, generator.random.i64(..)));
            generator.function(&format!("f{index}"));
        });
    }
    generator.line("func.func @main() -> i32 {".to_owned());
    let [format, calls_left] = ["format", "calls_left"]
        .map(|name| generator.value(format!("llvm.mlir.addressof @{name} : !llvm.ptr")));
    let [fuel, recursions] = [FUEL, RECURSIONS].map(|number| generator.number(number));
    for (index, seed) in calls {
        let seed = generator.number(seed);
        generator.line(format!("llvm.store {recursions}, {calls_left} : i64, !llvm.ptr"));
        let given = generator.value(format!("func.call @make({seed}) : (i64) -> !gc.ref"));
        let call =
            format!("func.call @f{index}({seed}, {fuel}, {given}) : (i64, i64, !gc.ref) -> i64");
        let hash = generator.value(call);
        let ty = "vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32";
        generator.line(format!("llvm.call @printf({format}, {hash}) {ty}"));
    }
    let text = generator.text + "  %success = arith.constant 0 : i32\n  return %success : i32\n}\n";
    Batch { text, parts: generator.parts.written }
}

/// What is left of a batch that fails, without the parts that it fails without.
pub fn smallest(seed: u64, functions: usize, fails: impl Fn(&str) -> bool) -> String {
    let write = |omitted: &HashSet<u64>| batch(seed, functions, omitted);
    shrink::smallest(write, |batch| &batch.parts, |batch| fails(&batch.text)).text
}
