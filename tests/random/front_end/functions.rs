//! Defines functions, lays out their frames, and calls them.

use std::{fmt::Write, mem};

use super::{
    DEEPEST, Scope, Writer,
    files::{Home, Symbol},
};

pub const LEAF: &str = "\"gc-leaf-function\"";

#[derive(Default)]
pub struct Body {
    /// The start of the entry block.
    allocas: String,
    pub text: String,
    /// The label of the block that is being written.
    pub block: String,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub home: Home,
    pub convention: &'static str,
    pub result: String,
    /// Their types and attributes.
    pub parameters: Vec<String>,
    pub attributes: Vec<&'static str>,
}

impl Function {
    /// The instruction that calls it through `callee`, which is its name or its address.
    pub fn call_through(&self, callee: &str, arguments: &[String]) -> String {
        let Self { convention, result, parameters, .. } = self;
        format!("call {convention} {result} {callee}({})", typed(parameters, arguments))
    }

    pub fn call(&self, arguments: &[String]) -> String {
        self.call_through(&self.name, arguments)
    }
}

pub fn typed(types: &[String], values: &[String]) -> String {
    Vec::from_iter(types.iter().zip(values).map(|(ty, value)| format!("{ty} {value}"))).join(", ")
}

impl Writer {
    /// A function of C's convention that is yet to be defined.
    pub fn helper(&mut self, result: &str, parameters: &[impl ToString]) -> Function {
        Function {
            name: self.symbol_name(),
            home: self.home(),
            convention: "ccc",
            result: result.to_owned(),
            parameters: parameters.iter().map(ToString::to_string).collect(),
            attributes: vec![self.pick(&["", "noinline", "noinline"])],
        }
    }

    /// `write` is given the names of the parameters.
    pub fn define(&mut self, function: &Function, write: impl FnOnce(&mut Self, &[String])) {
        let Function { name, home, convention, result, parameters, attributes } = function;
        let name_of = |ty: &String| if ty == "..." { String::new() } else { self.name("%v") };
        let names: Vec<String> = parameters.iter().map(name_of).collect();
        let entry = Body { block: "%entry".to_owned(), ..Body::default() };
        let outer = mem::replace(&mut self.body, entry);
        write(self, &names);
        let Body { allocas, text, .. } = mem::replace(&mut self.body, outer);

        let (parameters, attributes) = (typed(parameters, &names), attributes.join(" "));
        let head = format!("{convention} {result} {name}({parameters}) {attributes}");
        let (group, member) = match home {
            Home::BothFiles => (format!("${} = comdat any\n", &name[1..]), "comdat"),
            _ => (String::new(), ""),
        };
        let start = format!("define {} {head} {member} gc \"statepoint-example\"", home.linkage());
        self.program.symbols.push(Symbol {
            home: *home,
            definition: format!("{group}{start} {{\nentry:\n{allocas}{text}}}"),
            declaration: format!("declare {head}"),
        });
    }

    /// The scope that the body of `function` starts with. Its first statement allocates.
    pub fn new_scope(&mut self, function: &Function, hash: &str, depth: usize) -> Scope {
        let object = self.make(hash);
        // The second file sees no symbol of the first.
        let depth = if function.home.includes(1) { DEEPEST } else { depth };
        let fields = vec![self.offset(&object, 16)];
        Scope { objects: vec![object], fields, hash: hash.to_owned(), depth }
    }

    /// Stack memory, in the entry block.
    pub fn slot(&mut self, ty: &str) -> String {
        let alignment = self.pick(&[8, 16]);
        self.alloca(&format!("{ty}, align {alignment}"))
    }

    pub fn alloca(&mut self, operands: &str) -> String {
        let name = self.name("%v");
        self.line_at_entry(&format!("{name} = alloca {operands}"));
        name
    }

    pub fn line_at_entry(&mut self, line: &str) {
        writeln!(self.body.allocas, "  {line}").unwrap();
    }

    /// Sometimes makes the frame one that needs a frame pointer, or a base pointer too.
    pub fn vary_frame(&mut self) {
        let frame = self.variant(&["", "", "", "realigned", "dynamic", "realigned and dynamic"]);
        if frame.contains("realigned") {
            let slot = self.alloca("i64, align 64");
            self.line(format!("store volatile i8 0, ptr {slot}"));
        }
        if frame.contains("dynamic") {
            let size = self.value("load volatile i64, ptr @one, align 8".to_owned());
            let slot = self.value(format!("alloca i8, i64 {size}"));
            self.line(format!("store volatile i8 0, ptr {slot}"));
        }
    }
}
