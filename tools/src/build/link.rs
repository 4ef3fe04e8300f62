//! Links a program through the system's C compiler, in a directory that goes away afterwards.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::failure::Failure;
use gc_mlir::Collector;
use gc_mlir_bundle::{File, HEADER};
use tempfile::TempDir;

const OUTPUT: &str = "program";

pub struct Linker {
    directory: TempDir,
    inputs: Vec<PathBuf>,
}

/// A linked program, which is deleted when this is dropped.
pub struct Program(TempDir);

impl Linker {
    pub fn new() -> Result<Self, Failure> {
        let directory = TempDir::with_prefix("gc-mlir-").map_err(|reason| Failure::Write {
            path: env::temp_dir().display().to_string(),
            reason,
        })?;
        let inputs = Vec::new();
        Ok(Self { directory, inputs })
    }

    /// An absolute path cannot be mistaken for an option, and lets a program find its library.
    pub fn locate(path: &Path) -> Result<PathBuf, Failure> {
        let found = fs::metadata(path).and_then(|_| std::path::absolute(path));
        found.map_err(|reason| Failure::Read { path: path.display().to_string(), reason })
    }

    pub fn add_file(&mut self, path: &Path) -> Result<(), Failure> {
        self.inputs.push(Self::locate(path)?);
        Ok(())
    }

    pub fn add_object(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.add_bytes(&format!("input{}.o", self.inputs.len() + 1), bytes)
    }

    fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.inputs.push(self.write(name, bytes)?);
        Ok(())
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Failure> {
        let path = self.directory.path().join(name);
        fs::write(&path, bytes)
            .map_err(|reason| Failure::Write { path: path.display().to_string(), reason })?;
        Ok(path)
    }

    /// The C compiler, which finds the runtime's header and writes the file of [`Program::path`].
    fn compiler(&self) -> Result<Command, Failure> {
        self.write(HEADER.0, HEADER.1)?;
        // Like make, allow options in the variable.
        let line = env::var("CC").unwrap_or_default();
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap_or("cc"));
        command
            .args(words)
            .arg("-I")
            .arg(self.directory.path())
            .arg("-o")
            .arg(self.directory.path().join(OUTPUT));
        Ok(command)
    }

    /// The object of a source in C or assembly, to be loaded at any address.
    pub fn compile(self, source: &Path) -> Result<Vec<u8>, Failure> {
        let refused = Failure::NativeSource(source.display().to_string());
        run(self.compiler()?.args(["-c", "-fPIC"]).arg(Self::locate(source)?), refused)?;
        Program(self.directory).read()
    }

    /// Links the inputs with the runtime's static libraries.
    pub fn link(mut self, runtime: &[&File], collector: Collector) -> Result<Program, Failure> {
        runtime.iter().try_for_each(|(name, bytes)| self.add_bytes(name, bytes))?;
        let mut command = self.compiler()?;
        // Code that is loaded or compiled later calls the program's own runtime. A static PIE cannot
        // relocate a thread-local variable that it exports, and would crash as it starts.
        let is_static_pie =
            command.get_args().any(|word| word == "-static-pie" || word == "--static-pie");
        let exports = (!is_static_pie)
            .then_some("-Wl,--export-dynamic-symbol=gc_mlir_*,--export-dynamic-symbol=gc.layout.*");
        command
            .args(&self.inputs)
            .args(exports)
            .arg("-Wl,--undefined=gc_mlir_mutator")
            .args(collector.library().map(|symbol| format!("-Wl,--undefined={symbol}")))
            // Without the table, the unwinder misses the outermost frame of a static program.
            .args(["-Wl,--eh-frame-hdr", "-lm", "-lpthread", "-ldl"]);
        run(&mut command, Failure::Link)?;
        Ok(Program(self.directory))
    }
}

fn run(compiler: &mut Command, refused: Failure) -> Result<(), Failure> {
    let program = compiler.get_program().display().to_string();
    let status = compiler.status().map_err(|reason| Failure::Launch { program, reason })?;
    status.success().then_some(()).ok_or(refused)
}

impl Program {
    pub fn path(&self) -> PathBuf {
        self.0.path().join(OUTPUT)
    }

    pub fn read(&self) -> Result<Vec<u8>, Failure> {
        fs::read(self.path())
            .map_err(|reason| Failure::Read { path: self.path().display().to_string(), reason })
    }
}
