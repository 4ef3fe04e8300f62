//! `lambda INPUT OUTPUT` compiles a small Lisp to an object file, which `gc-mlir build` links.
//!
//! The language has integers, lists and closures of one parameter. All are on the heap, and nothing
//! here thinks about when they move. Nothing checks their types at run time.

mod compile;
mod syntax;

use std::{env, error::Error, fs, process::ExitCode};

use gc_mlir::{Options, Strategy};
use melior::{Context, dialect::DialectRegistry, utility};

fn main() -> ExitCode {
    let [_, input, output] = &Vec::from_iter(env::args())[..] else {
        eprintln!("usage: lambda INPUT OUTPUT");
        return ExitCode::from(2);
    };
    match build(input, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{input}: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build(input: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    gc_mlir::register_dialect(&registry);
    let context = Context::new_with_registry(&registry, true);
    for dialect in ["arith", "func", "scf"] {
        context.get_or_load_dialect(dialect);
    }

    let program = syntax::parse(&fs::read_to_string(input)?)?;
    let mut module = compile::program(&context, input, &program)?;
    // With one thread, only an allocation can start a collection.
    Strategy::new(&context, "lambda", "gc-mlir").polls(false).set_on(&mut module);

    let mut options = Options::default();
    options.debug_info = true;
    let object = gc_mlir::run_pipeline(&mut module, &options)?.emit_object()?;
    Ok(fs::write(output, object)?)
}
