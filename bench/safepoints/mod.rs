//! What polls and statepoints cost at run time, beside the same code with no GC support.
//!
//! The peer is the same MLIR, lowered without any gc pass and compiled by `clang -O2`.

use std::{fs, path::Path, process::Command};

/// The seconds that one call of a kernel takes.
pub struct Figure {
    pub name: &'static str,
    pub ours: f64,
    pub plain: f64,
    /// The most that `ours / plain` should be.
    pub goal: f64,
}

/// In the order of `timer.c`.
const KERNELS: [(&str, f64); 3] =
    [("polled array sum", 1.05), ("recursive tree sum", 1.10), ("recursive tree size", 1.10)];

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// With `may_inline`, a small recursive function is copied into itself, which the peer does not do.
pub fn measure(may_inline: bool) -> Vec<Figure> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench/safepoints");
    let scratch = tempfile::tempdir().unwrap();
    let [kernels, plain, object, timer] =
        ["kernels.mlir", "plain.ll", "plain.o", "timer"].map(|n| scratch.path().join(n));
    let attributes = if may_inline { "" } else { "attributes {no_inline}" };
    let text = include_str!("kernels.mlir")
        .replace(": !node) -> i64 {", &format!(": !node) -> i64 {attributes} {{"));
    fs::write(&kernels, text).unwrap();

    let lowered =
        output_of(Command::new(env!("CARGO_BIN_EXE_gc-mlir-opt")).arg(&kernels).arg("--emit=llvm"));
    let unmanaged = lowered.replace(r#" gc "statepoint-example""#, "");
    fs::write(&plain, unmanaged.replace("@kernel_", "@plain_")).unwrap();
    let mut clang = Command::new(concat!(env!("LLVM_PREFIX"), "/bin/clang"));
    output_of(clang.args(["-O2", "-c", "-o"]).args([&object, &plain]));
    let mut build = Command::new(env!("CARGO_BIN_EXE_gc-mlir"));
    output_of(build.args(["build", "-o"]).args([
        &timer,
        &kernels,
        &object,
        &sources.join("timer.c"),
    ]));

    let times = output_of(&mut Command::new(timer));
    let figures = KERNELS.into_iter().zip(times.lines()).map(|((name, goal), line)| {
        let (ours, plain) = line.split_once(' ').unwrap();
        Figure { name, ours: ours.parse().unwrap(), plain: plain.parse().unwrap(), goal }
    });
    figures.collect()
}
