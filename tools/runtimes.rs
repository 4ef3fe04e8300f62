//! Builds the runtime's static libraries, which travel inside the `gc-mlir` command.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// Names each library to the crate, in the variables `RUNTIME_LIBRARY` and `MMTK_LIBRARY`.
pub fn build(llvm_prefix: &str) {
    let runtime = library("gc-mlir-runtime", &[], llvm_prefix);
    println!("cargo::rustc-env=RUNTIME_LIBRARY={}", runtime.display());
    if env::var_os("CARGO_FEATURE_MMTK").is_some() {
        let mmtk = library("gc-mlir-mmtk", &["--features=mmtk"], llvm_prefix);
        println!("cargo::rustc-env=MMTK_LIBRARY={}", mmtk.display());
    }
    println!("cargo::rerun-if-changed=../runtime");
    println!("cargo::rerun-if-changed=../Cargo.lock");
}

fn library(package: &str, flags: &[&str], llvm_prefix: &str) -> PathBuf {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    // `OUT_DIR` changes with the features and the profile of the commands. These builds need not.
    let shared = out.ancestors().nth(4).filter(|target| target.join("CACHEDIR.TAG").exists());
    let target = shared.unwrap_or(&out).join("runtimes").join(package);
    run(Command::new(env::var_os("CARGO").expect("cargo sets it"))
        .args(["rustc", "--quiet", "--manifest-path=../Cargo.toml", "--package", package])
        .args(flags)
        .args(["--profile=runtime", "--crate-type=staticlib", "--target-dir"])
        .arg(&target)
        // A linter or an instrumented build of the commands must not reach built programs.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("RUSTC_WRAPPER")
        .env_remove("CARGO_BUILD_TARGET")
        .env("CARGO_INCREMENTAL", "0")
        // The collector unwinds through the runtime's own frames.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Cforce-unwind-tables"));

    // Each library has its own `std`, of which a few symbols stay global. A program may link both,
    // and Rust code of its own.
    let name = format!("lib{}.a", package.replace('-', "_"));
    run(Command::new(Path::new(llvm_prefix).join("bin/llvm-objcopy"))
        .args(["--strip-debug", "--remove-section=.llvmbc", "--weaken-symbol=rust_eh_personality"])
        .args(["--wildcard", "--localize-symbol=*3std*"])
        // It takes the loader's lock, whose holder may be waiting for a collection. `std` refers to
        // it weakly, and does without.
        .arg("--redefine-sym=__cxa_thread_atexit_impl=__gc_mlir_undefined")
        .args([target.join("runtime").join(&name), out.join(&name)]));
    out.join(name)
}

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
}
