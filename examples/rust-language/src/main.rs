//! `lambda INPUT OUTPUT` compiles a small Lisp to an object file, which `gc-mlir build` links. Without
//! arguments it reads one expression after another, and runs each at once.
//!
//! The language has integers, lists and closures of one parameter. All are on the heap, and nothing
//! here thinks about when they move. Nothing checks their types at run time.

mod compile;
mod repl;
mod syntax;

use std::{env, error::Error, fs, process::ExitCode};

use gc_mlir::Options;
use melior::{Context, dialect::DialectRegistry, utility};

fn main() -> ExitCode {
    let outcome = match &Vec::from_iter(env::args())[1..] {
        [] => repl::run().map_err(|error| error.to_string()),
        [input, output] => build(input, output).map_err(|error| format!("{input}: {error}")),
        _ => {
            eprintln!("usage: lambda [INPUT OUTPUT]");
            return ExitCode::from(2);
        }
    };
    outcome
        .inspect_err(|message| eprintln!("{message}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn context() -> Context {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    gc_mlir::register_dialect(&registry);
    let context = Context::new_with_registry(&registry, true);
    for dialect in ["arith", "func", "scf"] {
        context.get_or_load_dialect(dialect);
    }
    context
}

fn build(input: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let context = context();
    let program = syntax::parse(&fs::read_to_string(input)?)?;
    let (mut module, _) = compile::program(&context, input, &program, &Default::default())?;

    let mut options = Options::default();
    options.debug_info = true;
    let object = gc_mlir::run_pipeline(&mut module, &options)?.emit_object()?;
    Ok(fs::write(output, object)?)
}
