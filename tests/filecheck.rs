//! Runs the `RUN:` lines of every `.mlir`, `.ll` and `.test` file in this folder, as lit would.
//!
//! `%s` is the file, `%S` its folder and `%t` a path prefix for scratch files. A line that ends in
//! a backslash goes on in the next. Folders named `inputs` hold files that tests use.

mod support;

use std::{fs, path::Path, process::ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let folder = support::root().join("tests");
    let is_test = |path: &Path| {
        path.extension().is_some_and(|ending| ["ll", "mlir", "test"].iter().any(|e| ending == *e))
            && !path.iter().any(|part| part == "inputs")
    };
    let trials = support::files_below(&folder).into_iter().filter_map(|path| {
        let name = path.strip_prefix(&folder).unwrap().to_owned();
        is_test(&name).then(|| Trial::test(name.display().to_string(), move || run(&name)))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn run(name: &Path) -> Result<(), Failed> {
    let path = Path::new("tests").join(name);
    let text = fs::read_to_string(support::root().join(&path))?;
    let lines: Vec<&str> =
        text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1)).collect();
    if lines.is_empty() {
        return Err("the file has no RUN line".into());
    }
    let scratch = tempfile::tempdir()?;
    // Each line is a script of its own, so that none can hide the failure of another.
    for line in lines.join("\n").replace("\\\n", " ").lines() {
        let script = line
            .replace("%s", &path.to_string_lossy())
            .replace("%S", &path.parent().unwrap().to_string_lossy())
            .replace("%t", &scratch.path().join("t").to_string_lossy());
        support::shell(&script, scratch.path())?;
    }
    Ok(())
}
