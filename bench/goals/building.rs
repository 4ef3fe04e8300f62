//! From source to object: `gc-mlir build` beside LLVM's tools in their best order.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use object::{Object, ObjectSection, SectionKind};

use crate::{
    contestants::tool,
    row::{Goal, NO_GC, Row},
    run_time,
};

const PEER: &str = "LLVM's best order";
const PEER_PASSES: &str = "default<O2>,function(place-safepoints),rewrite-statepoints-for-gc,\
                           function(instcombine<no-verify-fixpoint>)";

/// The exit status of `timeout`.
const TIMED_OUT: i32 = 124;

#[derive(Default)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
    code_kilobytes: f64,
    map_kilobytes: f64,
    was_stopped: bool,
}

/// Runs `commands` one after the other, the last of which writes the object that it is told to.
pub fn cost(mut commands: Vec<Command>) -> Cost {
    let output = tempfile::NamedTempFile::new().unwrap();
    commands.last_mut().unwrap().arg("-o").arg(output.path());
    let (start, mut cost) = (Instant::now(), Cost::default());
    for command in commands {
        let ended = run_time::watch(&command, Stdio::null());
        cost.was_stopped = ended.status.code() == Some(TIMED_OUT);
        assert!(ended.status.success() || cost.was_stopped, "{command:?} failed");
        cost.cpu_seconds += ended.cpu_seconds;
        cost.peak_megabytes = cost.peak_megabytes.max(ended.peak_bytes as f64 / 1e6);
    }
    cost.seconds = start.elapsed().as_secs_f64();
    if cost.was_stopped {
        return cost;
    }

    let bytes = fs::read(output.path()).unwrap();
    for section in
        object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*bytes).unwrap().sections()
    {
        let kilobytes = section.size() as f64 / 1e3;
        match section.name().unwrap() {
            ".llvm_stackmaps" | "gc_mlir_maps" => cost.map_kilobytes += kilobytes,
            _ if section.kind() == SectionKind::Text => cost.code_kilobytes += kilobytes,
            _ => {}
        }
    }
    cost
}

pub fn ours(source: &Path) -> Cost {
    let mut build = Command::new(env!("CARGO_BIN_EXE_gc-mlir"));
    build.args(["build", "-c", "-O2", "--strategy=gc-mlir", "--allow-unsafe"]).arg(source);
    cost(vec![build])
}

/// `llc` is stopped after `seconds`, unless that is 0.
fn peer(source: &Path, passes: &str, seconds: u32) -> Cost {
    let bitcode = tempfile::NamedTempFile::new().unwrap();
    let (mut opt, mut llc) = (Command::new(tool("opt")), Command::new("timeout"));
    opt.args(["-passes", passes, "-o"]).args([bitcode.path(), source]);
    llc.arg(seconds.to_string())
        .arg(tool("llc"))
        .args(["-O2", "-filetype=obj"])
        .arg(bitcode.path());
    cost(vec![opt, llc])
}

/// The same program with no polls and no statepoints.
pub fn without_gc(source: &Path) -> Cost {
    let plain = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    let text = fs::read_to_string(source).unwrap();
    let text = text.replace(r#" gc "statepoint-example""#, "").replace(r#" gc "gc-mlir""#, "");
    fs::write(&plain, text).unwrap();
    peer(plain.path(), "default<O2>", 0)
}

/// The rows for a real program, with the goals for its time and for its code.
pub fn real_program(name: &str, source: &Path, [time, code]: [Goal; 2]) -> [Row; 5] {
    let (ours, peer) = (ours(source), peer(source, PEER_PASSES, 0));
    let row = |what: &str, unit, figure: fn(&Cost) -> f64, goal| {
        let measure = format!("`build`, {name}: {what}");
        Row { measure, peer_name: PEER, unit, ours: figure(&ours), peer: figure(&peer), goal }
    };
    [
        row("wall time", "s", |cost| cost.seconds, time),
        row("code", "kB", |cost| cost.code_kilobytes, code),
        Row {
            peer_name: NO_GC,
            peer: without_gc(source).code_kilobytes,
            ..row("code", "kB", |cost| cost.code_kilobytes, Goal::None)
        },
        row("stack maps", "kB", |cost| cost.map_kilobytes, Goal::AtMost(0.1)),
        row("peak memory", "MB", |cost| cost.peak_megabytes, Goal::AtMost(2.0)),
    ]
}

/// The row for an input on which the peer takes so long that it may be stopped.
pub fn time(name: &str, source: &Path, goal: Goal) -> Row {
    let (measure, ours, peer) =
        (format!("`build`, {name}: wall time"), ours(source), peer(source, PEER_PASSES, 60));
    let peer_name = if peer.was_stopped { "LLVM's best order, stopped" } else { PEER };
    Row { measure, peer_name, unit: "s", ours: ours.seconds, peer: peer.seconds, goal }
}
