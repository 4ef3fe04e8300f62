//! Runs the `RUN:` lines of every `.mlir`, `.ll` and `.test` file in this folder, as lit would.
//!
//! `%s` is the file, `%S` its folder and `%t` a path prefix for scratch files. A line that ends in
//! a backslash goes on in the next. Folders named `inputs` hold files that tests use. A file that
//! says `REQUIRES: mmtk` runs only with that Cargo feature.
//!
//! The tests of the passes run a second time, as `mlir-opt/NAME`, through the plug-in.

mod support;

use std::{fs, path::Path, process::ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

const PASS_FOLDERS: [&str; 9] = [
    "expand",
    "foreign",
    "lower",
    "place",
    "predicates",
    "reveal",
    "rewrite",
    "simplify",
    "verify",
];

/// What runs the passes in a line that names `gc-mlir-opt`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Host {
    Own,
    StockMlirOpt,
}

fn main() -> ExitCode {
    let folder = support::root().join("tests");
    let is_test = |path: &Path| {
        path.extension().is_some_and(|ending| ["ll", "mlir", "test"].iter().any(|e| ending == *e))
            && !path.iter().any(|part| part == "inputs")
    };
    let mut trials = Vec::new();
    for path in support::files_below(&folder) {
        let name = path.strip_prefix(&folder).unwrap();
        let mut add = |prefix, host| {
            let name = name.to_owned();
            let needs_mmtk = fs::read_to_string(&path).unwrap().contains("REQUIRES: mmtk");
            let trial =
                Trial::test(format!("{prefix}{}", name.display()), move || run(&name, host));
            trials.push(trial.with_ignored_flag(needs_mmtk && !cfg!(feature = "mmtk")));
        };
        if is_test(name) {
            add("", Host::Own);
            if PASS_FOLDERS.iter().any(|folder| name.starts_with(folder)) {
                add("mlir-opt/", Host::StockMlirOpt);
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run(name: &Path, host: Host) -> Result<(), Failed> {
    let path = Path::new("tests").join(name);
    let text = fs::read_to_string(support::root().join(&path))?;
    let lines: Vec<&str> =
        text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1)).collect();
    let (scratch, mut has_run) = (tempfile::tempdir()?, false);
    // Each line is a script of its own, so that none can hide the failure of another.
    for line in lines.join("\n").replace("\\\n", " ").lines() {
        let script = line
            .replace("%s", &path.to_string_lossy())
            .replace("%S", &path.parent().unwrap().to_string_lossy())
            .replace("%t", &scratch.path().join("t").to_string_lossy());
        let script = match host {
            Host::Own => script,
            // Building the same program again would show nothing about the plug-in.
            Host::StockMlirOpt if line.trim_start().starts_with("native ") => continue,
            Host::StockMlirOpt => format!("source tests/support/stock-mlir-opt.sh\n{script}"),
        };
        support::shell(&script, scratch.path())?;
        has_run |= host == Host::Own || line.contains("gc-mlir-opt");
    }
    if has_run { Ok(()) } else { Err("no RUN line tests anything here".into()) }
}
