//! `gc-mlir build` and `run`: compiles MLIR to native programs, and runs them.

mod collector;
mod layouts;
mod link;

use std::{
    ffi::OsString,
    fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
pub use collector::write_runtime;
use gc_mlir::Collector;
use link::Linker;

use crate::{
    compile::Flags,
    failure::Failure,
    files::{self, Usage},
};

#[derive(Args)]
pub struct Build {
    /// MLIR or LLVM IR; files that end in .o, .a, .so, .c or .s go to the C compiler
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    pub flags: Flags,

    /// Add the rewrite rules in this file
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,

    /// Turn the locations of ops into DWARF line tables
    #[arg(short = 'g', overrides_with = "debug_info")]
    debug_info: bool,

    /// The collector to build for, and to link
    #[arg(long, value_name = "NAME", default_value = "semispace")]
    #[arg(value_parser = PossibleValuesParser::new(Collector::ALL.iter().map(|it| it.name()))
        .try_map(|name| name.parse::<Collector>()))]
    collector: Collector,
}

fn is_native(input: &Path) -> bool {
    (input.extension())
        .is_some_and(|ending| ["a", "c", "o", "s", "so"].iter().any(|e| ending == *e))
}

/// The objects in an archive, or else the file itself.
fn members_of(bytes: &[u8]) -> Vec<&[u8]> {
    match object::read::archive::ArchiveFile::parse(bytes) {
        Ok(archive) => archive.members().filter_map(|it| it.ok()?.data(bytes).ok()).collect(),
        Err(_) => vec![bytes],
    }
}

/// The name of `input`, in the current directory and with another ending.
fn default_output(input: &Path, ending: &str) -> PathBuf {
    let name = input.file_name().filter(|_| !files::is_standard_stream(input));
    name.map_or("a.out".into(), |name| Path::new(name).with_extension(ending))
}

impl Build {
    /// An object for each input that is not native, in order.
    fn compile(&self) -> Result<Vec<Vec<u8>>, Failure> {
        let mut options = self.flags.options();
        options.rules.clone_from(&self.rules);
        options.debug_info = self.debug_info;
        options.collector = self.collector;
        let paths = self.inputs.iter().map(PathBuf::as_path).filter(|path| !is_native(path));
        self.flags.compile(&Vec::from_iter(paths), &options)
    }

    fn refuse_to_overwrite_input(&self, output: &Path) -> Result<(), Failure> {
        self.inputs.iter().try_for_each(|input| files::refuse_to_overwrite(input, output))
    }

    pub fn write_objects(&self, output: Option<&Path>) -> Result<(), Failure> {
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
        let mut pairs = outputs.iter().zip(self.compile()?);
        pairs.try_for_each(|(output, object)| files::write(output, &object, Usage::Data))
    }

    fn link(&self) -> Result<link::Program, Failure> {
        let (libraries, mut linker) = (collector::libraries(self.collector)?, Linker::new()?);
        let (mut objects, mut layouts) = (self.compile()?.into_iter(), layouts::Layouts::default());
        for input in &self.inputs {
            let bytes = if is_native(input) {
                linker.add_file(input)?;
                fs::read(input).unwrap_or_default()
            } else {
                let object = objects.next().expect("each has been compiled");
                linker.add_object(&object)?;
                object
            };
            collector::check(input, &bytes, self.collector)?;
            layouts.add(input, &bytes)?;
        }
        linker.link(&libraries, self.collector)
    }

    pub fn write_program(&self, output: Option<PathBuf>) -> Result<(), Failure> {
        let output = output.unwrap_or_else(|| default_output(&self.inputs[0], ""));
        self.refuse_to_overwrite_input(&output)?;
        files::write(&output, &self.link()?.read()?, Usage::Program)
    }

    /// Ends with the program's status, or as a shell does if a signal ended the program.
    pub fn run(&self, arguments: &[OsString]) -> Result<ExitCode, Failure> {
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
