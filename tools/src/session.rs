//! An MLIR context that knows every dialect and reports diagnostics against one input.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use gc_mlir_dialects::{driver, ir::Op, pass::Reported};
use hashbrown::HashSet;
use melior::{Context, dialect::DialectRegistry, ir::Module, pass::PassManager, utility};
use miette::Severity;

use crate::{
    failure::Failure,
    files::Source,
    report::{self, Report},
};

const WHILE_READING: &str = "correct the input here: it is not valid MLIR";
const WHILE_COMPILING: &str = "correct the input here, or lower it with another pass first";

/// The options that both commands have.
#[derive(clap::Args, Clone, Copy)]
pub struct Strictness {
    /// Fail on any warning
    #[arg(long)]
    warnings_as_errors: bool,
}

#[derive(Default)]
struct Progress {
    parsed: AtomicBool,
    failed: AtomicBool,
}

pub struct Session {
    pub context: Context,
    progress: Arc<Progress>,
}

/// A context in which every dialect can be loaded.
pub fn context() -> Context {
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    gc_mlir::register_dialect(&registry);
    let context = Context::new_with_registry(&registry, true);
    utility::register_all_llvm_translations(&context);
    driver::omit_ops_from_diagnostics(&context);
    context
}

/// An empty pipeline that obeys the upstream options.
pub fn pass_manager(context: &Context) -> Result<PassManager<'_>, Failure> {
    let message = "these --mlir-* options need --mlir-disable-threading";
    driver::pass_manager(context).ok_or_else(|| Failure::Usage(message.to_owned()))
}

impl Session {
    pub fn new(input: &Arc<Source>, strictness: Strictness) -> Self {
        let (context, progress) = (context(), Arc::<Progress>::default());
        let (input, shared) = (Arc::clone(input), Arc::clone(&progress));
        let mut warnings = HashSet::new();
        context.attach_diagnostic_handler(move |diagnostic| {
            let advice = if shared.parsed.load(Relaxed) { WHILE_COMPILING } else { WHILE_READING };
            let mut report = Report::new(&diagnostic, &input, advice);
            if report.severity == Severity::Warning {
                // Several passes may come to the same conclusion.
                if !warnings.insert((diagnostic.location().to_string(), report.to_string())) {
                    return true;
                } else if strictness.warnings_as_errors {
                    report.severity = Severity::Error;
                }
            }
            shared.failed.fetch_or(report.severity == Severity::Error, Relaxed);
            report::print(&report);
            true
        });
        Self { context, progress }
    }

    pub fn parse(&self, name: &str, bytes: &[u8]) -> Result<Module<'_>, Reported> {
        let module = driver::parse(&self.context, bytes, name);
        self.progress.parsed.store(true, Relaxed);
        let module = module.ok_or(Reported)?;
        gc_mlir::commands::check_tokens(Op::of_module(&module))?;
        Ok(module)
    }

    /// Runs `passes`, and fails if any error has been reported.
    pub fn run(&self, passes: &PassManager, module: &mut Module) -> Result<(), Reported> {
        let succeeded = passes.run(module).is_ok() && !self.progress.failed.load(Relaxed);
        succeeded.then_some(()).ok_or(Reported)
    }
}
