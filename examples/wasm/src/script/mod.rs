//! Runs the specification's scripts.
//!
//! All the instances of a script become one program, with a function for each thing that the script
//! does. The program is told which to call, and says what has happened. That is compared here.

mod outcome;
mod plan;

use std::{
    fmt::{Display, Write},
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
};

use outcome::Outcome;
use plan::{Planner, Step};
use wast::{Wast, WastDirective, token::Span};

use crate::{
    error::{Error, Result},
    module,
    native::{self, Flags},
};

/// How the assertions have come out. Any other command that fails counts as failed too.
#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

/// Reports each failure on standard error.
pub fn run(path: &Path, flags: &Flags, tally: &mut Tally) {
    let outcome = fs::read(path).map_err(Error::io("read", path)).and_then(|bytes| {
        module::parse_text(path, &bytes, |buffer, text| {
            let directives = wast::parser::parse::<Wast>(buffer)?.directives;
            Ok(Script { path, text, tally: &mut *tally }.run(directives, flags))
        })?
    });
    if let Err(error) = outcome {
        eprintln!("{}: {error}", path.display());
        tally.failed += 1;
    }
}

struct Script<'a> {
    path: &'a Path,
    text: &'a str,
    tally: &'a mut Tally,
}

impl Script<'_> {
    fn run(&mut self, mut directives: Vec<WastDirective>, flags: &Flags) -> Result<()> {
        let (mut planner, mut actions) = (Planner::new(&mut directives)?, Vec::new());
        for directive in directives {
            let span = directive.span();
            match planner.plan(directive) {
                Ok(Step::Nothing) => {}
                Ok(Step::Passed) => self.tally.passed += 1,
                Ok(Step::Skipped) => self.tally.skipped += 1,
                Ok(Step::Perform(action)) => actions.push((span, action)),
                Err(error) => self.fail(span, error),
            }
        }

        let directory = native::scratch()?;
        let [program, commands] = ["program", "commands"].map(|name| directory.path().join(name));
        flags.build(planner.finish(), native::SCRIPT, &program)?;
        let mut lines = String::new();
        for (_, action) in &actions {
            let words = String::from_iter(action.arguments.iter().map(|word| format!(" {word:x}")));
            _ = writeln!(lines, "{:x} {:x}{words}", action.number, action.arguments.len());
        }
        let input = fs::write(&commands, lines).and_then(|()| File::open(&commands));
        let mut command = Command::new(&program);
        command.stdin(input.map_err(Error::io("write", commands))?).stderr(Stdio::inherit());
        let output = command.output().map_err(Error::io("run", program))?;

        let printed = String::from_utf8_lossy(&output.stdout);
        let mut outcomes = printed.lines().map(Outcome::read);
        for (span, action) in actions {
            match outcomes.next() {
                Some(outcome) if action.expected.allows(&outcome) => {
                    self.tally.passed += usize::from(action.is_assertion)
                }
                Some(outcome) => self
                    .fail(span, format!("expected {:x?}, but got {outcome:x?}", action.expected)),
                None => self.fail(span, format!("the program has ended with {}", output.status)),
            }
        }
        Ok(())
    }

    fn fail(&mut self, span: Span, reason: impl Display) {
        let (line, column) = span.linecol_in(self.text);
        eprintln!("{}:{}:{}: {reason}", self.path.display(), line + 1, column + 1);
        self.tally.failed += 1;
    }
}
