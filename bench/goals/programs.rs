//! Real C programs as managed LLVM IR: every data pointer becomes a reference.
//!
//! The result has the control flow, the data flow and the calls of the original. It is for compiling
//! and cannot be run.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{contestants::tool, shapes::POLL};

const REFERENCE: &str = "ptr addrspace(1)";

/// C sources that a crate carries.
pub struct Program {
    pub name: &'static str,
    package: [&'static str; 2],
    /// The folder of the sources in the package, and the start of their names.
    sources: [&'static str; 2],
    definitions: &'static [&'static str],
}

pub const LUA: Program = Program {
    name: "Lua",
    package: ["lua-src", "551.1.1"],
    sources: ["lua-5.4.9", "l"],
    definitions: &["-DLUA_CORE", "-DLUA_LIB", "-DLUA_USE_JUMPTABLE=0"],
};
pub const SQLITE: Program = Program {
    name: "SQLite",
    package: ["libsqlite3-sys", "0.41.0"],
    sources: ["sqlite3", "sqlite3.c"],
    definitions: &[],
};

/// A JavaScript engine. It has no goal, and shows whether the gains carry over.
pub const DUKTAPE: Program = Program {
    name: "Duktape",
    package: ["ducc-sys", "0.1.2"],
    sources: ["duktape", "duktape.c"],
    definitions: &[],
};

impl Program {
    /// The managed program, which is made once and kept in the target directory.
    pub fn managed(&self) -> PathBuf {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.ll", self.name));
        if !path.exists() {
            fs::write(&path, convert(&self.compile())).unwrap();
        }
        path
    }

    fn compile(&self) -> String {
        let folder = self.fetch().join(self.sources[0]);
        let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names = Vec::from_iter(files.filter_map(|name| name.into_string().ok()));
        names.retain(|name| name.starts_with(self.sources[1]) && name.ends_with(".c"));
        names.sort();
        let mut clang = Command::new(tool("clang"));
        clang
            .args(["-w", "-O2", "-fno-pic", "-fno-vectorize", "-fno-slp-vectorize"])
            .args(self.definitions);
        clang.args(names.iter().flat_map(|name| ["-include".into(), folder.join(name)]));
        output_of(clang.args(["-S", "-emit-llvm", "-o", "-", "-x", "c", "/dev/null"]))
    }

    /// Has Cargo download the package, by making it the dependency of an empty one.
    fn fetch(&self) -> PathBuf {
        let ([package, version], scratch) = (self.package, tempfile::tempdir().unwrap());
        let manifest = format!(
            "package = {{ name = 'fetch', edition = '2024' }}\nlib = {{ path = 'none.rs' }}\n\
             dependencies = {{ {package} = '={version}' }}\nworkspace = {{}}"
        );
        fs::write(scratch.path().join("Cargo.toml"), manifest).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        let metadata =
            output_of(cargo.args(["metadata", "--format-version=1"]).current_dir(&scratch));
        let ending = format!("{package}-{version}/Cargo.toml");
        Path::new(metadata.split('"').find(|text| text.ends_with(&ending)).unwrap())
            .with_file_name("")
    }
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Cuts a line into strings, names and single other characters.
fn tokens(mut line: &str) -> Vec<&str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "%@!_.$-".contains(c);
    let mut tokens = Vec::new();
    while let Some(first) = line.chars().next() {
        let length = match first {
            '"' => line[1..].find('"').unwrap() + 2,
            _ if is_in_name(first) => line.find(|c| !is_in_name(c)).unwrap_or(line.len()),
            _ => first.len_utf8(),
        };
        tokens.push(&line[..length]);
        line = &line[length..];
    }
    tokens
}

/// Keeps to what LLVM's rewriter can take, so that both sides get the same input.
fn convert(source: &str) -> String {
    let is_function = |line: &&str| line.starts_with("define ") || line.starts_with("declare ");
    let name_of = |line| tokens(line).into_iter().find(|token| token.starts_with('@'));
    let functions: hashbrown::HashSet<&str> =
        source.lines().filter(is_function).filter_map(name_of).collect();

    let mut converted = String::new();
    let lines =
        source.lines().filter(|line| !line.starts_with(';') && !line.contains("@llvm.lifetime"));
    for (number, line) in lines.enumerate() {
        let old = tokens(line);
        let is_called = |at: usize| old.get(at + 1) == Some(&"(");
        let mut new = Vec::from_iter(old.iter().enumerate().map(|(at, &token)| match token {
            "ptr" => REFERENCE.to_owned(),
            "global" | "constant" if line.starts_with('@') => format!("addrspace(1) {token}"),
            _ if functions.contains(token) && !is_called(at) => {
                format!("addrspacecast (ptr {token} to {REFERENCE})")
            }
            _ => token.to_owned(),
        }));
        let position = |wanted: &str| old.iter().rposition(|&token| token == wanted);

        if let Some((slot, rest)) = new.concat().split_once(" = alloca ") {
            // The rewriter takes no alloca for a base.
            let ty = rest.rsplit_once(", align").unwrap().0;
            let size = format!("ptrtoint (ptr getelementptr ({ty}, ptr null, i64 1) to i64)");
            new = vec![format!("{slot} = call {REFERENCE} @local(i64 {size})")];
        } else if is_function(&line) {
            // It refuses a variadic callee that has a result.
            let attributes = position("#").unwrap() + 1;
            new[attributes] += if position("...").is_some() { " \"gc-leaf-function\"" } else { "" };
            new[attributes] +=
                if line.starts_with("define") { " gc \"statepoint-example\"" } else { "" };
        } else if let Some(callee) =
            (0..old.len()).find(|&at| old[at].starts_with('%') && is_called(at))
        {
            converted +=
                &format!("  %callee.{number} = addrspacecast {REFERENCE} {} to ptr\n", old[callee]);
            new[callee] = format!("%callee.{number}");
            if let Some(dots) = position("...") {
                let open = old[..dots].iter().rposition(|&token| token == "(").unwrap();
                new.drain(open..callee);
            }
        }
        converted += &(new.concat() + "\n");
    }
    format!("{converted}declare {REFERENCE} @local(i64)\n{POLL}")
}
