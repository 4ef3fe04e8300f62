//! Builds the runtime's static libraries, which travel inside the `gc-mlir` command.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// Leaves each library in `OUT_DIR`.
pub fn build(llvm_prefix: &str) {
    finish(&compile("gc-mlir-runtime", &[]), "libgc_mlir_runtime.a", &[], llvm_prefix);
    if env::var_os("CARGO_FEATURE_MMTK").is_some() {
        // MMTk counts on a profile to inline its accesses to metadata, and is far slower without.
        let inlines = "-Cllvm-args=-inline-threshold=2000";
        let mmtk = compile("gc-mlir-mmtk", &["--features=mmtk", "--", inlines]);
        let maps = "--redefine-sym=mmap=gc_mlir_mmtk_map";
        finish(&mmtk, "libgc_mlir_mmtk.a", &[maps], llvm_prefix);
        // The runtime tells the plan by the name.
        let renames = "--redefine-sym=gc_mlir_mmtk=gc_mlir_mmtk_concurrent";
        finish(&mmtk, "libgc_mlir_mmtk_concurrent.a", &[maps, renames], llvm_prefix);
    }
    println!("cargo::rerun-if-changed=../runtime");
    println!("cargo::rerun-if-changed=../Cargo.lock");
}

fn out() -> PathBuf {
    env::var_os("OUT_DIR").expect("cargo sets it").into()
}

fn compile(package: &str, flags: &[&str]) -> PathBuf {
    let out = out();
    // `OUT_DIR` changes with the features and the profile of the commands. These builds need not.
    let shared = out.ancestors().nth(4).filter(|target| target.join("CACHEDIR.TAG").exists());
    let target = shared.unwrap_or(&out).join("runtimes").join(package);
    run(Command::new(env::var_os("CARGO").expect("cargo sets it"))
        .args(["rustc", "--quiet", "--manifest-path=../Cargo.toml", "--package", package])
        .args(["--profile=runtime", "--crate-type=staticlib", "--target-dir"])
        .arg(&target)
        .args(flags)
        // A linter or an instrumented build of the commands must not reach built programs.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("RUSTC_WRAPPER")
        .env_remove("CARGO_BUILD_TARGET")
        .env("CARGO_INCREMENTAL", "0")
        // The collector unwinds through the runtime's own frames.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Cforce-unwind-tables"));

    target.join(format!("runtime/lib{}.a", package.replace('-', "_")))
}

fn finish(compiled: &Path, name: &str, changes: &[&str], llvm_prefix: &str) {
    // Each library has its own `std`, of which a few symbols stay global. A program may link both,
    // and Rust code of its own.
    run(Command::new(Path::new(llvm_prefix).join("bin/llvm-objcopy"))
        .args(["--strip-debug", "--remove-section=.llvmbc", "--weaken-symbol=rust_eh_personality"])
        .args(["--wildcard", "--localize-symbol=*3std*"])
        // It takes the loader's lock, whose holder may be waiting for a collection. `std` refers to
        // it weakly, and does without.
        .arg("--redefine-sym=__cxa_thread_atexit_impl=__gc_mlir_undefined")
        .args(changes)
        .args([compiled, &out().join(name)]));
}

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "{command:?} failed");
}
