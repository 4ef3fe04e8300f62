//! An MLIR context that knows every dialect and reports diagnostics against one input.

use std::{
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use gc_mlir_dialects::{driver, ir::Op, llvm, messages, pass::Reported};
use hashbrown::HashSet;
use melior::{Context, dialect::DialectRegistry, ir::Module, pass::PassManager, utility};
use miette::Severity;

use crate::{
    failure::Failure,
    files::Source,
    report::{self, Report},
};

const WHILE_READING: &str = "correct the input here: it is not valid MLIR";
const WHILE_IMPORTING: &str = "write this another way: MLIR's LLVM dialect does not accept it";
const READING_CRASHED: &str = "it crashed MLIR's reader\n\
    help: it is damaged, or holds an expression or a type that is nested too deeply";
const IMPORT_CRASHED: &str = "it crashed LLVM's reader or MLIR's importer\n\
    help: if `opt` reads this file, then this is a bug in gc-mlir; report it with this input";
const COMPILING_CRASHED: &str = "it crashed a pass or LLVM\n\
    help: this is a bug in MLIR, in LLVM or in gc-mlir; report it with this input";
const WHILE_COMPILING: &str = "correct the input here, or lower it with another pass first";

/// The options that each command has which reads a module.
#[derive(clap::Args)]
pub struct Reading {
    /// Add the gc.strategy definitions of this MLIR file
    #[arg(long, value_name = "FILE")]
    pub strategies: Vec<PathBuf>,
    /// Those files, which may be pipes and so are read once.
    #[arg(skip)]
    sources: OnceLock<Vec<Source>>,
    /// Fail on any warning
    #[arg(long)]
    warnings_as_errors: bool,
    /// Only warn of code that may go wrong as objects move
    #[arg(long)]
    pub allow_unsafe: bool,
}

#[derive(Default)]
struct Progress {
    imported: AtomicBool,
    parsed: AtomicBool,
    failed: AtomicBool,
}

pub struct Session<'a> {
    pub context: Context,
    input: Arc<Source>,
    strategies: &'a [Source],
    /// The strategies that the command line names.
    chosen: Vec<&'a str>,
    progress: Arc<Progress>,
}

/// Every dialect.
pub fn registry() -> DialectRegistry {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    gc_mlir::register_dialect(&registry);
    driver::register_plugin_dialects(&registry);
    registry
}

/// A context in which every dialect can be loaded.
pub fn context() -> Context {
    let context = Context::new_with_registry(&registry(), true);
    utility::register_all_llvm_translations(&context);
    driver::omit_ops_from_diagnostics(&context);
    context
}

/// An empty pipeline that obeys the upstream options.
pub fn pass_manager(context: &Context) -> Result<PassManager<'_>, Failure> {
    let message = "these --mlir-* options need --mlir-disable-threading";
    driver::pass_manager(context).ok_or_else(|| Failure::Usage(message.to_owned()))
}

impl<'a> Session<'a> {
    pub fn new(
        input: &Arc<Source>,
        reading: &'a Reading,
        chosen: Vec<&'a str>,
    ) -> Result<Self, Failure> {
        let &Reading { warnings_as_errors, .. } = reading;
        if reading.sources.get().is_none() {
            let sources = reading.strategies.iter().map(|path| Source::read(path));
            _ = reading.sources.set(sources.collect::<Result<_, _>>()?);
        }
        let strategies = reading.sources.get().expect("they have been read");
        let (context, progress) = (context(), Arc::<Progress>::default());
        let (source, shared) = (Arc::clone(input), Arc::clone(&progress));
        let mut warnings = HashSet::new();
        messages::handle(&context, move |message| {
            let is_importing = source.format.is_llvm() && !shared.imported.load(Relaxed);
            let advice = match (shared.parsed.load(Relaxed), is_importing) {
                (true, _) => WHILE_COMPILING,
                (false, true) => WHILE_IMPORTING,
                (false, false) => WHILE_READING,
            };
            let mut report = Report::new(&message, &source, advice);
            if report.severity == Severity::Warning {
                // Several passes may come to the same conclusion.
                if !warnings.insert((message.location.to_raw().ptr.addr(), message.text)) {
                    return;
                } else if warnings_as_errors {
                    report.severity = Severity::Error;
                }
            }
            shared.failed.fetch_or(report.severity == Severity::Error, Relaxed);
            report::print(&report);
        });
        Ok(Self { context, input: Arc::clone(input), strategies, chosen, progress })
    }

    /// Reads `bytes`, which are the input or a part of it.
    pub fn parse(&self, bytes: &[u8]) -> Result<Module<'_>, Reported> {
        let (name, format) = (&self.input.name, self.input.format);
        let read = || {
            let mut module = gc_mlir::commands::read(&self.context, name, bytes, format)?;
            self.progress.imported.store(true, Relaxed);
            if !self.strategies.is_empty() {
                let files = self.strategies.iter().map(|it| (&*it.name, &it.bytes[..], it.format));
                gc_mlir::commands::add_strategies(&self.context, &mut module, files, &self.chosen)?;
            }
            Ok::<_, Reported>(module)
        };
        let crashed = if format.is_llvm() { IMPORT_CRASHED } else { READING_CRASHED };
        let crashed = format!("error: cannot read {name}: {crashed}");
        let module = llvm::exit_on_crash(name, &crashed, read);
        self.progress.parsed.store(true, Relaxed);
        let module = module?;
        gc_mlir::commands::check_tokens(Op::of_module(&module))?;
        Ok(module)
    }

    /// Runs `work` on the module. A crash in there ends the process with status 1.
    pub fn guarded<T>(&self, work: impl FnOnce() -> T) -> T {
        let name = &self.input.name;
        let crashed = format!("error: cannot compile {name}: {COMPILING_CRASHED}");
        llvm::exit_on_crash(name, &crashed, work)
    }

    /// Runs `passes`, and fails if any error has been reported.
    pub fn run(&self, passes: &PassManager, module: &mut Module) -> Result<(), Reported> {
        self.guarded(|| passes.run(module)).map_err(|_| Reported)?;
        self.check()
    }

    /// Fails if any error has been reported, even one that a pass took for a warning.
    pub fn check(&self) -> Result<(), Reported> {
        (!self.progress.failed.load(Relaxed)).then_some(()).ok_or(Reported)
    }
}
