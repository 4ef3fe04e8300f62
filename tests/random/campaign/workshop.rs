//! Builds and runs programs in a scratch directory.

use std::{fs, path::PathBuf, slice};

use super::recipe::{Launch, Recipe};
use crate::{
    front_end::{self, FILES, Program, STILL_ONLY, Unwritten},
    settings,
};

/// One of the ways in which each program is built.
#[derive(Clone, Copy)]
pub struct Build {
    pub level: u8,
    pub collector: &'static str,
    pub launch: Launch,
}

/// How a command ended.
pub struct Ending {
    pub status: i32,
    /// Its standard output and standard error.
    pub printed: String,
}

pub struct Workshop {
    pub directory: PathBuf,
    pub recipe: Recipe,
}

impl Workshop {
    pub fn new(directory: PathBuf, recipe: Recipe) -> Self {
        fs::create_dir_all(&directory).unwrap();
        fs::write(directory.join("host.c"), include_str!("host.c")).unwrap();
        recipe.strategies().inspect(|(name, text)| fs::write(directory.join(name), text).unwrap());
        let workshop = Self { directory, recipe };
        workshop.must("cc -c host.c");
        workshop
    }

    fn shell(&self, commands: &str) -> Ending {
        let script = format!(
            "cd \"$(dirname \"$t\")\"; ulimit -c 0; status=0
             {{ {commands}; }} 2>&1 || status=$?; printf '\\n%s' $status"
        );
        let output = settings::shell(&script, &self.directory).unwrap();
        let (printed, status) = output.rsplit_once('\n').unwrap();
        Ending { status: status.parse().unwrap(), printed: printed.to_owned() }
    }

    /// Runs commands that use nothing of gc-mlir, so that a failure is the generator's.
    fn must(&self, commands: &str) -> String {
        let Ending { status, printed } = self.shell(commands);
        assert_eq!(status, 0, "in {}: {commands}\n{printed}", self.directory.display());
        printed
    }

    /// What the programs print with no pass at all, on a heap that never moves.
    pub fn expected(&self, programs: &[Program]) -> String {
        let mut commands = String::new();
        for file in 0..FILES {
            let text = front_end::file(programs, file);
            let text = text.replace(STILL_ONLY, "").replace(" gc \"statepoint-example\"", "");
            // LLVM 22 leaves out the stack arguments of some of these calls.
            let text = text.replace("musttail call", "call");
            fs::write(self.directory.join(format!("still{file}.ll")), text).unwrap();
            commands += &format!("llc -O0 -relocation-model=pic -filetype=obj still{file}.ll && ");
        }
        self.must(&(commands + "cc -DSTILL host.c still?.o -o still && ./still"))
    }

    /// Writes the programs, and passes them through what runs ahead of gc-mlir.
    pub fn write(&self, programs: &[Program]) -> Ending {
        let (ahead, mut commands) = (self.recipe.ahead, Vec::new());
        for file in 0..FILES {
            let text =
                self.recipe.respell(ahead.target().to_owned() + &front_end::file(programs, file));
            fs::write(self.directory.join(format!("source{file}.ll")), text).unwrap();
            let (command, extension) = (ahead.command(), ahead.extension());
            commands.push(format!("{command} source{file}.ll >input{file}.{extension}"));
        }
        self.shell(&commands.join(" && "))
    }

    pub fn build_command(&self, build: Build) -> String {
        self.command_on("input?.*", build)
    }

    fn command_on(&self, inputs: &str, Build { level, collector, launch }: Build) -> String {
        let compiler = match launch.link_flags {
            "" => String::new(),
            flags => format!("CC='cc {flags}' "),
        };
        let flags = format!("{} -O{level} --collector={collector}", self.recipe.strategy);
        format!("{compiler}gc-mlir build {inputs} host.o {flags} -o program")
    }

    /// Builds what was written last.
    pub fn build(&self, build: Build) -> Ending {
        self.shell(&self.build_command(build))
    }

    /// Whether a refusal is due to what runs ahead, and is one of safety. Any other error is a fault.
    pub fn excuses_refusal(&self, build: Build, program: &Program) -> bool {
        let builds = |inputs| self.shell(&self.command_on(inputs, build)).status == 0;
        self.write(slice::from_ref(program)).status == 0
            && builds("source?.ll")
            && builds("input?.* --allow-unsafe")
    }

    /// Whether what runs ahead has changed the result, as LLVM alone shows on a heap that never moves.
    pub fn is_miscompiled_ahead(&self, program: &Program) -> bool {
        let programs = slice::from_ref(program);
        let (expected, extension) = (self.expected(programs), self.recipe.ahead.extension());
        let export = if extension == "mlir" { "mlir-translate --mlir-to-llvmir" } else { "cat" };
        let compile = format!(
            "rm still?.o && for file in input?.*; do {export} $file | sed 's/ gc \"[a-z-]*\"//; s/musttail //' \
             | llc -O0 -relocation-model=pic -filetype=obj -o still${{file//[^0-9]}}.o; done \
             && cc -DSTILL host.c still?.o -o still"
        );
        self.recipe.ahead.unwritten() == Unwritten::Undefined
            && self.write(programs).status == 0
            && self.shell(&compile).status == 0
            && self.shell("timeout 120 ./still").printed != expected
    }

    /// Runs what was built last under stress: all its programs, or one.
    pub fn run(&self, build: Build, seed: Option<u64>) -> Ending {
        let seed = seed.map(|seed| seed.to_string()).unwrap_or_default();
        let loader = build.launch.loader;
        self.shell(&format!("GC_MLIR_STRESS=1 timeout 120 {loader} ./program {seed}"))
    }
}
