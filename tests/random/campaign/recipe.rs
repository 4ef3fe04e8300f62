//! How a program is built and started. Its seed decides that, so one seed repeats a failure.

use std::ops::Range;

use crate::front_end::Unwritten;

/// So many programs share their files and their process, at most.
const BATCH: u64 = 100;

const TARGET: &str = r#"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-pc-linux-gnu"
"#;

/// What runs ahead of gc-mlir.
#[derive(Clone, Copy)]
pub enum Ahead {
    Nothing,
    /// Nothing, and the files do not name their target.
    NoTarget,
    Llvm(&'static str),
    Mlir(&'static str),
}

const AHEAD: [Ahead; 8] = [
    Ahead::Nothing,
    Ahead::NoTarget,
    Ahead::Llvm("instcombine<no-verify-fixpoint>"),
    Ahead::Llvm("instcombine<no-verify-fixpoint>,sroa"),
    Ahead::Llvm("sroa,early-cse,loop-mssa(licm),gvn"),
    Ahead::Llvm("default<O2>"),
    Ahead::Mlir("--inline --canonicalize --cse"),
    Ahead::Mlir("--sroa --mem2reg --sccp --loop-invariant-code-motion --canonicalize"),
];

/// Their number and that of `AHEAD` have no common factor, so that each meets each.
const STRATEGIES: [&str; 7] = [
    "--strategy=gc-mlir",
    "--strategy=statepoint-example",
    "--strategy=gc-mlir --roots=frames",
    "--strategies=statepoint-example.mlir",
    "--strategy=gc-mlir --roots=relocates",
    "--strategy=statepoint-example",
    "--strategies=gc-mlir.mlir",
];

/// How a program is linked and started.
#[derive(Clone, Copy, PartialEq)]
pub struct Launch {
    pub link_flags: &'static str,
    pub loader: &'static str,
}

pub const USUAL_LAUNCH: Launch = Launch { link_flags: "", loader: "" };
const UNUSUAL_LAUNCHES: [Launch; 3] = [
    Launch { link_flags: "-static-pie", loader: "" },
    Launch { link_flags: "-no-pie -Wl,--gc-sections", loader: "" },
    Launch { link_flags: "", loader: "/lib64/ld-linux-x86-64.so.2" },
];

#[derive(Clone, Copy)]
pub struct Recipe {
    pub ahead: Ahead,
    pub strategy: &'static str,
    /// The level of optimisation for each collector in turn.
    pub levels: [u8; 2],
    pub unusual_launch: Launch,
}

/// Seeds take turns, so that a short run meets all that may run ahead.
fn batch_of(seed: u64) -> usize {
    let turns = AHEAD.len() as u64;
    (seed / (turns * BATCH) * turns + seed % turns) as usize
}

/// Groups the seeds that share a recipe.
pub fn batches(seeds: Range<u64>) -> Vec<Vec<u64>> {
    let mut seeds = Vec::from_iter(seeds);
    seeds.sort_by_key(|&seed| batch_of(seed));
    seeds.chunk_by(|&a, &b| batch_of(a) == batch_of(b)).map(<[u64]>::to_vec).collect()
}

impl Recipe {
    pub fn of(seed: u64) -> Self {
        let batch = batch_of(seed);
        Self {
            ahead: AHEAD[batch % AHEAD.len()],
            strategy: STRATEGIES[batch % STRATEGIES.len()],
            // The order changes from one round of `AHEAD` to the next, so that each meets each.
            levels: [[0, 2], [2, 0]][(batch + batch / AHEAD.len()) % 2],
            unusual_launch: UNUSUAL_LAUNCHES[batch % UNUSUAL_LAUNCHES.len()],
        }
    }

    /// The name and the text of the file that defines the strategy, if it is the front end's own.
    pub fn strategies(self) -> Option<(&'static str, String)> {
        let file = self.strategy.strip_prefix("--strategies=")?;
        let parent = file.trim_end_matches(".mlir");
        Some((
            file,
            format!("gc.strategy @mine extends {parent:?} {{references = [!llvm.ptr<10>]}}"),
        ))
    }

    /// A file as a front end with this recipe's strategy writes it.
    pub fn respell(self, text: String) -> String {
        let own = [
            ("gc \"statepoint-example\"", "gc \"mine\""),
            ("addrspace(1)", "addrspace(10)"),
            ("ni:1", "ni:10"),
        ];
        self.strategies().map_or(text.clone(), |_| {
            own.iter().fold(text, |text, (old, new)| text.replace(old, new))
        })
    }
}

impl Ahead {
    /// The first lines of each file.
    pub fn target(self) -> &'static str {
        if matches!(self, Self::NoTarget) { "" } else { TARGET }
    }

    pub fn unwritten(self) -> Unwritten {
        match self {
            Self::Nothing | Self::NoTarget => Unwritten::Null,
            Self::Llvm(_) | Self::Mlir(_) => Unwritten::Undefined,
        }
    }

    /// A command that takes a file and prints the input of gc-mlir.
    pub fn command(self) -> String {
        match self {
            Self::Nothing | Self::NoTarget => "cat".to_owned(),
            Self::Llvm(passes) => format!("opt -S -o - -passes='{passes}'"),
            Self::Mlir(passes) => format!("gc-mlir-opt {passes}"),
        }
    }

    /// The extension of a file that holds what the command prints.
    pub fn extension(self) -> &'static str {
        if matches!(self, Self::Mlir(_)) { "mlir" } else { "ll" }
    }
}
