//! The environment variables that steer the random tests.

use std::{env, path::Path};

use crate::support;

fn number(name: &str) -> Option<usize> {
    env::var(name).ok().map(|number| number.parse().expect(name))
}

/// How many programs to try.
pub fn programs() -> Option<usize> {
    number("RANDOM_PROGRAMS")
}

/// Where to start. A program of the front end has a seed of its own, and the next has the next.
pub fn seed() -> Option<usize> {
    number("RANDOM_SEED")
}

/// Whether to list all failures of the front end's programs, instead of shrinking the first.
pub fn keep_going() -> bool {
    number("RANDOM_KEEP_GOING").is_some_and(|number| number != 0)
}

/// [`support::shell`], with the commands in the directory `RANDOM_COMMANDS` if that is set.
pub fn shell(script: &str, scratch: &Path) -> Result<String, String> {
    let Some(directory) = env::var_os("RANDOM_COMMANDS") else {
        return support::shell(script, scratch);
    };
    let command = support::root().join(directory).join("gc-mlir");
    assert!(command.is_file(), "RANDOM_COMMANDS: there is no {}", command.display());
    support::shell(&format!("PATH=$(realpath \"$RANDOM_COMMANDS\"):$PATH\n{script}"), scratch)
}
