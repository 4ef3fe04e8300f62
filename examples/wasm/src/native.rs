//! From MLIR to a program: gc-mlir's Rust API compiles it, and `gc-mlir build` links it.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use gc_mlir::{
    Collector, Options,
    melior::{Context, dialect::DialectRegistry, ir::Module, utility},
};

use crate::error::{Error, Result};

/// A file of `runtime`, by its name.
pub type Source = (&'static str, &'static str);

const HOST: [Source; 2] =
    [("host.h", include_str!("../runtime/host.h")), ("host.c", include_str!("../runtime/host.c"))];
pub const COMMAND: Source = ("wasi.c", include_str!("../runtime/wasi.c"));
pub const SCRIPT: Source = ("script.c", include_str!("../runtime/script.c"));

#[derive(clap::Args, Clone)]
pub struct Flags {
    /// How hard to optimise, from 0 to 3
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// The collector to build for: semispace, mmtk or mmtk-concurrent
    #[arg(long, value_name = "NAME", default_value = "semispace")]
    collector: Collector,
    /// Use the instructions of this processor, as LLVM calls it, or of the native one [default: x86-64]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
}

pub fn context() -> Context {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    gc_mlir::register_dialect(&registry);
    Context::new_with_registry(&registry, true)
}

pub fn parse<'c>(context: &'c Context, text: &str) -> Result<Module<'c>> {
    Module::parse(context, text).ok_or(Error::Compiler(gc_mlir::Error::Reported))
}

impl Flags {
    /// Writes a program whose `main` is in `driver`.
    pub fn build(&self, text: String, driver: Source, output: &Path) -> Result<()> {
        let (context, mut options) = (context(), Options::default());
        (options.level, options.collector) = (self.level, self.collector);
        options.cpu.clone_from(&self.cpu);
        let mut module = parse(&context, &text)?;
        drop(text);
        let object = gc_mlir::run_pipeline(&mut module, &options)?.emit_object()?;

        let directory = scratch()?;
        let sources = HOST.into_iter().chain([driver]).map(|(name, text)| (name, text.as_bytes()));
        let linker = linker();
        let mut command = Command::new(&linker);
        command.args(["build", "--collector", self.collector.name(), "-o"]).arg(output);
        for (name, bytes) in sources.chain([("module.o", &*object)]) {
            let path = directory.path().join(name);
            fs::write(&path, bytes).map_err(Error::io("write", &path))?;
            command.args((!name.ends_with(".h")).then_some(path));
        }
        command
            .status()
            .map_err(Error::io("run", linker))?
            .success()
            .then_some(())
            .ok_or(Error::Linker)
    }
}

pub fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(Error::io("make a directory in", env::temp_dir()))
}

/// The `gc-mlir` that was built with this command, or else the one in `PATH`.
fn linker() -> PathBuf {
    let beside = env::current_exe().map(|own| own.with_file_name("gc-mlir"));
    beside.ok().filter(|path| path.exists()).unwrap_or("gc-mlir".into())
}
