//! Spreads the symbols of many programs over two files.

use std::fmt::Write;

use super::{Program, Writer};

pub const FILES: usize = 2;

/// Where a symbol is defined. Programs start in the first file.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Internal,
    Exported,
    OtherFile,
    /// As for an instance of a C++ template, the linker keeps one copy.
    BothFiles,
}

impl Home {
    pub fn linkage(self) -> &'static str {
        match self {
            Self::Internal => "internal",
            Self::Exported | Self::OtherFile => "",
            Self::BothFiles => "weak_odr",
        }
    }

    pub fn includes(self, file: usize) -> bool {
        match self {
            Self::Internal | Self::Exported => file == 0,
            Self::OtherFile => file == 1,
            Self::BothFiles => true,
        }
    }
}

#[derive(Clone)]
pub struct Symbol {
    pub home: Home,
    pub definition: String,
    pub declaration: String,
}

impl Writer {
    pub fn symbol_name(&mut self) -> String {
        self.name(&format!("@p{}.", self.program.seed))
    }

    pub fn home(&mut self) -> Home {
        match self.variant(&["", "", "", "exported", "other file", "both files"]) {
            "exported" => Home::Exported,
            "other file" => Home::OtherFile,
            "both files" => Home::BothFiles,
            _ => Home::Internal,
        }
    }

    /// `class` is `global`, `constant` or `thread_local global`.
    pub fn global(&mut self, class: &str, ty: &str, initial: &str) -> String {
        let name = self.symbol_name();
        let home = self.pick(&[Home::Internal, Home::Exported, Home::OtherFile]);
        self.program.symbols.push(Symbol {
            home,
            definition: format!("{name} = {} {class} {ty} {initial}, align 16", home.linkage()),
            declaration: format!("{name} = external {class} {ty}, align 16"),
        });
        name
    }
}

/// The text of one file. The first ends in `@programs`, the table that `host.c` runs.
pub fn file(programs: &[Program], file: usize) -> String {
    let mut text = include_str!("inputs/prelude.ll").to_owned();
    for symbol in programs.iter().flat_map(|program| &program.symbols) {
        if symbol.home.includes(file) {
            writeln!(text, "\n{}", symbol.definition).unwrap();
        } else if file == 0 {
            writeln!(text, "\n{}", symbol.declaration).unwrap();
        }
    }
    if file == 0 {
        let length = programs.len() + 1;
        writeln!(text, "\n@programs = constant [{length} x {{ i64, ptr }}] [").unwrap();
        for Program { seed, .. } in programs {
            writeln!(text, "  {{ i64, ptr }} {{ i64 {seed}, ptr @p{seed} }},").unwrap();
        }
        text += "  { i64, ptr } zeroinitializer]\n";
    }
    text
}
