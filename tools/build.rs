//! Links the commands with MLIR, and builds the runtime for them.

use std::env;

#[path = "../scripts/exports.rs"]
mod exports;
#[path = "../scripts/rpath.rs"]
mod rpath;
mod runtimes;

fn main() {
    rpath::main();
    for pattern in exports::DIALECT_SYMBOLS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={pattern}");
    }
    let variable = |name| env::var(name).expect("cargo and gc-mlir-dialects set it");
    let prefix = variable("DEP_GC_MLIR_SHIM_PREFIX");
    println!("cargo::rustc-env=LLVM_PREFIX={prefix}");
    runtimes::build(&prefix);
}
