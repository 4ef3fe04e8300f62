//! Writes programs whose objects mostly die young, but now and then merge, alias or escape.
//!
//! Each function has a few variables, which every merge and loop passes on. What a program prints
//! depends on every field that it reads, and on the identity of every object that it compares.

use std::fmt::Write;

use fastrand::Rng;

/// A function calls only those of the tier below its own.
const TIERS: [usize; 3] = [6, 6, 12];
const SIGNATURE: &str = "(!gc.ref, !gc.ref, i64) -> !gc.ref";
const PAD: &str = "!llvm.struct<(ptr, i32)>";

const PRELUDE: &str = r#"
!code = (!gc.ref, !gc.ref, i64) -> !gc.ref
gc.layout @Root
gc.layout @Base extends @Root fields(const i64, i64, !gc.ref) data(@first)
gc.layout @Wide extends @Base fields(i64, const !gc.ref) data(@second)
gc.layout @Table fields(const i64)
gc.layout @Closure fields(!code, i64)
gc.layout @View fields(!code, i64)
gc.layout @Row elements(i64)
gc.constant @first : @Table fields [11]
gc.constant @second : @Table fields [-22]
gc.constant @fixed : @Wide fields [5, 6, 0, 7, @fixed]
gc.global private @sink : !gc.ref
llvm.func @gc_mlir_personality(...) -> i32
llvm.mlir.global private constant @format("%ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func private @print(%number: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func private @count(%own: !gc.ref, %object: !gc.ref, %n: i64) -> !gc.ref {
  %old = gc.load %own field @View[1] : !gc.ref -> i64
  %new = arith.addi %old, %n : i64
  gc.store %new, %own field @View[1] : i64, !gc.ref
  %box = gc.new @Base(%new, %old, %object) : (i64, i64, !gc.ref) -> !gc.ref
  return %box : !gc.ref
}

// It changes its own code.
func.func private @once(%own: !gc.ref, %object: !gc.ref, %n: i64) -> !gc.ref {
  %next = func.constant @count : !code
  gc.store %next, %own field @View[0] : !code, !gc.ref
  return %object : !gc.ref
}
"#;

/// The types of the variables: objects that may be null, a closure, an array, and numbers.
const TYPES: [&str; 8] =
    ["!gc.ref", "!gc.ref", "!gc.ref", "!gc.ref", "!gc.ref", "!gc.ref", "i64", "i64"];
const OBJECTS: usize = 4;
const CLOSURE: usize = 4;
const ROW: usize = 5;
const SUM: usize = 6;
const NUMBER: usize = 7;

type Variables = [String; TYPES.len()];

struct Writer {
    random: Rng,
    text: String,
    count: usize,
    tier: usize,
    variables: Variables,
}

pub fn program(seed: u64) -> String {
    let (random, text) = (Rng::with_seed(seed), PRELUDE.to_owned());
    let mut writer = Writer { random, text, count: 0, tier: 0, variables: Variables::default() };
    // Lifetimes are kept only in a program that can see them.
    if seed % 4 == 3 {
        writer.line("func.func private @gc_mlir_weak(!gc.ref) -> !llvm.ptr");
    }
    for (tier, &count) in TIERS.iter().enumerate() {
        writer.tier = tier;
        (0..count).for_each(|index| writer.function(index));
    }
    writer.line("func.func @main(%count: i32) attributes {personality = @gc_mlir_personality} {");
    writer.line("%n = arith.extui %count : i32 to i64\n%a = gc.null : !gc.ref");
    writer.start_variables(["%a", "%a"]);
    for index in 0..TIERS[2] {
        writer.invoke(&format!("@f2.{index}"), 0);
        writer.access(0);
        writer.line(format!("call @print({}) : (i64) -> ()", writer.variables[SUM]));
    }
    writer.line("return\n}");
    writer.text
}

impl Writer {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    fn name(&mut self, sigil: char) -> String {
        self.count += 1;
        format!("{sigil}v{}", self.count)
    }

    fn value(&mut self, op: impl AsRef<str>) -> String {
        let name = self.name('%');
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }

    fn constant(&mut self, number: i64) -> String {
        self.value(format!("arith.constant {number} : i64"))
    }

    fn object(&mut self) -> String {
        self.variables[self.random.usize(..OBJECTS)].clone()
    }

    fn number(&mut self) -> String {
        self.variables[self.random.usize(SUM..=NUMBER)].clone()
    }

    fn mix(&mut self, number: &str) {
        let (factor, sum) = (self.constant(0x5851_f42d_4c95_7f2d), self.variables[SUM].clone());
        let product = self.value(format!("arith.muli {sum}, {factor} : i64"));
        self.variables[SUM] = self.value(format!("arith.addi {product}, {number} : i64"));
    }

    fn mix_truth(&mut self, test: String) {
        let truth = self.value(test);
        let number = self.value(format!("arith.extui {truth} : i1 to i64"));
        self.mix(&number);
    }

    /// It is true one time in `odds`.
    fn chance(&mut self, odds: i64) -> String {
        let (sum, odds, zero) =
            (self.variables[SUM].clone(), self.constant(odds), self.constant(0));
        let rest = self.value(format!("arith.remui {sum}, {odds} : i64"));
        self.value(format!("arith.cmpi eq, {rest}, {zero} : i64"))
    }

    fn start_variables(&mut self, [a, b]: [&str; 2]) {
        let null = self.value("gc.null : !gc.ref");
        self.variables = [a, b, &null, &null, "", "", "%n", "%n"].map(str::to_owned);
        self.new_closure();
        self.new_row();
    }

    fn function(&mut self, index: usize) {
        let start = self.text.len();
        self.start_variables(["%a", "%b"]);
        let count = self.random.usize(1..=3 + 5 * self.tier);
        (0..count).for_each(|_| self.statement(self.tier.max(1)));
        let (sum, kept) = (self.variables[SUM].clone(), self.object());
        let result = match self.random.bool() && self.tier < 2 {
            true => kept,
            false => self.value(format!(
                "gc.new @Base({sum}, {sum}, {kept}) : (i64, i64, !gc.ref) -> !gc.ref"
            )),
        };
        self.line(format!("return {result} : !gc.ref\n}}"));
        let forced = self.random.u8(..3) == 0 && self.tier < 2;
        let catches = self.text[start..].contains("gc.invoke");
        let attributes = [
            forced.then_some("always_inline"),
            catches.then_some("personality = @gc_mlir_personality"),
        ];
        let attributes = Vec::from_iter(attributes.into_iter().flatten()).join(", ");
        let head = format!(
            "func.func private @f{}.{index}(%a: !gc.ref, %b: !gc.ref, %n: i64) -> !gc.ref attributes {{{attributes}}} {{\n",
            self.tier
        );
        self.text.insert_str(start, &head);
    }

    fn jump(&mut self, block: &str, more: &str) {
        let (values, types) = (self.variables.join(", "), TYPES.join(", "));
        let counter = if more.is_empty() { "" } else { ", i64" };
        self.line(format!("cf.br {block}({values}{more} : {types}{counter})"));
    }

    fn start_merge(&mut self, block: &str, more: &str) {
        self.variables = [(); TYPES.len()].map(|()| self.name('%'));
        let arguments = self.variables.iter().zip(TYPES).map(|(name, ty)| format!("{name}: {ty}"));
        self.line(format!("{block}({}{more}):", Vec::from_iter(arguments).join(", ")));
    }

    /// `arm` writes each side.
    fn choice(&mut self, condition: &str, mut arm: impl FnMut(&mut Self, bool)) {
        let ([yes, no, merge], before) = ([(); 3].map(|()| self.name('^')), self.variables.clone());
        self.line(format!("cf.cond_br {condition}, {yes}, {no}"));
        for (block, holds) in [(yes, true), (no, false)] {
            self.line(format!("{block}:"));
            self.variables = before.clone();
            arm(self, holds);
            self.jump(&merge, "");
        }
        self.start_merge(&merge, "");
    }

    fn repeat(&mut self, depth: usize) {
        let ([head, body, exit], counter) = ([(); 3].map(|()| self.name('^')), self.name('%'));
        let trips = self.random.i64(0..4);
        let [zero, one, trips] = [0, 1, trips].map(|it| self.constant(it));
        self.jump(&head, &format!(", {zero}"));
        self.start_merge(&head, &format!(", {counter}: i64"));
        let (goes_on, at_head) = (
            self.value(format!("arith.cmpi slt, {counter}, {trips} : i64")),
            self.variables.clone(),
        );
        self.line(format!("cf.cond_br {goes_on}, {body}, {exit}\n{body}:"));
        self.statements(depth);
        let next = self.value(format!("arith.addi {counter}, {one} : i64"));
        self.jump(&head, &format!(", {next}"));
        self.line(format!("{exit}:"));
        self.variables = at_head;
    }

    fn statements(&mut self, depth: usize) {
        (0..self.random.usize(..5)).for_each(|_| self.statement(depth - 1));
    }

    fn statement(&mut self, depth: usize) {
        let (target, object, other) = (self.random.usize(..OBJECTS), self.object(), self.object());
        match self.random.u8(..30) {
            0..=5 => self.variables[target] = self.new_object(),
            6..=11 => self.access(target),
            12 => self.variables[target] = object,
            13 => {
                self.variables[target] = self.value(if self.count.is_multiple_of(2) {
                    "gc.null : !gc.ref"
                } else {
                    "gc.reference @fixed : !gc.ref"
                })
            }
            14 => {
                let (new, condition) = (self.new_object(), self.chance(2));
                self.variables[target] =
                    self.value(format!("arith.select {condition}, {new}, {object} : !gc.ref"));
            }
            15 => self.mix_truth(format!("gc.equal {object}, {other} : !gc.ref")),
            16 => {
                let condition = self.chance(3);
                self.choice(&condition, |this, holds| {
                    _ = holds
                        .then(|| this.line(format!("gc.store_global {object}, @sink : !gc.ref")))
                });
            }
            17 => {
                self.variables[target] = self.value("gc.load_global @sink : !gc.ref");
                self.mix_truth(format!("gc.equal {object}, {} : !gc.ref", self.variables[target]));
            }
            18 => self.use_row(),
            19 => {
                let (closure, number) = (self.variables[CLOSURE].clone(), self.number());
                let code =
                    self.value(format!("gc.load {closure} field @Closure[0] : !gc.ref -> !code"));
                self.variables[target] = self.value(format!(
                    "func.call_indirect {code}({closure}, {object}, {number}) : !code"
                ));
            }
            20 if self.random.bool() => self.new_closure(),
            20 => self.new_row(),
            21 if self.tier == 0 => {
                let (condition, [throw, stay]) = (self.chance(7), [(); 2].map(|()| self.name('^')));
                self.line(format!("cf.cond_br {condition}, {throw}, {stay}\n{throw}:"));
                let thrown = self.new_object();
                self.line(format!("gc.throw {thrown} : !gc.ref\nllvm.unreachable\n{stay}:"));
            }
            21..=24 if self.tier > 0 => {
                let callee =
                    format!("@f{}.{}", self.tier - 1, self.random.usize(..TIERS[self.tier - 1]));
                if self.random.u8(..3) == 0 {
                    return self.invoke(&callee, target);
                }
                let number = self.number();
                self.variables[target] = self.value(format!(
                    "func.call {callee}({object}, {other}, {number}) : {SIGNATURE}"
                ));
            }
            25..=27 if depth > 0 => {
                let condition = self.chance(2);
                self.choice(&condition, |this, _| this.statements(depth));
            }
            28.. if depth > 0 => self.repeat(depth),
            _ => self.access(target),
        }
    }

    fn invoke(&mut self, callee: &str, target: usize) {
        let ([returned, pad, merge], before) =
            ([(); 3].map(|()| self.name('^')), self.variables.clone());
        let (a, b, number, any) =
            (self.object(), self.object(), self.number(), self.value("llvm.mlir.zero : !llvm.ptr"));
        let token = self.value(format!("gc.invoke {callee}({a}, {b}, {number}) pending to {returned} unwind {pad} : {SIGNATURE}\n{returned}:"));
        self.variables[target] = self.value(format!("gc.result {token} : !gc.ref"));
        self.jump(&merge, "");
        self.variables = before;
        let landed = self.name('%');
        self.line(format!(
            "{pad}:\n{landed}:2 = gc.landingpad {token} clauses({any} : !llvm.ptr) : {PAD}"
        ));
        let pointer = self.value(format!("llvm.extractvalue {landed}#1[0] : {PAD}"));
        self.variables[target] = self.value(format!("gc.catch {pointer} : !llvm.ptr -> !gc.ref"));
        self.jump(&merge, "");
        self.start_merge(&merge, "");
    }

    fn new_object(&mut self) -> String {
        let (first, second) = (self.number(), self.number());
        let held =
            if self.random.u8(..3) == 0 { self.object() } else { self.value("gc.null : !gc.ref") };
        match self.random.u8(..6) {
            0 => {
                let object = self.value("gc.alloc @Base : !gc.ref<@Base>");
                self.line(format!("gc.store {first}, {object} field @Base[1] : i64, !gc.ref<@Base>"));
                self.value(format!("gc.bitcast {object} : !gc.ref<@Base> to !gc.ref"))
            }
            1 => self.value(format!(
                "gc.new @Wide({first}, {second}, {held}, {first}, {held}) : (i64, i64, !gc.ref, i64, !gc.ref) -> !gc.ref"
            )),
            _ => self.value(format!("gc.new @Base({first}, {second}, {held}) : (i64, i64, !gc.ref) -> !gc.ref")),
        }
    }

    fn new_closure(&mut self) {
        let name = ["count", "count", "once"][self.random.usize(..3)];
        let (code, closure) = (
            self.value(format!("func.constant @{name} : !code")),
            self.value("gc.alloc @Closure : !gc.ref"),
        );
        self.line(format!("gc.store {code}, {closure} field @Closure[0] : !code, !gc.ref"));
        self.variables[CLOSURE] = closure;
    }

    fn new_row(&mut self) {
        let length = self.constant(2);
        self.variables[ROW] = self.value(format!("gc.alloc @Row[{length}] : !gc.ref"));
    }

    fn use_row(&mut self) {
        let (row, number) = (self.variables[ROW].clone(), self.number());
        let [to, from] = [(); 2].map(|()| match self.random.i64(0..7) {
            6 => {
                let length = self.value(format!("gc.length {row} as @Row : !gc.ref"));
                self.value(format!("arith.remui {number}, {length} : i64"))
            }
            index => self.constant(index % 2),
        });
        self.line(format!("gc.store {number}, {row} element @Row[{to}] : i64, !gc.ref"));
        let element = self.value(format!("gc.load {row} element @Row[{from}] : !gc.ref -> i64"));
        self.mix(&element);
    }

    /// Reads and writes an object, if it is there and has the layout.
    fn access(&mut self, variable: usize) {
        let (object, is_wide) = (self.variables[variable].clone(), self.random.u8(..5) == 0);
        let layout = if is_wide { "@Wide" } else { "@Base" };
        let (test, exists) = match is_wide || self.random.bool() {
            true => (self.value(format!("gc.is_instance {object} of {layout} : !gc.ref")), true),
            false => (self.value(format!("gc.is_null {object} : !gc.ref")), false),
        };
        self.choice(&test, |this, holds| {
            for _ in 0..if holds == exists { this.random.usize(1..5) } else { 0 } {
                let (extra, number, other) =
                    (usize::from(is_wide) * this.random.usize(..2), this.number(), this.object());
                let place = |field: usize| format!("{object} field {layout}[{field}]");
                let read = match this.random.u8(..9) {
                    0..=3 => format!(
                        "gc.load {} : !gc.ref -> i64",
                        place([this.random.usize(..2), 3][extra])
                    ),
                    4 => {
                        let table = this.value(format!(
                            "gc.layout_data {object} as @Base : !gc.ref -> !gc.ref"
                        ));
                        format!("gc.load {table} field @Table[0] : !gc.ref -> i64")
                    }
                    5 => {
                        let held = this.value(format!(
                            "gc.load {} : !gc.ref -> !gc.ref",
                            place(2 + 2 * extra)
                        ));
                        this.variables[this.random.usize(..OBJECTS)] = held;
                        continue;
                    }
                    6 => {
                        this.line(format!("gc.store {other}, {} : !gc.ref, !gc.ref", place(2)));
                        continue;
                    }
                    _ => {
                        this.line(format!(
                            "gc.store {number}, {} : i64, !gc.ref",
                            place(1 + 2 * extra)
                        ));
                        continue;
                    }
                };
                this.variables[NUMBER] = this.value(read);
                this.mix(&this.variables[NUMBER].clone());
            }
        });
    }
}
