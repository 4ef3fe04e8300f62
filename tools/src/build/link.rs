//! Links a program through the system's C compiler, in a directory that goes away afterwards.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use gc_mlir::Collector;
use tempfile::TempDir;

use super::collector::{HEADER, Library};
use crate::failure::Failure;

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

    pub fn add_file(&mut self, path: &Path) -> Result<(), Failure> {
        // An absolute path cannot be mistaken for an option, and lets a program find its library.
        let found = fs::metadata(path).and_then(|_| std::path::absolute(path));
        self.inputs.push(
            found.map_err(|reason| Failure::Read { path: path.display().to_string(), reason })?,
        );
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

    /// Links the inputs with the runtime's static libraries.
    pub fn link(mut self, runtime: &[Library], collector: Collector) -> Result<Program, Failure> {
        runtime.iter().try_for_each(|(name, bytes)| self.add_bytes(name, bytes))?;
        self.write(HEADER.0, HEADER.1)?;
        let program = Program(self.directory);
        // Like make, allow options in the variable.
        let compiler = env::var("CC").unwrap_or_default();
        let mut words = compiler.split_whitespace();
        let compiler = words.next().unwrap_or("cc");
        // Code that is loaded or compiled later calls the program's own runtime. A static PIE cannot
        // relocate a thread-local variable that it exports, and would crash as it starts.
        let is_static_pie = words.clone().any(|word| word.trim_start_matches('-') == "static-pie");
        let exports = (!is_static_pie)
            .then_some("-Wl,--export-dynamic-symbol=gc_mlir_*,--export-dynamic-symbol=gc.layout.*");
        let status = Command::new(compiler)
            .args(words)
            .arg("-I")
            .arg(program.0.path())
            .args(&self.inputs)
            .args(exports)
            .arg("-Wl,--undefined=gc_mlir_mutator")
            .args(collector.library().map(|symbol| format!("-Wl,--undefined={symbol}")))
            // Without the table, the unwinder misses the outermost frame of a static program.
            .args(["-Wl,--eh-frame-hdr", "-lm", "-lpthread", "-ldl", "-o"])
            .arg(program.path())
            .status()
            .map_err(|reason| Failure::Launch { program: compiler.to_owned(), reason })?;
        status.success().then_some(program).ok_or(Failure::Link)
    }
}

impl Program {
    pub fn path(&self) -> PathBuf {
        self.0.path().join("program")
    }

    pub fn read(&self) -> Result<Vec<u8>, Failure> {
        fs::read(self.path())
            .map_err(|reason| Failure::Read { path: self.path().display().to_string(), reason })
    }
}
