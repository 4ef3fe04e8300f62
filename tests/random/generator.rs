//! Writes programs with random control flow over objects and derived pointers.

#[path = "features.rs"]
mod features;

use std::fmt::Write;

use fastrand::Rng;
use hashbrown::HashSet;

pub const FUNCTIONS_IN_BATCH: usize = 40;
/// How many blocks a function enters before it returns.
const FUEL: usize = 40;

const PRELUDE: &str = r#"
gc.layout @Object fields(i64, i64, i64, i64, !gc.ref)
llvm.mlir.global private constant @format("%ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
func.func private @gc_mlir_collect()

func.func private @make(%seed: i64) -> !gc.ref {
  %object = gc.alloc @Object : !gc.ref
  gc.store %seed, %object field @Object[0] : i64, !gc.ref
  gc.store %object, %object field @Object[4] : !gc.ref, !gc.ref
  return %object : !gc.ref
}

func.func private @swap(%a: !gc.ref, %n: i64, %b: !gc.ref) -> (!gc.ref, i64, !gc.ref, i64) {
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
    hash: String,
}

struct Generator {
    random: Rng,
    text: String,
    names: usize,
    omitted: HashSet<u64>,
    parts: Vec<u64>,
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
        for _ in 0..self.random.usize(0..7) {
            self.statement(scope, depth);
        }
    }

    /// Writes a part that can be left out without changing the random choices of the others.
    fn part(&mut self, write: impl FnOnce(&mut Self)) {
        let seed = self.random.u64(..);
        if !self.omitted.contains(&seed) {
            self.parts.push(seed);
            let outer = std::mem::replace(&mut self.random, Rng::with_seed(seed));
            write(self);
            self.random = outer;
        }
    }

    fn statement(&mut self, scope: &mut Scope, depth: usize) {
        self.part(|generator| generator.any_statement(scope, depth));
    }

    fn any_statement(&mut self, scope: &mut Scope, depth: usize) {
        if self.random.usize(0..5) == 0 {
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
                let ty = "(!gc.ref, i64, !gc.ref) -> (!gc.ref, i64, !gc.ref, i64)";
                self.line(format!(
                    "{} = func.call @swap({a}, {hash}, {b}) : {ty}",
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

    /// Branches on whether a reference is null, and tests it again on each arm and behind them.
    fn null_tests(&mut self, scope: &mut Scope, depth: usize) {
        let (condition, object) = (self.condition(scope), self.pick(&scope.objects));
        let null = self.value("gc.null : !gc.ref".to_owned());
        let maybe = self.value(format!("arith.select {condition}, {null}, {object} : !gc.ref"));
        let mut test = self.test_for_null(&maybe);
        if self.random.bool() {
            let (other, logic) = (self.condition(scope), self.pick(&["andi", "ori"]));
            test = self.value(format!("arith.{logic} {test}, {other} : i1"));
        }
        let [hash, passed] = [(); 2].map(|()| self.name());
        self.line(format!("{hash}, {passed} = scf.if {test} -> (i64, !gc.ref) {{"));
        for end in ["} else {", "}"] {
            let mut arm = scope.clone();
            self.statements(&mut arm, depth + 1);
            self.mix_null_test(&mut arm, &maybe);
            self.line(format!("scf.yield {}, {maybe} : i64, !gc.ref\n  {end}", arm.hash));
        }
        scope.hash = hash;
        self.statement(scope, 2);
        let retested = self.pick(&[maybe, passed]);
        self.mix_null_test(scope, &retested);
    }

    /// Whether `value` is null, or whether it is not, in one of the spellings.
    fn test_for_null(&mut self, value: &str) -> String {
        let Some(predicate) = self.pick(&[None, Some("eq"), Some("ne")]) else {
            return self.value(format!("gc.is_null {value} : !gc.ref"));
        };
        let pointer = self.value(format!("gc.bitcast {value} : !gc.ref to !llvm.ptr<1>"));
        let null = self.value("llvm.mlir.zero : !llvm.ptr<1>".to_owned());
        if self.random.bool() {
            self.line("gc.poll".to_owned());
        }
        self.value(format!("llvm.icmp \"{predicate}\" {pointer}, {null} : !llvm.ptr<1>"))
    }

    fn mix_null_test(&mut self, scope: &mut Scope, value: &str) {
        let (test, salt) = (self.test_for_null(value), self.random.i64(1..));
        let salt = self.number(salt);
        let salted = self.value(format!("arith.xori {}, {salt} : i64", scope.hash));
        scope.hash = self.value(format!("arith.select {test}, {salted}, {} : i64", scope.hash));
    }

    /// The operands that give a block or a region its [`Self::receive`]d values.
    fn send(&mut self, scope: &Scope) -> [String; 4] {
        let Pointer { address, offset } = self.pick(&scope.pointers);
        [scope.hash.clone(), self.pick(&scope.objects), address, offset]
    }

    fn receive(scope: &mut Scope, [hash, object, address, offset]: [String; 4]) {
        scope.hash = hash;
        scope.objects.push(object);
        scope.pointers.push(Pointer { address, offset });
    }

    fn structured(&mut self, scope: &mut Scope, depth: usize, looping: bool) {
        const TYPES: &str = "i64, !gc.ref, !gc.ref, i64";
        let (names, mut inner) = ([(); 4].map(|()| self.name()), scope.clone());
        let results = names.join(", ");
        if looping {
            let [zero, trips, one] = [0, 3, 1].map(|number| self.number(number));
            let (counter, carried) = (self.name(), [(); 4].map(|()| self.name()));
            let pairs = carried
                .iter()
                .zip(self.send(scope))
                .map(|(name, value)| format!("{name} = {value}"));
            let pairs = pairs.collect::<Vec<_>>().join(", ");
            let range = format!("{counter} = {zero} to {trips} step {one}");
            self.line(format!(
                "{results} = scf.for {range} iter_args({pairs}) -> ({TYPES}) : i64 {{"
            ));
            Self::receive(&mut inner, carried);
        } else {
            let condition = self.condition(scope);
            self.line(format!("{results} = scf.if {condition} -> ({TYPES}) {{"));
            let unchanged = self.send(scope).join(", ");
            self.line(format!("scf.yield {unchanged} : {TYPES}\n  }} else {{"));
        }
        self.statements(&mut inner, depth + 1);
        let yielded = self.send(&inner).join(", ");
        self.line(format!("scf.yield {yielded} : {TYPES}\n  }}"));
        Self::receive(scope, names);
    }

    /// Blocks form a tree. Each may also branch to a child of any of its ancestors, which keeps
    /// that tree within the dominator tree and makes loops of every kind, irreducible ones too.
    fn function(&mut self, name: &str) {
        let count = self.random.usize(2..12);
        let parents: Vec<usize> =
            (0..count).map(|block| self.random.usize(0..block.max(1))).collect();
        let attributes = "attributes {personality = @__gxx_personality_v0}";
        self.line(format!("func.func private @{name}(%seed: i64) -> i64 {attributes} {{"));
        let object = self.value("func.call @make(%seed) : (i64) -> !gc.ref".to_owned());
        let pointers = vec![self.first_field(&object)];
        let entry = Scope {
            objects: vec![object],
            pointers,
            hash: "%seed".to_owned(),
            vectors: Vec::new(),
        };

        let mut scopes: Vec<Scope> = Vec::new();
        for block in 0..count {
            let mut scope = scopes.get(parents[block]).unwrap_or(&entry).clone();
            let fuel = if block == 0 {
                self.number(FUEL as i64)
            } else {
                let [fuel, names @ ..] = [(); 5].map(|()| self.name());
                let [hash, object, address, offset] = &names;
                let arguments =
                    format!("{hash}: i64, {object}: !gc.ref, {address}: !gc.ref, {offset}: i64");
                self.line(format!("^b{block}({fuel}: i64, {arguments}):"));
                Self::receive(&mut scope, names);
                fuel
            };
            self.statements(&mut scope, 0);
            let is_ancestor = |other| {
                std::iter::successors(Some(block), |&b| (b > 0).then(|| parents[b]))
                    .any(|b| b == other)
            };
            let targets: Vec<usize> = (1..count).filter(|&b| is_ancestor(parents[b])).collect();
            self.leave(&scope, &fuel, &targets, block);
            scopes.push(scope);
        }
        self.line("}".to_owned());
    }

    fn leave(&mut self, scope: &Scope, fuel: &str, targets: &[usize], block: usize) {
        let one = self.number(1);
        let left = self.value(format!("arith.subi {fuel}, {one} : i64"));
        let spent = self.value(format!("arith.cmpi slt, {left}, {one} : i64"));
        self.line(format!("cf.cond_br {spent}, ^exit{block}, ^on{block}\n^exit{block}:"));
        let mut last = scope.clone();
        for _ in 0..2 {
            let pointer = self.pick(&scope.pointers);
            self.mix(&mut last, pointer);
        }
        self.line(format!("return {} : i64\n^on{block}:", last.hash));

        let cases = self.pick(&[0, 1, 1, 1, 3, 11]);
        let edges = (0..=cases).map(|case| {
            let (target, operands) = (self.pick(targets), self.send(scope).join(", "));
            let label = if case == 0 { "default".to_owned() } else { (case - 1).to_string() };
            format!("{label}: ^b{target}({left}, {operands} : i64, i64, !gc.ref, !gc.ref, i64)")
        });
        let edges = edges.collect::<Vec<_>>().join(",\n    ");
        let modulus = self.number(cases + 1);
        let choice = self.value(format!("arith.remui {}, {modulus} : i64", scope.hash));
        self.line(format!("cf.switch {choice} : i64, [{edges}]"));
    }
}

/// A program that prints one line for each of its functions.
pub struct Batch {
    pub text: String,
    /// Its functions and statements. Each is written from a seed of its own, which names it.
    pub parts: Vec<u64>,
}

pub fn batch(seed: u64, omitted: &HashSet<u64>) -> Batch {
    let (random, text) = (Rng::with_seed(seed), [features::PRELUDE, PRELUDE].concat());
    let mut generator =
        Generator { random, text, names: 0, omitted: omitted.clone(), parts: Vec::new() };
    let mut calls = Vec::new();
    for index in 0..FUNCTIONS_IN_BATCH {
        generator.part(|generator| {
            calls.push((index, generator.random.i64(..)));
            generator.function(&format!("f{index}"));
        });
    }
    generator.line("func.func @main() -> i32 {".to_owned());
    let format = generator.value("llvm.mlir.addressof @format : !llvm.ptr".to_owned());
    for (index, seed) in calls {
        let seed = generator.number(seed);
        let hash = generator.value(format!("func.call @f{index}({seed}) : (i64) -> i64"));
        let ty = "vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32";
        generator.line(format!("llvm.call @printf({format}, {hash}) {ty}"));
    }
    let text = generator.text + "  %success = arith.constant 0 : i32\n  return %success : i32\n}\n";
    Batch { text, parts: generator.parts }
}
