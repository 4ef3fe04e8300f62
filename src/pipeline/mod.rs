//! The whole way from the abstract form to an object file. The command `gc-mlir`, the registered
//! pipeline `gc-pipeline`, the C API and the Rust API all go through here.

mod lower;
mod optimise;
mod passes;
mod place;
mod programs;
mod rewrite;

use std::{fmt, path::PathBuf, str::FromStr, sync::Once};

use gc_mlir_dialects::{
    driver,
    ir::{Edit, Op},
    pass::{Arguments, Pass, PassOption, Pipeline, Reported},
};
use melior::{ir::Module, pass::PassManager, utility};

use self::passes::{ALLOW_UNSAFE, CPU, DEBUG_INFO, RULES, STRATEGY, verify_ops};
pub use self::{
    optimise::optimise_all, passes::override_strategy, place::place_all, rewrite::lifetimes,
};
use crate::{
    emit,
    model::{Collector, RootForm, target::cpus::Cpu},
};

/// Every pass, in the order in which a program goes through them.
pub static PASSES: &[&Pass] = &[
    &passes::PREPARE,
    &optimise::PASS,
    &place::PASS,
    &rewrite::PASS,
    &passes::PREDICATE_INFO,
    &passes::SIMPLIFY,
    &passes::STRIP_COPIES,
    &passes::VERIFY,
    &lower::PASS,
];

/// Registers the gc passes and their pipeline alone, for a host that has registered upstream's.
pub fn register_own_passes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // The host has them already if it is `gc-mlir-opt`, and this is the plug-in.
        if !driver::is_registered_pass(PIPELINE.name) {
            PASSES.iter().for_each(|pass| pass.register());
            PIPELINE.register();
            driver::register_upstream_expansion();
        }
    });
}

/// Registers all that the pipeline needs.
pub fn register_pipeline() {
    static ONCE: Once = Once::new();
    ONCE.call_once(driver::register_nested_passes);
    register_own_passes();
}

pub fn register_all_passes() {
    register_pipeline();
    utility::register_all_passes();
}

/// How to compile a module. Start from [`Options::default`], and set the fields that matter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// How hard to optimise, from 0 to 3. The default is 2.
    pub level: u8,
    /// The strategy of every function, whatever the module names.
    pub strategy: Option<String>,
    /// Files with rewrite rules, to apply beside the built-in ones.
    pub rules: Vec<PathBuf>,
    /// The root form of every function, whatever its strategy says.
    pub roots: Option<RootForm>,
    /// The processor whose instructions the code may use: a name of LLVM's, or `native`. The default is
    /// any x86-64, or what a function names.
    pub cpu: Option<String>,
    /// Whether to turn the locations of ops into DWARF line tables.
    pub debug_info: bool,
    /// The bundled collector that the code will be linked with.
    pub collector: Collector,
    /// Whether code that may go wrong as objects move gets a warning, in place of an error.
    pub allow_unsafe: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (strategy, rules, roots, cpu, debug_info, collector, allow_unsafe) = Default::default();
        Self { level: 2, strategy, rules, roots, cpu, debug_info, collector, allow_unsafe }
    }
}

/// Why a module was not compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The options are wrong, for this reason. The module is as it was.
    Options(String),
    /// The module has errors, which have gone to the diagnostic handlers of its context.
    Reported,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Options(reason) => reason,
            Self::Reported => "the module has errors",
        })
    }
}

impl std::error::Error for Error {}

impl From<Reported> for Error {
    fn from(_: Reported) -> Self {
        Self::Reported
    }
}

impl FromStr for Collector {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown =
            |names: Vec<&str>| format!("unknown collector \"{name}\": use {}", names.join(" or "));
        Self::named(name).map_err(|names| Error::Options(unknown(names)))
    }
}

/// Runs what comes before [`optimise_all`], through an empty pass manager.
pub fn run_until_optimising(
    passes: &PassManager,
    module: &mut Module,
    options: &Options,
) -> Result<(), Error> {
    let stages = stages(options)?.into_iter().take_while(|stage| stage != place::PASS.name);
    let cut = |stage: String| match stage.starts_with(optimise::PASS.name) {
        true => format!("{}{{{}}}", optimise::PASS.name, optimise::SLOTS_ONLY.name),
        false => stage,
    };
    run_stages(passes, &Vec::from_iter(stages.map(cut)), module)
}

/// The stages in order, each as it is written in a textual pipeline.
pub fn stages(options: &Options) -> Result<Vec<String>, Error> {
    if options.level > 3 {
        return Err(Error::Options(format!("there is no level {}: use 0 to 3", options.level)));
    }
    let strategy = option("strategy", options.strategy.as_deref())?;
    // The default leaves alone what the module names.
    let collector = Some(options.collector).filter(|&chosen| chosen != Collector::default());
    let collector = option("collector", collector.map(Collector::name))?;
    let rules = options.rules.iter().map(|path| {
        path.to_str().filter(|path| !path.contains(',')).ok_or_else(|| {
            Error::Options(format!("rename {}: use UTF-8, and no comma", path.display()))
        })
    });
    let rules = option("rules", Some(&rules.collect::<Result<Vec<_>, _>>()?.join(",")))?;

    let roots = option("roots", options.roots.map(RootForm::name))?;

    options.cpu.as_deref().map(Cpu::named).transpose().map_err(Error::Options)?;
    let cpu = option(CPU.name, options.cpu.as_deref())?;
    let flag = |is_on, option: PassOption| if is_on { option.name } else { "" };
    let (allow_unsafe, debug_info) =
        (flag(options.allow_unsafe, ALLOW_UNSAFE), flag(options.debug_info, DEBUG_INFO));
    let stage = |name, options: &[&str]| {
        let given = Vec::from_iter(options.iter().copied().filter(|it| !it.is_empty()));
        format!("{name}{{{}}}", given.join(" "))
    };
    let mut stages = vec![stage("gc-prepare", &[allow_unsafe, &collector, &cpu, &strategy])];
    stages.extend((!options.rules.is_empty()).then(|| format!("gc-simplify{{{rules}}}")));
    stages.extend((options.level > 0).then(|| stage("gc-optimise", &[debug_info, &rules])));
    stages.extend([
        "gc-place-safepoints".to_owned(),
        format!("gc-rewrite{{{roots}}}"),
        "gc-predicate-info{null-tests-only}".to_owned(),
        format!("gc-simplify{{{rules}}}"),
        "gc-verify{strict}".to_owned(),
        stage("gc-lower", &[debug_info]),
    ]);
    Ok(stages)
}

/// `name=value` for a textual pipeline, whose quoting has no escapes.
fn option(name: &str, value: Option<&str>) -> Result<String, Error> {
    match value {
        None => Ok(String::new()),
        Some(value) if value.contains(['{', '}', '"', '\'', '\0']) => {
            Err(Error::Options(format!("the {name} cannot have a brace or a quote: {value}")))
        }
        Some(value) => Ok(format!("{name}={{{value}}}")),
    }
}

/// Runs `stages` through `passes`, an empty pass manager.
pub fn run_stages(
    passes: &PassManager,
    stages: &[String],
    module: &mut Module,
) -> Result<(), Error> {
    let text = format!("builtin.module({})", stages.join(","));
    utility::parse_pass_pipeline(passes.as_operation_pass_manager(), &text)
        .map_err(|reason| Error::Options(reason.to_string()))?;
    passes.run(module).map_err(|_| Error::Reported)
}

/// Places safepoints in `module`, makes its relocations explicit, verifies it strictly, and lowers
/// it to the LLVM dialect. After an error in the module, it may be partly changed.
pub fn run_pipeline<'m, 'c>(
    module: &'m mut Module<'c>,
    options: &Options,
) -> Result<Lowered<'m, 'c>, Error> {
    register_pipeline();
    let passes = driver::empty_pass_manager(module);
    run_with(&passes, module, options)
}

/// [`run_pipeline`] through an empty pass manager that the caller has set up.
pub fn run_with<'m, 'c>(
    passes: &PassManager,
    module: &'m mut Module<'c>,
    options: &Options,
) -> Result<Lowered<'m, 'c>, Error> {
    let stages = stages(options)?;
    // After each pass, MLIR's verifier would take an eighth of a build. It sees what comes in, what
    // `gc-verify` judges, and what goes out.
    passes.enable_verifier(false);
    verify_ops(Op::of_module(module))?;
    run_stages(passes, &stages, module)?;
    verify_ops(Op::of_module(module))?;
    Ok(Lowered { module, options: options.clone() })
}

/// A module that has been through the pipeline. Nothing else can become an object file, so none
/// is emitted that the verifier has not accepted.
pub struct Lowered<'m, 'c> {
    module: &'m mut Module<'c>,
    options: Options,
}

impl<'c> Lowered<'_, 'c> {
    /// The module, in the LLVM dialect.
    pub fn module(&self) -> &Module<'c> {
        self.module
    }

    /// An x86-64 ELF object with its stack maps, to link with a collector.
    pub fn emit_object(self) -> Result<Vec<u8>, Error> {
        self.emit_object_for(emit::Destination::Linker, &|_, _| {})
    }

    /// [`Self::emit_object`], which tells `progress` how much of the work is done, and how much there
    /// is. It may do so from any thread.
    #[doc(hidden)]
    pub fn emit_object_for(
        self,
        destination: emit::Destination,
        progress: emit::Progress,
    ) -> Result<Vec<u8>, Error> {
        Ok(emit::object(Edit::of(self.module).module(), self.options.level, destination, progress)?)
    }
}

const LEVEL: PassOption =
    PassOption::number("level", "How hard to optimise, from 0 to 3 [default: 2]");
const ROOTS: PassOption =
    PassOption::text("roots", "Report roots as cheapest, frames or relocates");
const COLLECTOR: PassOption =
    PassOption::text("collector", "The collector to be linked [default: semispace]");

/// The stages, under one name for textual pipelines.
pub static PIPELINE: Pipeline = Pipeline {
    name: "gc-pipeline",
    description: "Run every stage from plain references to the LLVM dialect, as gc-mlir build does",
    options: &[LEVEL, STRATEGY, RULES, ROOTS, CPU, DEBUG_INFO, COLLECTOR, ALLOW_UNSAFE],
    expand: |arguments| match options_in(arguments).and_then(|options| stages(&options)) {
        Ok(stages) => Ok(stages.join(",")),
        Err(error) => Err(error.to_string()),
    },
};

fn options_in(arguments: &Arguments) -> Result<Options, Error> {
    let default = Options::default();
    let level = arguments.number(&LEVEL).map(|level| level.try_into().unwrap_or(u8::MAX));
    let rules = arguments.text(&RULES).unwrap_or_default();
    let roots = arguments.text(&ROOTS).map(|name| name.parse()).transpose();
    Ok(Options {
        level: level.unwrap_or(default.level),
        strategy: arguments.text(&STRATEGY),
        rules: rules.split_terminator(',').map(PathBuf::from).collect(),
        roots: roots.map_err(Error::Options)?,
        cpu: arguments.text(&CPU),
        debug_info: arguments.flag(&DEBUG_INFO),
        allow_unsafe: arguments.flag(&ALLOW_UNSAFE),
        collector: arguments.text(&COLLECTOR).map_or(Ok(default.collector), |name| name.parse())?,
    })
}
