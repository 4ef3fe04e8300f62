//! Generates the dialect's C++ from ODS, compiles the shim, and links MLIR as a shared library.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each `mlir-tblgen` action, with the file that it writes.
const GENERATED: [(&str, &str); 6] = [
    ("-gen-dialect-decls", "GcDialect.h.inc"),
    ("-gen-dialect-defs", "GcDialect.cpp.inc"),
    ("-gen-typedef-decls", "GcTypes.h.inc"),
    ("-gen-typedef-defs", "GcTypes.cpp.inc"),
    ("-gen-op-decls", "GcOps.h.inc"),
    ("-gen-op-defs", "GcOps.cpp.inc"),
];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let prefix = llvm_prefix()?;
    generate(&prefix, &out)?;
    declare_shim(&prefix, &out)?;
    compile_shim(&prefix, &out)?;
    stand_in_for_c_library(&prefix.join("lib"), &out)?;

    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::metadata=prefix={}", prefix.display());
    println!("cargo::metadata=library_dir={}/lib", prefix.display());
    Ok(())
}

/// Finds LLVM where mlir-sys does.
fn llvm_prefix() -> Result<PathBuf> {
    match env::var_os("MLIR_SYS_220_PREFIX") {
        Some(prefix) => Ok(prefix.into()),
        None => Ok(run(Command::new("llvm-config").arg("--prefix"))?.into()),
    }
}

fn generate(prefix: &Path, out: &Path) -> Result<()> {
    let directory = out.join("gc-mlir");
    fs::create_dir_all(&directory)?;
    for (action, file) in GENERATED {
        run(Command::new(prefix.join("bin/mlir-tblgen"))
            .args([action, "-dialect=gc", "-typedefs-dialect=gc"])
            .args(["include/gc-mlir/GcOps.td", "-Iinclude", "-I"])
            .arg(prefix.join("include"))
            .arg("-o")
            .arg(directory.join(file)))?;
    }
    Ok(())
}

fn declare_shim(prefix: &Path, out: &Path) -> Result<()> {
    let declarations = bindgen::builder()
        .header("shim/Shim.h")
        .clang_args(["-xc++", &format!("-I{}/include", prefix.display())])
        .allowlist_item("[gG]c[A-Z].*")
        .allowlist_recursively(false)
        .rustified_enum(".*");
    Ok(declarations.generate()?.write_to_file(out.join("shim.rs"))?)
}

fn compile_shim(prefix: &Path, out: &Path) -> Result<()> {
    // The variable may name a wrapper of the same compiler, such as a cache's.
    let compiler = env::var_os("GC_MLIR_CLANG").map_or(prefix.join("bin/clang++"), PathBuf::from);
    cc::Build::new()
        .cpp(true)
        // Trait ids come from type names as the compiler spells them, so with g++ they would differ
        // from those in libMLIR and ops would silently lose their traits.
        .compiler(compiler)
        .std("c++17")
        .opt_level(2)
        .debug(false)
        .define("NDEBUG", None)
        .flag("-fno-exceptions")
        .flag("-Wno-unused-parameter")
        .flag(format!("-isystem{}/include", prefix.display()))
        .include("include")
        .include(out)
        .files(files_in(Path::new("shim"), |name| name.ends_with(".cpp"))?)
        .try_compile("gc_mlir_shim")?;
    Ok(())
}

/// mlir-sys links `libMLIR-C.so`, which Debian lacks: a linker script of that name lists its parts.
fn stand_in_for_c_library(libraries: &Path, out: &Path) -> Result<()> {
    let mut parts =
        files_in(libraries, |name| name.starts_with("libMLIRCAPI") && name.ends_with(".a"))?;
    parts.push(libraries.join("libMLIR.so"));
    let quoted: Vec<String> = parts.iter().map(|part| format!("\"{}\"", part.display())).collect();
    let script = format!("GROUP({})\n", quoted.join(" "));
    Ok(fs::write(out.join("libMLIR-C.so"), script)?)
}

fn files_in(directory: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(&wanted) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

fn run(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .map_err(|error| format!("cannot run {command:?}: {error}; `make build` installs it"))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?} failed:\n{message}").into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
