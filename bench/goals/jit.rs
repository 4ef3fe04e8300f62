//! How soon `gc-mlir run --jit` reaches `main`, beside `gc-mlir run`.

use std::{
    io::Read,
    process::{Command, Stdio},
    time::Instant,
};

use crate::{
    row::{Goal, Row},
    run_time::source,
};

const TURNS: usize = 20;

/// Until the program's line arrives. Its `main` takes microseconds.
fn milliseconds(flags: &[&str]) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gc-mlir"));
    command.arg("run").args(flags).arg(source("examples/linked-list.mlir"));
    let start = Instant::now();
    let (mut child, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), [0; 18]);
    child.stdout.take().unwrap().read_exact(&mut line).unwrap();
    let elapsed = start.elapsed();
    assert!(child.wait().unwrap().success() && line == *b"first 1, sum 5050\n");
    elapsed.as_secs_f64() * 1e3
}

pub fn print() {
    let turns = (0..TURNS).map(|_| [milliseconds(&["--jit"]), milliseconds(&[])]);
    let [ours, peer] =
        turns.fold([f64::INFINITY; 2], |best, turn| [0, 1].map(|at| best[at].min(turn[at])));
    let measure = "`run --jit`, linked-list".to_owned();
    println!(
        "{}",
        Row { measure, peer_name: "`run`", unit: "ms", ours, peer, goal: Goal::AtMost(0.5) }
    );
}
