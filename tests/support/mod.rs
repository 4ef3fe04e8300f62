//! What the test programs share.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Every file below `directory`, sorted.
#[allow(dead_code, reason = "not every test program lists files")]
pub fn files_below(directory: &Path) -> Vec<PathBuf> {
    let (mut files, mut open) = (Vec::new(), vec![directory.to_owned()]);
    while let Some(path) = open.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => open.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push(path),
        }
    }
    files.sort();
    files
}

/// Runs `script` after `prelude.sh`, in the repository's root, and returns what it printed.
#[allow(dead_code, reason = "not every test program runs commands")]
pub fn shell(script: &str, scratch: &Path) -> Result<String, String> {
    let commands = Path::new(env!("CARGO_BIN_EXE_gc-mlir")).parent().unwrap();
    let path =
        format!("{}:{}/bin:{}", commands.display(), env!("LLVM_PREFIX"), env::var("PATH").unwrap());
    let output = Command::new("bash")
        .arg("-c")
        .arg(format!("{}\n{script}", include_str!("prelude.sh")))
        .current_dir(root())
        .env("PATH", path)
        .env("t", scratch.join("t"))
        .env(
            "COLLECTORS",
            if cfg!(feature = "mmtk") { "semispace mmtk-concurrent mmtk" } else { "semispace" },
        )
        .env_remove("GC_MLIR_STATS")
        .env_remove("GC_MLIR_STRESS")
        .env_remove("GC_MLIR_HEAP_LIMIT")
        .output()
        .unwrap();
    let [out, error] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match output.status.success() {
        true => Ok(out.into_owned()),
        false => Err(format!("{script}\n{}\n{out}{error}", output.status)),
    }
}

/// An op, as ODS defines it.
#[allow(dead_code, reason = "not every test program reads definitions")]
pub struct Definition {
    pub name: String,
    pub may_touch_memory: bool,
}

/// The ops of a TableGen file, as `mlir-tblgen` lists them.
#[allow(dead_code, reason = "not every test program reads definitions")]
pub fn ops_defined_in(file: &str) -> Vec<Definition> {
    let prefix = env!("LLVM_PREFIX");
    let script =
        format!("mlir-tblgen -gen-op-doc -I dialects/include -I '{prefix}/include' '{file}'");
    let manual = shell(&script, root()).unwrap();
    let definition = |section: &str| Definition {
        name: section.split('`').next().unwrap().to_owned(),
        may_touch_memory: !section.contains("Effects: `MemoryEffects::Effect{}`"),
    };
    manual.split("\n### `").skip(1).map(definition).collect()
}
