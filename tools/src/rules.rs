//! `gc-mlir rules`: tests and lists rewrite rules, without any MLIR.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use gc_mlir_patterns::{
    check::{check_op_soundness, check_soundness, run_cases, run_op_cases},
    rule::{self, Book, Statement},
};

use crate::{
    failure::Failure,
    files::{self, Usage},
    report,
};

#[derive(Subcommand)]
pub enum Action {
    /// Run each rule's own tests, and check it on a model of integers and of a moving heap
    Check {
        /// Rule files [default: the built-in rules]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print rules as a Markdown table
    List {
        /// Rule files [default: the built-in rules]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },
}

impl Action {
    pub fn run(self) -> Result<(), Failure> {
        let text = match self {
            Self::Check { files } => check(&read(&files)?)?,
            Self::List { files } => table(&read(&files)?),
        };
        files::write(Path::new("-"), text.as_bytes(), Usage::Data)
    }
}

fn read(paths: &[PathBuf]) -> Result<Book, Failure> {
    let mut book = if paths.is_empty() { rule::built_in().clone() } else { Book::default() };
    for path in paths {
        let name = path.display().to_string();
        let bytes =
            std::fs::read(path).map_err(|reason| Failure::Read { path: name.clone(), reason })?;
        let own = rule::parse(&name, &bytes, &book).inspect_err(|error| report::print(error));
        book.append(own.map_err(|_| Failure::Reported)?);
    }
    Ok(book)
}

fn check(book: &Book) -> Result<String, Failure> {
    let references = book.references.iter().flat_map(|it| [run_cases(it), check_soundness(it)]);
    let ops = book.ops.iter().flat_map(|it| [run_op_cases(it), check_op_soundness(it).map(drop)]);
    let errors: Vec<_> = references.chain(ops).filter_map(Result::err).collect();
    errors.iter().for_each(|error| report::print(error));
    if !errors.is_empty() {
        return Err(Failure::Reported);
    }
    let tests = book.references.iter().map(|rule| rule.cases.len());
    let tests: usize = tests.chain(book.ops.iter().map(|rule| rule.test_count())).sum();
    let (axioms, rules): (Vec<_>, Vec<_>) = book.statements().partition(|rule| rule.is_axiom);
    let axiom = |rule: &Statement| format!("axiom, not checked: {}\n", report::escaped(&rule.name));
    let axioms = String::from_iter(axioms.into_iter().map(axiom));
    Ok(format!("sound rules: {}\npassed tests: {tests}\n{axioms}", rules.len()))
}

fn table(book: &Book) -> String {
    let row = |rule: &Statement| {
        let kind = if rule.is_axiom { " (axiom)" } else { "" };
        format!("| {}{kind} | `{}` | {} |\n", rule.name, rule.text(), rule.law)
    };
    "| Name | Rule | Law |\n|---|---|---|\n".to_owned()
        + &String::from_iter(book.statements().map(row))
}
