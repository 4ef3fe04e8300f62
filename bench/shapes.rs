//! Generators of LLVM IR, each of which stresses one part of the passes.

use std::fmt::Write;

/// A family of programs that grow with one number.
pub struct Shape {
    pub name: &'static str,
    /// The smaller of the two sizes that are measured. The other is ten times this.
    pub size: usize,
    write: fn(&mut Program, usize),
}

pub const SHAPES: [Shape; 8] = [
    Shape { name: "many", size: 500, write: many_functions },
    Shape { name: "straight", size: 400, write: straight_line },
    Shape { name: "diamonds", size: 400, write: diamonds },
    Shape { name: "nest", size: 400, write: loop_nests },
    Shape { name: "interp", size: 250, write: interpreter },
    Shape { name: "invokes", size: 400, write: invokes },
    Shape { name: "chain", size: 1500, write: offset_chain },
    Shape { name: "derived", size: 1500, write: derived_pointers },
];

/// Its relocated form is quadratic, so it is measured from source to object only.
pub const WIDE: Shape = Shape { name: "wide", size: 200, write: wide };

/// `ref` stands for the type of references.
const PRELUDE: &str = r#"
target triple = "x86_64-unknown-linux-gnu"
declare ref @pair(ref, ref)
declare i32 @personality(...)
"#;

/// A poll function, which tests a global.
pub const POLL: &str = r#"
declare void @collect()
@asked = external global i8
define void @gc.safepoint_poll() {
  %word = load volatile i8, ptr @asked
  %quiet = icmp eq i8 %word, 0
  br i1 %quiet, label %resume, label %stop
stop:
  call void @collect()
  br label %resume
resume:
  ret void
}
"#;

impl Shape {
    pub fn generate(&self, size: usize) -> String {
        let mut program =
            Program { text: [PRELUDE, POLL].concat(), block: String::new(), names: 0 };
        (self.write)(&mut program, size);
        program.text.replace("ref", "ptr addrspace(1)")
    }
}

struct Program {
    text: String,
    /// The label of the block being written.
    block: String,
    names: usize,
}

/// A loop that has been opened.
struct Loop {
    header: String,
    counter: String,
    /// The reference that it carries, and the name for that reference's next value.
    carried: String,
    next: String,
}

impl Program {
    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn value(&mut self, instruction: impl std::fmt::Display) -> String {
        let name = self.name();
        self.line(format_args!("  {name} = {instruction}"));
        name
    }

    fn start(&mut self, label: &str) {
        self.line(format_args!("{}:", &label[1..]));
        label.clone_into(&mut self.block);
    }

    /// Writes a function of `count` references and a number `%n`.
    fn function(&mut self, count: usize, body: impl FnOnce(&mut Self, Vec<String>)) {
        let parameters: Vec<String> = (0..count).map(|_| self.name()).collect();
        let (entry, list) = (self.name(), parameters.join(", ref "));
        let name = &entry[1..];
        let attributes = "gc \"statepoint-example\" personality ptr @personality";
        self.line(format!("define void @{name}(ref {list}, i64 %n) {attributes} {{"));
        self.start(&entry);
        body(self, parameters);
        self.line("  ret void\n}");
    }

    fn offset(&mut self, from: &str, bytes: impl std::fmt::Display) -> String {
        self.value(format_args!("getelementptr i8, ref {from}, i64 {bytes}"))
    }

    fn load(&mut self, from: &str) -> String {
        self.value(format_args!("load ref, ref {from}"))
    }

    fn pair(&mut self, left: &str, right: &str) -> String {
        self.value(format_args!("call ref @pair(ref {left}, ref {right})"))
    }

    fn collect(&mut self) {
        self.line("  call void @collect()");
    }

    fn write_through<'a>(&mut self, pointers: impl IntoIterator<Item = &'a String>) {
        for pointer in pointers {
            self.line(format_args!("  store volatile i64 %n, ref {pointer}"));
        }
    }

    fn open_loop(&mut self, initial: &str) -> Loop {
        let (header, before) = (self.name(), self.block.clone());
        let (counter, next) = (self.name(), self.name());
        self.line(format_args!("  br label {header}"));
        self.start(&header);
        self.line(format_args!(
            "  {counter} = phi i64 [0, {before}], [{counter}.up, {header}.end]"
        ));
        let carried =
            self.value(format_args!("phi ref [{initial}, {before}], [{next}, {header}.end]"));
        Loop { header, counter, carried, next }
    }

    /// `step` is the instruction that gives the carried reference its next value.
    fn close_loop(&mut self, open: &Loop, step: &str) {
        let Loop { header, counter, next, .. } = open;
        self.line(format_args!("  br label {header}.end"));
        self.start(&format!("{header}.end"));
        self.line(format_args!("  {next} = {step}\n  {counter}.up = add i64 {counter}, 1"));
        let (again, exit) =
            (self.value(format_args!("icmp ult i64 {counter}.up, %n")), self.name());
        self.line(format_args!("  br i1 {again}, label {header}, label {exit}"));
        self.start(&exit);
    }
}

/// References that are all live across an eighth as many calls.
fn wide(program: &mut Program, count: usize) {
    program.function(1, |program, table| {
        let loaded = Vec::from_iter((0..count).map(|index| {
            let slot = program.offset(&table[0], 8 * index);
            program.load(&slot)
        }));
        (0..count / 8).for_each(|_| program.collect());
        program.write_through(&loaded);
    });
}

/// Small functions that each walk a list, with four calls and a few live references.
fn many_functions(program: &mut Program, count: usize) {
    for _ in 0..count {
        program.function(2, |program, parameters| {
            let made = program.pair(&parameters[0], &parameters[1]);
            let walk = program.open_loop(&parameters[0]);
            let (link, item) = (program.offset(&walk.carried, 8), program.load(&walk.carried));
            let sum = program.pair(&item, &parameters[1]);
            program.collect();
            program.close_loop(&walk, &format!("load ref, ref {link}"));
            program.pair(&sum, &made);
        });
    }
}

/// One block of calls, with the latest 16 results live.
fn straight_line(program: &mut Program, calls: usize) {
    program.function(16, |program, mut window| {
        for call in 0..calls {
            window[call % 16] = program.pair(&window[call % 16], &window[(call + 15) % 16]);
        }
        program.write_through(&window);
    });
}

/// Branches that each merge pointers into different objects, so that every merge is a conflict.
fn diamonds(program: &mut Program, count: usize) {
    program.function(2, |program, parameters| {
        let mut pointer = parameters[0].clone();
        for _ in 0..count {
            let [stay, switch, join] = [(); 3].map(|()| program.name());
            let flag = program.value(format_args!("load i1, ref {pointer}"));
            program.line(format_args!("  br i1 {flag}, label {stay}, label {switch}"));
            program.start(&stay);
            let further = program.offset(&pointer, 8);
            program.collect();
            program.line(format_args!("  br label {join}"));
            program.start(&switch);
            let other = program.load(&parameters[1]);
            let inside = program.offset(&other, 24);
            program.line(format_args!("  br label {join}"));
            program.start(&join);
            pointer =
                program.value(format_args!("phi ref [{further}, {stay}], [{inside}, {switch}]"));
        }
        program.write_through([&pointer, &parameters[1]]);
    });
}

/// Calls that may throw. Every twelve share a handler, which needs the latest result.
fn invokes(program: &mut Program, count: usize) {
    program.function(3, |program, parameters| {
        let mut latest = parameters[0].clone();
        for _ in 0..count.div_ceil(12) {
            let (handler, mut edges) = (program.name(), Vec::new());
            let onward = [(); 12].map(|()| program.name());
            for (turn, next) in onward.iter().enumerate() {
                edges.push(format!("[{latest}, {}]", program.block));
                let call = format!("invoke ref @pair(ref {latest}, ref {})", parameters[1]);
                latest =
                    program.value(format_args!("{call} to label {next} unwind label {handler}"));
                if turn + 1 == onward.len() {
                    program.start(&handler);
                    let seen = program.value(format_args!("phi ref {}", edges.join(", ")));
                    program.value("landingpad token cleanup");
                    program.write_through([&seen, &parameters[2]]);
                    program.line("  ret void");
                }
                program.start(next);
            }
        }
    });
}

/// Nests of eight loops, each with a call and a cursor that starts at the outer loop's.
fn loop_nests(program: &mut Program, loops: usize) {
    program.function(1, |program, parameters| {
        for _ in 0..loops.div_ceil(8) {
            let mut cursor = program.load(&parameters[0]);
            let nest = [(); 8].map(|()| {
                let open = program.open_loop(&cursor);
                program.collect();
                program.write_through([&open.carried]);
                cursor.clone_from(&open.carried);
                open
            });
            for open in nest.iter().rev() {
                program.close_loop(open, &format!("getelementptr i8, ref {}, i64 8", open.carried));
            }
        }
    });
}

/// A switch in a loop, whose cases each replace one of twelve registers.
fn interpreter(program: &mut Program, cases: usize) {
    program.function(12, |program, initial| {
        let entry = program.block.clone();
        program.line("  br label %fetch");
        program.start("%fetch");
        let registers: Vec<String> = (0..12).map(|register| format!("%reg{register}")).collect();
        for (index, register) in registers.iter().enumerate() {
            let inputs = (0..cases).map(|case| match case % 12 == index {
                true => format!(", [%new{case}, %case{case}]"),
                false => format!(", [{register}, %case{case}]"),
            });
            let inputs: String = inputs.collect();
            program
                .line(format_args!("  {register} = phi ref [{}, {entry}]{inputs}", initial[index]));
        }
        let opcode = program.value("load i32, ref %reg0");
        let table: Vec<String> = (0..cases).map(|n| format!("i32 {n}, label %case{n}")).collect();
        program.line(format_args!("  switch i32 {opcode}, label %halt [{}]", table.join(" ")));
        for case in 0..cases {
            program.start(&format!("%case{case}"));
            let slot = program.offset(&registers[case % 12], 8 * case);
            let (left, right) = (program.load(&slot), &registers[(case + 7) % 12]);
            program.line(format_args!("  %new{case} = call ref @pair(ref {left}, ref {right})"));
            program.line("  br label %fetch");
        }
        program.start("%halt");
        program.write_through(&registers);
    });
}

/// One long chain of offsets, half of them variable, with a call after every fourth.
fn offset_chain(program: &mut Program, links: usize) {
    program.function(1, |program, parameters| {
        let mut pointer = parameters[0].clone();
        for link in 1..=links {
            pointer = program.offset(&pointer, if link % 2 == 0 { "%n" } else { "16" });
            if link % 4 == 0 {
                program.collect();
                program.write_through([&pointer]);
            }
        }
    });
}

/// Many pointers into four objects, all live across four loops of two calls.
fn derived_pointers(program: &mut Program, count: usize) {
    program.function(4, |program, objects| {
        let fields: Vec<String> =
            (0..count).map(|n| program.offset(&objects[n % 4], 8 * n)).collect();
        for object in &objects {
            let open = program.open_loop(object);
            for half in fields.chunks(count.div_ceil(2)) {
                program.collect();
                program.write_through(half);
            }
            program.close_loop(&open, &format!("load ref, ref {object}"));
        }
    });
}
