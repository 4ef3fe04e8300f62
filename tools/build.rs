//! Builds the runtime library, which travels inside the `gc-mlir` command.

use std::{env, path::Path, process::Command};

#[path = "../scripts/exports.rs"]
mod exports;
#[path = "../scripts/rpath.rs"]
mod rpath;

fn main() {
    rpath::main();
    for pattern in exports::DIALECT_SYMBOLS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={pattern}");
    }
    let variable = |name| env::var(name).expect("cargo and gc-mlir-dialects set it");
    let prefix = variable("DEP_GC_MLIR_SHIM_PREFIX");
    println!("cargo::rustc-env=LLVM_PREFIX={prefix}");

    let target = Path::new(&variable("OUT_DIR")).join("runtime");
    let status = Command::new(variable("CARGO"))
        .args(["rustc", "--quiet", "--manifest-path=../runtime/Cargo.toml"])
        .args(["--profile=runtime", "--crate-type=staticlib", "--target-dir"])
        .arg(&target)
        // A linter or an instrumented build of the commands must not reach built programs.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_TARGET")
        // The collector unwinds through the runtime's own frames.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Cforce-unwind-tables")
        .status()
        .expect("cargo can be run");
    assert!(status.success(), "the runtime did not build");

    let library = target.join("runtime/libgc_mlir_runtime.a");
    println!("cargo::rustc-env=RUNTIME_LIBRARY={}", library.display());
    println!("cargo::rerun-if-changed=../runtime");
    println!("cargo::rerun-if-changed=../Cargo.lock");
}
