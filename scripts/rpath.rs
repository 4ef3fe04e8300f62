//! The build script of each package that links MLIR: the loader does not know where `libMLIR.so`
//! is.

/// Adds the directory of `libMLIR.so` to the run-time search path.
pub fn main() {
    let directory = std::env::var("DEP_GC_MLIR_SHIM_LIBRARY_DIR")
        .expect("the package depends on gc-mlir-dialects, which finds LLVM");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{directory}");
    println!("cargo::rerun-if-env-changed=DEP_GC_MLIR_SHIM_LIBRARY_DIR");
}
