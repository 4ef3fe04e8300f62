//! `gc-mlir`: compiles MLIR to native programs, and runs them.

mod link;

use std::{
    ffi::OsString,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    sync::Arc,
};

use clap::{Args, Parser, ValueEnum};
use gc_mlir::{Options, commands};
use gc_mlir_dialects::driver;
use link::Linker;

use crate::{
    failure::{self, Failure},
    files::{self, Source, Usage},
    rules,
    session::{self, Session, Strictness},
};

/// Compiles MLIR with managed references to x86-64 programs that have a moving collector.
#[derive(Parser)]
#[command(name = "gc-mlir", version)]
enum Action {
    /// Compile, and link with the runtime
    Build {
        #[command(flatten)]
        build: Build,

        /// Where to write [default: the first file's name, without its ending or with .o]
        #[arg(short, value_name = "OUT")]
        output: Option<PathBuf>,

        /// Stop at an object file
        #[arg(short = 'c')]
        object_only: bool,
    },
    /// Build in a temporary place, and run. GC_MLIR_STRESS=1 collects at every safepoint
    Run {
        #[command(flatten)]
        build: Build,

        /// Arguments for the program
        #[arg(last = true, value_name = "ARGS")]
        arguments: Vec<OsString>,
    },
    /// Test or list rewrite rules
    #[command(subcommand)]
    Rules(rules::Action),
}

#[derive(Args)]
struct Build {
    /// MLIR or LLVM IR; files that end in .o, .a, .so, .c or .s go to the C compiler
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,

    /// How hard to optimise, from 0 to 3
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,

    /// Use this strategy, whatever the input names
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,

    /// Add the rewrite rules in this file
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,

    /// Turn the locations of ops into DWARF line tables
    #[arg(short = 'g', overrides_with = "debug_info")]
    debug_info: bool,

    /// The collector to link
    #[arg(long, value_name = "NAME", default_value = "semispace")]
    collector: Collector,

    #[command(flatten)]
    strictness: Strictness,
}

#[derive(Clone, Copy, ValueEnum)]
enum Collector {
    Semispace,
}

/// Runs `gc-mlir` on the process's arguments.
pub fn main() -> ExitCode {
    failure::run(|| {
        gc_mlir::register_passes();
        driver::apply_upstream_options("gc-mlir", &[]).map_err(Failure::Usage)?;
        match Action::parse() {
            Action::Build { build, output, object_only: true } => {
                build.write_objects(output.as_deref())?
            }
            Action::Build { build, output, .. } => build.write_program(output)?,
            Action::Run { build, arguments } => return build.run(&arguments),
            Action::Rules(action) => action.run()?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn is_native(input: &Path) -> bool {
    (input.extension())
        .is_some_and(|ending| ["a", "c", "o", "s", "so"].iter().any(|e| ending == *e))
}

/// The name of `input`, in the current directory and with another ending.
fn default_output(input: &Path, ending: &str) -> PathBuf {
    let name = input.file_name().filter(|_| !files::is_standard_stream(input));
    name.map_or("a.out".into(), |name| Path::new(name).with_extension(ending))
}

impl Build {
    fn compile(&self, path: &Path) -> Result<Vec<u8>, Failure> {
        let input = Arc::new(Source::read(path)?);
        let session = Session::new(&input, self.strictness);
        let mut module = session.parse(&input.bytes)?;
        let passes = session::pass_manager(&session.context)?;
        let lowered = commands::run_pipeline_with(&passes, &mut module, &self.options())?;
        session.check()?;
        let object = session::in_llvm(|| lowered.emit_object())?;
        session.check()?;
        Ok(object)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.level = self.level;
        options.strategy.clone_from(&self.strategy);
        options.rules.clone_from(&self.rules);
        options.debug_info = self.debug_info;
        options.collector = match self.collector {
            Collector::Semispace => gc_mlir::Collector::Semispace,
        };
        options
    }

    fn refuse_to_overwrite_input(&self, output: &Path) -> Result<(), Failure> {
        let same = |input: &PathBuf| input.canonicalize().ok() == output.canonicalize().ok();
        if output.exists() && self.inputs.iter().any(same) {
            let name = output.display();
            return Err(Failure::Usage(format!("{name} is an input: name another output with -o")));
        }
        Ok(())
    }

    fn write_objects(&self, output: Option<&Path>) -> Result<(), Failure> {
        if let Some(native) = self.inputs.iter().find(|input| is_native(input)) {
            let message = format!("-c compiles MLIR, which {} is not", native.display());
            return Err(Failure::Usage(message));
        }
        let name =
            |input: &PathBuf| output.map_or_else(|| default_output(input, "o"), Path::to_owned);
        let outputs: Vec<PathBuf> = self.inputs.iter().map(name).collect();
        for (index, output) in outputs.iter().enumerate() {
            self.refuse_to_overwrite_input(output)?;
            if outputs[..index].contains(output) {
                let name = output.display();
                let message = format!("-c would write several objects to {name}: build each alone");
                return Err(Failure::Usage(message));
            }
        }
        let objects = self.inputs.iter().map(|input| self.compile(input));
        let objects = objects.collect::<Result<Vec<_>, _>>()?;
        let mut pairs = outputs.iter().zip(objects);
        pairs.try_for_each(|(output, object)| files::write(output, &object, Usage::Data))
    }

    fn link(&self) -> Result<link::Program, Failure> {
        let mut linker = Linker::new()?;
        for input in &self.inputs {
            match is_native(input) {
                true => linker.add_file(input)?,
                false => linker.add_object(&self.compile(input)?)?,
            }
        }
        match self.collector {
            Collector::Semispace => linker.link(include_bytes!(env!("RUNTIME_LIBRARY"))),
        }
    }

    fn write_program(&self, output: Option<PathBuf>) -> Result<(), Failure> {
        let output = output.unwrap_or_else(|| default_output(&self.inputs[0], ""));
        self.refuse_to_overwrite_input(&output)?;
        files::write(&output, &self.link()?.read()?, Usage::Program)
    }

    /// Ends with the program's status, or as a shell does if a signal ended the program.
    fn run(&self, arguments: &[OsString]) -> Result<ExitCode, Failure> {
        let program = self.link()?;
        let launched = Command::new(program.path()).args(arguments).status();
        let status = launched.map_err(|reason| Failure::Launch {
            program: program.path().display().to_string(),
            reason,
        })?;
        let code = status.code().unwrap_or_else(|| {
            eprintln!("gc-mlir: the program ended with {status}");
            128 + status.signal().unwrap_or_default()
        });
        Ok(ExitCode::from(code as u8))
    }
}
