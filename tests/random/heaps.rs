//! Writes programs that build and change random graphs of objects, and works out what they must print.
//!
//! A program holds objects only in a few globals, so a model can tell which are alive. What depends on
//! that is looked at right after a collection.

use std::fmt::Write;

use fastrand::Rng;

const ROOTS: usize = 6;
const LAYOUTS: usize = 6;
const STEPS: usize = 120;
/// The number bits and the tag bits: the low bit, NaN boxing, low tags, and tags in the top byte.
const TAGGINGS: [(i64, i64); 4] = [(1, 0), (-1 << 49, 0), (1, 6), (1, -1 << 56)];

const PRELUDE: &str = r#"
func.func private @gc_mlir_collect()
func.func private @gc_mlir_hash(!gc.tagged) -> i64
func.func private @gc_mlir_finalize(!gc.tagged, !gc.ref)
func.func private @gc_mlir_take_finalized(i32) -> !gc.ref
llvm.mlir.global private constant @format("%ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32
gc.layout @Thing fields(const i64, i64) // its number, and its first hash

func.func private @print(%number: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

// Prints the bits, and the number of the object if there is one.
func.func private @show(%value: !gc.tagged) {
  %bits = gc.unpack %value : !gc.tagged -> i64
  call @print(%bits) : (i64) -> ()
  %object = gc.unpack %value : !gc.tagged -> !gc.ref
  %is_thing = gc.is_instance %object of @Thing : !gc.ref
  scf.if %is_thing {
    %number = gc.load %object field @Thing[0] : !gc.ref -> i64
    func.call @print(%number) : (i64) -> ()
  }
  return
}

// Prints the sum of the numbers in the queue.
func.func private @drain() {
  %zero = arith.constant 0 : i64
  %no_wait = arith.constant 0 : i32
  cf.br ^next(%zero : i64)
^next(%sum: i64):
  %value = call @gc_mlir_take_finalized(%no_wait) : (i32) -> !gc.ref
  %is_empty = gc.is_null %value : !gc.ref
  cf.cond_br %is_empty, ^done, ^add
^add:
  %number = gc.load %value field @Thing[0] : !gc.ref -> i64
  %more = arith.addi %sum, %number : i64
  cf.br ^next(%more : i64)
^done:
  call @print(%sum) : (i64) -> ()
  return
}
"#;

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Plain,
    Const,
    /// In a struct, behind a byte.
    Nested,
    Weak,
    /// With the index of its key.
    Ephemeral(usize),
}

const NESTED: &str = "!llvm.struct<(i8, !gc.tagged)>";

impl Field {
    fn ty(self) -> &'static str {
        if self == Self::Nested { NESTED } else { "!gc.tagged" }
    }

    fn keyword(self) -> &'static str {
        match self {
            Self::Plain | Self::Nested => "",
            Self::Const => "const ",
            Self::Weak => "weak ",
            Self::Ephemeral(_) => "ephemeral ",
        }
    }
}

struct Layout {
    /// Itself, and those that it extends.
    lineage: Vec<usize>,
    fields: Vec<Field>,
}

/// A number or a tag, and the index of any object.
type Word = (i64, Option<usize>);

struct Object {
    layout: usize,
    words: Vec<Word>,
    is_constant: bool,
    is_hashed: bool,
    /// The numbers that are queued when it dies.
    finalizers: i64,
}

/// A program, and the lines that it must print.
#[derive(Default)]
pub struct Heap {
    pub text: String,
    pub expected: String,
    random: Rng,
    tagging: (i64, i64),
    layouts: Vec<Layout>,
    objects: Vec<Object>,
    roots: [Word; ROOTS],
    names: usize,
}

impl Heap {
    pub fn of(seed: u64) -> Self {
        let tagging @ (numbers, tags) = TAGGINGS[seed as usize % TAGGINGS.len()];
        let mut heap = Self { random: Rng::with_seed(seed), tagging, ..Self::default() };
        let fields = format!("number_bits = {numbers}, tag_bits = {tags}");
        heap.line(format!("module attributes {{gc.strategy = \"tagged\"}} {{{PRELUDE}"));
        heap.line(format!("gc.strategy @tagged extends \"gc-mlir\" {{{fields}}}"));
        (0..LAYOUTS).for_each(|index| heap.layout(index));
        (0..ROOTS).for_each(|root| heap.line(format!("gc.global private @r{root} : !gc.tagged")));
        heap.constant();
        heap.line("func.func @main() {".to_owned());
        (0..STEPS).for_each(|_| heap.step());
        heap.line("return\n}\n}".to_owned());
        heap
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn value(&mut self, op: String) -> String {
        self.names += 1;
        self.line(format!("%v{} = {op}", self.names));
        format!("%v{}", self.names)
    }

    fn number(&mut self, number: i64) -> String {
        self.value(format!("arith.constant {number} : i64"))
    }

    fn expect(&mut self, number: i64) {
        writeln!(self.expected, "{number}").unwrap();
    }

    fn print_truth(&mut self, condition: String, expected: bool) {
        let number = self.value(format!("arith.extui {condition} : i1 to i64"));
        self.line(format!("call @print({number}) : (i64) -> ()"));
        self.expect(expected.into());
    }

    /// The first has no weak field, since it is that of the constant.
    fn layout(&mut self, index: usize) {
        let parent = self.random.usize(0..=index).checked_sub(1);
        let (mut lineage, mut fields) = parent
            .map(|it| (self.layouts[it].lineage.clone(), self.layouts[it].fields.clone()))
            .unwrap_or_default();
        let (inherited, mut key) = (fields.len(), None);
        for _ in 0..self.random.usize(1..4) {
            let kinds = [Field::Plain, Field::Const, Field::Nested, Field::Weak];
            let field = match key.filter(|_| self.random.bool()) {
                Some(key) => Field::Ephemeral(key),
                None => kinds[self.random.usize(0..if index == 0 { 3 } else { 4 })],
            };
            key = (field == Field::Weak).then_some(fields.len()).or(key);
            fields.push(field);
        }
        let own = fields[inherited..].iter().map(|it| [it.keyword(), it.ty()].concat());
        let (own, parent) = (Vec::from_iter(own), parent.map(|it| format!("L{it}")));
        let parent = parent.as_deref().unwrap_or("Thing");
        self.line(format!("gc.layout @L{index} extends @{parent} fields({})", own.join(", ")));
        lineage.push(index);
        self.layouts.push(Layout { lineage, fields });
    }

    fn tag(&mut self) -> i64 {
        self.random.i64(..) & self.tagging.1
    }

    fn add_object(&mut self, layout: usize, words: Vec<Word>) {
        let is_constant = self.objects.is_empty();
        self.objects.push(Object { layout, words, is_constant, is_hashed: false, finalizers: 0 });
    }

    /// Object 0, whose fields refer to itself.
    fn constant(&mut self) {
        let (fields, tag) = (self.layouts[0].fields.clone(), self.tag());
        let value = |it: &Field| match it {
            Field::Nested => format!(", [7, [{tag}, @constant]]"),
            _ => format!(", [{tag}, @constant]"),
        };
        let values = String::from_iter(fields.iter().map(value));
        self.line(format!("gc.constant private @constant : @L0 fields [0, 0{values}]"));
        self.add_object(0, vec![(tag, Some(0)); fields.len()]);
    }

    fn root(&mut self, root: usize) -> String {
        self.value(format!("gc.load_global @r{root} : !gc.tagged"))
    }

    fn set_root(&mut self, value: &str, word: Word) {
        let root = self.random.usize(0..ROOTS);
        self.line(format!("gc.store_global {value}, @r{root} : !gc.tagged"));
        self.roots[root] = word;
    }

    /// What some root holds, in the type of `field`.
    fn operand(&mut self, field: Field) -> (String, Word) {
        let root = self.random.usize(0..ROOTS);
        let mut value = self.root(root);
        if field == Field::Nested {
            let empty = self.value(format!("llvm.mlir.zero : {NESTED}"));
            value = self.value(format!("llvm.insertvalue {value}, {empty}[1] : {NESTED}"));
        }
        (value, self.roots[root])
    }

    fn pack_into_root(&mut self, object: &str, index: usize) {
        let tag = self.tag();
        let bits = self.number(tag);
        let value = self.value(format!("gc.pack {bits}, {object} : !gc.ref -> !gc.tagged"));
        self.set_root(&value, (tag, Some(index)));
    }

    fn allocate(&mut self) {
        let (layout, index) = (self.random.usize(0..LAYOUTS), self.objects.len());
        let fields = self.layouts[layout].fields.clone();
        let (values, words): (Vec<_>, _) = fields.iter().map(|&it| self.operand(it)).unzip();
        let types = Vec::from_iter(fields.iter().map(|it| it.ty())).join(", ");
        let (number, values) = (self.number(index as i64), values.join(", "));
        let object = self.value(format!(
            "gc.new @L{layout}({number}, {number}, {values}) : (i64, i64, {types}) -> !gc.ref"
        ));
        self.add_object(layout, words);
        self.pack_into_root(&object, index);
    }

    fn step(&mut self) {
        let root = self.random.usize(0..ROOTS);
        match (self.random.usize(0..12), self.roots[root].1) {
            (0, _) => {
                let bits = self.random.i64(..) | (self.tagging.0 & self.tagging.0.wrapping_neg());
                let number = self.number(bits);
                let value = self.value(format!("gc.pack {number} -> !gc.tagged"));
                self.set_root(&value, (bits, None));
            }
            (1, _) => {
                let constant = self.value("gc.reference @constant : !gc.ref".to_owned());
                self.pack_into_root(&constant, 0);
            }
            (2..5, _) | (_, None) => self.allocate(),
            (_, Some(index)) => self.use_object(root, index),
        }
    }

    fn use_object(&mut self, root: usize, index: usize) {
        let layout = self.objects[index].layout;
        let at = self.random.usize(0..self.layouts[layout].fields.len());
        let (field, action) = (self.layouts[layout].fields[at], self.random.usize(0..7));
        let is_weak = matches!(field, Field::Weak | Field::Ephemeral(_));
        if action == 0 || (action > 4 && is_weak) {
            self.collect();
        }
        let value = self.root(root);
        let object = self.value(format!("gc.unpack {value} : !gc.tagged -> !gc.ref"));
        let (place, ty) = (format!("{object} field @L{layout}[{}]", at + 2), field.ty());
        match action {
            0 => {
                let wanted = self.random.usize(0..LAYOUTS);
                let test = self.value(format!("gc.is_instance {object} of @L{wanted} : !gc.ref"));
                self.print_truth(test, self.layouts[layout].lineage.contains(&wanted));
            }
            1 => {
                let hash = self.value(format!("call @gc_mlir_hash({value}) : (!gc.tagged) -> i64"));
                if !std::mem::replace(&mut self.objects[index].is_hashed, true) {
                    self.line(format!("gc.store {hash}, {object} field @Thing[1] : i64, !gc.ref"));
                }
                let first =
                    self.value(format!("gc.load {object} field @Thing[1] : !gc.ref -> i64"));
                let is_same = self.value(format!("arith.cmpi eq, {hash}, {first} : i64"));
                self.print_truth(is_same, true);
            }
            2 => {
                let worth = self.random.i64(1..1 << 40);
                let number = self.number(worth);
                let note = self
                    .value(format!("gc.new @Thing({number}, {number}) : (i64, i64) -> !gc.ref"));
                self.line(format!(
                    "call @gc_mlir_finalize({value}, {note}) : (!gc.tagged, !gc.ref) -> ()"
                ));
                self.objects[index].finalizers += worth;
            }
            3 | 4 if matches!(field, Field::Plain | Field::Nested) => {
                let (new, word) = self.operand(field);
                self.line(format!("gc.store {new}, {place} : {ty}, !gc.ref"));
                self.objects[index].words[at] = word;
            }
            3 | 4 => {}
            _ => {
                let mut found = self.value(format!("gc.load {place} : !gc.ref -> {ty}"));
                if field == Field::Nested {
                    found = self.value(format!("llvm.extractvalue {found}[1] : {NESTED}"));
                }
                let word @ (bits, target) = self.objects[index].words[at];
                self.line(format!("call @show({found}) : (!gc.tagged) -> ()"));
                self.expect(bits);
                target.inspect(|&target| self.expect(target as i64));
                self.set_root(&found, word);
            }
        }
    }

    fn collect(&mut self) {
        self.line("call @gc_mlir_collect() : () -> ()\ncall @drain() : () -> ()".to_owned());
        let mut alive = Vec::from_iter(self.objects.iter().map(|it| it.is_constant));
        self.roots.iter().filter_map(|root| root.1).for_each(|object| alive[object] = true);
        // A slot is held while its key is no dead object.
        let is_held = |alive: &[bool], object: &Object, at: usize| {
            let key = match self.layouts[object.layout].fields[at] {
                Field::Weak => at,
                Field::Ephemeral(key) => key,
                _ => return true,
            };
            object.words[key].1.is_none_or(|key| alive[key])
        };
        for _ in 0..self.objects.len() {
            for (index, object) in self.objects.iter().enumerate() {
                for (at, word) in object.words.iter().enumerate() {
                    let is_reached = alive[index] && is_held(&alive, object, at);
                    word.1.inspect(|&target| alive[target] |= is_reached);
                }
            }
        }
        let mut queued = 0;
        for (index, object) in self.objects.iter_mut().enumerate() {
            let held =
                Vec::from_iter((0..object.words.len()).map(|at| is_held(&alive, object, at)));
            object.words.iter_mut().zip(held).filter(|it| !it.1).for_each(|it| *it.0 = (0, None));
            queued += if alive[index] { 0 } else { std::mem::take(&mut object.finalizers) };
        }
        self.expect(queued);
    }
}
