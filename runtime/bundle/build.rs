//! Builds the runtime's libraries, and leaves them in `OUT_DIR`.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

const RUNTIME: &str = "libgc_mlir_runtime.a";

fn main() {
    finish(&compile("gc-mlir-runtime", &[]), RUNTIME, &[]);
    run(llvm_tool("clang++")
        .args(["-c", "-O2", "-std=c++17", "-fPIC", "-fno-exceptions", "-DNDEBUG", "engine.cpp"])
        .arg("-isystem")
        .arg(llvm_prefix().join("include"))
        .arg("-o")
        .arg(out().join("engine.o")));
    link_shared("libgc_mlir_jit.so", None);
    if env::var_os("CARGO_FEATURE_MMTK").is_some() {
        // MMTk counts on a profile to inline its accesses to metadata, and is far slower without.
        let inlines = "-Cllvm-args=-inline-threshold=2000";
        let mmtk = compile("gc-mlir-mmtk", &["--features=mmtk", "--", inlines]);
        for plan in ["mmtk", "mmtk_concurrent"] {
            // The runtime tells the plan by the name.
            let symbol = format!("gc_mlir_{plan}");
            let renames = format!("--redefine-sym=gc_mlir_mmtk={symbol}");
            finish(
                &mmtk,
                &format!("lib{symbol}.a"),
                &["--redefine-sym=mmap=gc_mlir_mmtk_map", &renames],
            );
            link_shared(&format!("libgc_mlir_jit_{plan}.so"), Some(&symbol));
        }
    }
    for input in [
        "engine.cpp",
        "exports",
        "../Cargo.toml",
        "../src",
        "../heap",
        "../maps",
        "../mmtk",
        "../../Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
}

/// Finds LLVM where mlir-sys does.
fn llvm_prefix() -> PathBuf {
    env::var_os("MLIR_SYS_220_PREFIX").map(PathBuf::from).unwrap_or_else(|| {
        let answer = Command::new("llvm-config").arg("--prefix").output();
        String::from_utf8_lossy(&answer.expect("MLIR_SYS_220_PREFIX names LLVM 22").stdout)
            .trim()
            .into()
    })
}

fn llvm_tool(name: &str) -> Command {
    Command::new(llvm_prefix().join("bin").join(name))
}

/// `collector` is the symbol of a library of that name.
fn link_shared(name: &str, collector: Option<&str>) {
    let own =
        collector.map(|symbol| [format!("lib{symbol}.a"), format!("-Wl,--undefined={symbol}")]);
    let exports = Path::new(env!("CARGO_MANIFEST_DIR")).join("exports");
    run(llvm_tool("clang++")
        .current_dir(out())
        .args(["-shared", "-o", name, "engine.o", RUNTIME])
        .args(own.into_iter().flatten())
        .args(["-Xlinker", "--version-script", "-Xlinker"])
        .arg(exports)
        // Only a process with an engine calls what the glue needs of LLVM, or need have that.
        .arg(format!("-Wl,-soname,{name},-z,lazy,-z,nodelete,--gc-sections,--eh-frame-hdr")));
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
        .args(["rustc", "--quiet", "--manifest-path=../../Cargo.toml", "--package", package])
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

fn finish(compiled: &Path, name: &str, changes: &[&str]) {
    // Each library has its own `std`, of which a few symbols stay global. A program may link both,
    // and Rust code of its own.
    run(llvm_tool("llvm-objcopy")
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
