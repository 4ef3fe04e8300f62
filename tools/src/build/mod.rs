//! `gc-mlir build` and `run`: compiles MLIR to native programs, and runs them.

mod collector;
mod jit;
mod layouts;
mod link;

use std::{
    ffi::OsString,
    fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, ExitCode, ExitStatus},
};

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
pub use collector::write_runtime;
use gc_mlir::{Collector, commands::Destination};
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

    /// Use the instructions of this processor, as LLVM calls it, or of the native one [default: x86-64]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,

    /// Turn the locations of ops into DWARF line tables, for debuggers and stack traces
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
    fn compile(&self, destination: Destination) -> Result<Vec<Vec<u8>>, Failure> {
        let mut options = self.flags.options();
        options.rules.clone_from(&self.rules);
        options.cpu.clone_from(&self.cpu);
        options.debug_info = self.debug_info;
        options.collector = self.collector;
        let paths = self.inputs.iter().map(PathBuf::as_path).filter(|path| !is_native(path));
        self.flags.compile(&Vec::from_iter(paths), &options, destination)
    }

    fn refuse_to_overwrite_input(&self, output: &Path) -> Result<(), Failure> {
        let mut read = self.inputs.iter().chain(&self.rules).chain(&self.flags.reading.strategies);
        read.try_for_each(|input| files::refuse_to_overwrite(input, output))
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
        let mut pairs = outputs.iter().zip(self.compile(Destination::Linker)?);
        pairs.try_for_each(|(output, object)| files::write(output, &object, Usage::Data))
    }

    /// Each input with its object, or its own bytes if it is native. They fit each other and the collector.
    fn checked_objects(&self, destination: Destination) -> Result<Vec<(&Path, Vec<u8>)>, Failure> {
        let (mut objects, mut layouts) =
            (self.compile(destination)?.into_iter(), layouts::Layouts::default());
        let mut checked = Vec::new();
        for input in &self.inputs {
            let unreadable = |reason| Failure::Read { path: input.display().to_string(), reason };
            let bytes = match is_native(input) {
                true => fs::read(input).map_err(unreadable)?,
                false => objects.next().expect("each has been compiled"),
            };
            collector::check(input, &bytes, self.collector)?;
            layouts.add(input, &bytes)?;
            checked.push((input.as_path(), bytes));
        }
        Ok(checked)
    }

    fn link(&self) -> Result<link::Program, Failure> {
        let (libraries, mut linker) = (collector::libraries(self.collector)?, Linker::new()?);
        for (input, bytes) in self.checked_objects(Destination::Linker)? {
            if is_native(input) { linker.add_file(input) } else { linker.add_object(&bytes) }?;
        }
        linker.link(libraries.archives, self.collector)
    }

    pub fn write_program(&self, output: Option<PathBuf>) -> Result<(), Failure> {
        let output = output.unwrap_or_else(|| default_output(&self.inputs[0], ""));
        self.refuse_to_overwrite_input(&output)?;
        files::write(&output, &self.link()?.read()?, Usage::Program)
    }

    pub fn run(&self, arguments: &[OsString]) -> Result<ExitCode, Failure> {
        let program = self.link()?;
        let launched = Command::new(program.path()).args(arguments).status();
        let status = launched.map_err(|reason| Failure::Launch {
            program: program.path().display().to_string(),
            reason,
        })?;
        Ok(status_of(status))
    }
}

/// A program's own status, or what a shell makes of the signal that ended it.
fn status_of(ending: ExitStatus) -> ExitCode {
    let code = ending.code().unwrap_or_else(|| {
        eprintln!("gc-mlir: the program ended with {ending}");
        128 + ending.signal().unwrap_or_default()
    });
    ExitCode::from(code as u8)
}
