//! `gc-mlir rules`: tests and lists rewrite rules, without any MLIR.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use gc_mlir_patterns::{
    check::{check_soundness, run_cases},
    rule::{self, Rule},
};

use crate::{
    failure::Failure,
    files::{self, Usage},
    report,
};

#[derive(Subcommand)]
pub enum Action {
    /// Run each rule's own tests, and check it on a model of a moving heap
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

fn read(paths: &[PathBuf]) -> Result<Vec<Rule>, Failure> {
    let mut rules = rule::built_in().to_vec();
    for path in paths {
        let name = path.display().to_string();
        let bytes =
            std::fs::read(path).map_err(|reason| Failure::Read { path: name.clone(), reason })?;
        let own = rule::parse(&name, &bytes, &rules).inspect_err(|error| report::print(error));
        rules.extend(own.map_err(|_| Failure::Reported)?);
    }
    Ok(if paths.is_empty() { rules } else { rules.split_off(rule::built_in().len()) })
}

fn check(rules: &[Rule]) -> Result<String, Failure> {
    let outcomes = rules.iter().flat_map(|rule| [run_cases(rule), check_soundness(rule)]);
    let errors: Vec<_> = outcomes.filter_map(Result::err).collect();
    errors.iter().for_each(|error| report::print(error));
    if !errors.is_empty() {
        return Err(Failure::Reported);
    }
    let tests: usize = rules.iter().map(|rule| rule.cases.len()).sum();
    Ok(format!("sound rules: {}\npassed tests: {tests}\n", rules.len()))
}

fn table(rules: &[Rule]) -> String {
    let row = |rule: &Rule| format!("| {} | `{}` | {} |\n", rule.name, rule.text(), rule.law);
    "| Name | Rule | Law |\n|---|---|---|\n".to_owned() + &rules.iter().map(row).collect::<String>()
}
