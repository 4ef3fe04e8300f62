//! Makes the plug-in a library that others can link with, too.

use std::{env, fs, path::Path};

#[path = "../../scripts/exports.rs"]
mod exports;
#[path = "../../scripts/rpath.rs"]
mod rpath;

fn main() {
    rpath::main();
    println!("cargo::rustc-link-arg=-Wl,-soname,libgc_mlir_plugin.so");
    // rustc's own version script hides all but the Rust entry points. LLD, its linker, takes two.
    let script = Path::new(&env::var("OUT_DIR").expect("cargo sets it")).join("exports");
    let text = format!("{{ global: {}; }};\n", exports::DIALECT_SYMBOLS.join("; "));
    fs::write(&script, text).expect("the build directory can be written");
    println!("cargo::rustc-link-arg=-Wl,--version-script={}", script.display());
}
