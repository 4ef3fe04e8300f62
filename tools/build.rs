//! Links the commands with MLIR.

use std::env;

#[path = "../scripts/exports.rs"]
mod exports;
#[path = "../scripts/rpath.rs"]
mod rpath;

fn main() {
    rpath::main();
    for pattern in exports::DIALECT_SYMBOLS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={pattern}");
    }
    let prefix = env::var("DEP_GC_MLIR_SHIM_PREFIX").expect("gc-mlir-dialects sets it");
    println!("cargo::rustc-env=LLVM_PREFIX={prefix}");
}
