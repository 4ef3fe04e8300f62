//! The command `gc-mlir-opt`.

fn main() -> std::process::ExitCode {
    gc_mlir_tools::gc_mlir_opt()
}
