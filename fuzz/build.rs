//! Only the target that reads programs links MLIR.

#[path = "../scripts/rpath.rs"]
mod rpath;

fn main() {
    if cfg!(feature = "read") {
        rpath::main();
    }
}
