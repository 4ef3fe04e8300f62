//! The command `gc-mlir-lsp`.

fn main() -> std::process::ExitCode {
    gc_mlir_tools::gc_mlir_lsp()
}
