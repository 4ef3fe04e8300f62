//! Runs one pass once, ours or LLVM's, on one thread, and gives the time of the pass alone.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use gc_mlir::commands::{self, Format};
use gc_mlir_dialects::ir::Op;
use melior::{
    Context,
    dialect::DialectRegistry,
    ir::Module,
    ir::operation::OperationMutLike,
    pass::PassManager,
    utility::{parse_pass_pipeline, register_all_dialects},
};

/// A run of `opt` that takes longer is given up.
pub const PEER_LIMIT_SECONDS: u32 = 20;

/// One of LLVM's programs.
pub fn tool(name: &str) -> PathBuf {
    Path::new(env!("LLVM_PREFIX")).join("bin").join(name)
}

pub fn context() -> Context {
    let registry = DialectRegistry::new();
    register_all_dialects(&registry);
    gc_mlir::register_dialect(&registry);
    gc_mlir::register_passes();
    let context = Context::new_with_registry(&registry, false);
    context.attach_diagnostic_handler(|_| true);
    context
}

pub fn import<'c>(context: &'c Context, llvm_ir: &Path) -> Module<'c> {
    let (name, bytes) = (llvm_ir.to_string_lossy(), fs::read(llvm_ir).unwrap());
    let mut module = commands::read(context, &name, &bytes, Format::LlvmText).unwrap();
    // The real programs are C, which keeps pointers anywhere.
    module
        .as_operation_mut()
        .set_attribute(commands::ALLOW_UNSAFE, melior::ir::Attribute::unit(context));
    module
}

/// Runs `pass` on a copy of `input`. Returns the time and the result.
pub fn ours<'c>(context: &'c Context, input: &Module<'c>, pass: &str) -> (Duration, Module<'c>) {
    let mut module = Module::from_operation((*input.as_operation()).clone()).unwrap();
    let passes = PassManager::new(context);
    let pipeline = format!("builtin.module({pass})");
    parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline).unwrap();
    passes.enable_verifier(false);
    let start = Instant::now();
    passes.run(&mut module).unwrap();
    (start.elapsed(), module)
}

/// Runs `opt`, unless that takes too long. The time is all that `-time-passes` reports for passes
/// and the analyses that they ask for.
pub fn peer(input: &Path, passes: &str, output: &Path) -> Option<Duration> {
    let run = Command::new("timeout")
        .arg(PEER_LIMIT_SECONDS.to_string())
        .arg(tool("opt"))
        .args(["-time-passes", "-disable-verify", "-passes", passes, "-o"])
        .args([output, input])
        .output()
        .unwrap();
    if run.status.code() == Some(124) {
        return None;
    }
    let report = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.success(), "opt failed: {report}");
    let tables = report.split("execution timing report").skip(1);
    let rows = tables.flat_map(|table| table.lines().take_while(|row| !row.ends_with(" Total")));
    // A row ends with its wall time, that time's share in brackets, and its name.
    let seconds = rows.filter(|row| !row.contains("BitcodeWriter")).filter_map(|row| {
        let (times, _) = row.rsplit_once("%)")?;
        times.rsplit_once('(')?.0.split_whitespace().last()?.parse::<f64>().ok()
    });
    Some(Duration::from_secs_f64(seconds.sum()))
}

pub fn our_relocates(module: &Module) -> usize {
    Op::of_module(module).descendants().filter(|op| op.is("gc.relocate")).count()
}

pub fn peer_relocates(bitcode: &Path) -> usize {
    let text = Command::new(tool("llvm-dis")).arg(bitcode).arg("-o=-").output().unwrap().stdout;
    let text = String::from_utf8_lossy(&text);
    text.lines()
        .filter(|line| line.contains("call ") && line.contains("@llvm.experimental.gc.relocate"))
        .count()
}
