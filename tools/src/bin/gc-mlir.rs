//! The command `gc-mlir`.

fn main() -> std::process::ExitCode {
    gc_mlir_tools::gc_mlir()
}
