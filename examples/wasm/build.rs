//! Tells the loader where `libMLIR.so` is.

fn main() {
    let prefix = std::env::var("MLIR_SYS_220_PREFIX").expect("it names the prefix of MLIR 22");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
}
