//! The flags that say how to compile, and what they mean.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use gc_mlir::{
    Options, RootForm,
    commands::{self, Destination, Interface, Names},
};
use gc_mlir_dialects::{driver::PluginKind, ir::Op};

use crate::{
    explain,
    failure::Failure,
    files::Source,
    plugins, progress,
    session::{self, Reading, Session},
};

/// For an input of fewer bytes, waking other threads takes longer than the work.
const WORTH_THREADS: usize = 8 << 10;

#[derive(Args)]
pub struct Flags {
    /// How hard to optimise, from 0 to 3 [default: 2, but 0 for explain]
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "level")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,

    /// Use this strategy, whatever the input names
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,

    /// Report roots as cheapest, frames or relocates, whatever the strategy says
    #[arg(long, value_name = "FORM")]
    roots: Option<RootForm>,

    /// Load the dialects of a plug-in
    #[arg(long, value_name = "LIBRARY")]
    load_dialect_plugin: Vec<PathBuf>,

    /// Accept ops of dialects that are not known
    #[arg(long)]
    allow_unregistered_dialect: bool,

    #[command(flatten)]
    pub reading: Reading,
}

/// A file that has been compiled.
struct Unit {
    input: Arc<Source>,
    object: Vec<u8>,
    interface: Interface,
}

impl Flags {
    pub fn load_plugins(&self) -> Result<(), Failure> {
        let mut paths = self.load_dialect_plugin.iter();
        paths.try_for_each(|path| plugins::load(path, PluginKind::Dialects))
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.level = self.level.unwrap_or(options.level);
        options.strategy.clone_from(&self.strategy);
        options.roots = self.roots;
        options.allow_unsafe = self.reading.allow_unsafe;
        options
    }

    fn session(&self, input: &Arc<Source>) -> Result<Session<'_>, Failure> {
        let session = Session::new(input, &self.reading, Vec::from_iter(self.strategy.as_deref()))?;
        session.context.set_allow_unregistered_dialects(self.allow_unregistered_dialect);
        session.context.enable_multi_threading(input.bytes.len() >= WORTH_THREADS);
        Ok(session)
    }

    /// An object file for each of the inputs at `paths`, which belong to one program.
    pub fn compile(
        &self,
        paths: &[&Path],
        options: &Options,
        destination: Destination,
    ) -> Result<Vec<Vec<u8>>, Failure> {
        let mut units = Vec::new();
        for &path in paths {
            let own = (paths.len() > 1).then(Names::new);
            units.push(progress::shown(path, |progress| {
                self.compile_one(
                    Arc::new(Source::read(path)?),
                    options,
                    destination,
                    own.as_ref(),
                    progress,
                )
            })?);
        }
        let collecting = Interface::collecting_in(units.iter().map(|unit| &unit.interface));
        for (&path, unit) in paths.iter().zip(&mut units) {
            if unit.interface.mistakes_for_library(&collecting) {
                *unit = progress::shown(path, |progress| {
                    self.compile_one(
                        Arc::clone(&unit.input),
                        options,
                        destination,
                        Some(&collecting),
                        progress,
                    )
                })?;
            }
        }
        let collecting = Interface::collecting_in(units.iter().map(|unit| &unit.interface));
        for unit in units.iter().filter(|unit| unit.interface.is_suspect(&collecting)) {
            let session = self.session(&unit.input)?;
            let mut module = session.parse(&unit.input.bytes)?;
            commands::disown_library(&mut module, &collecting);
            commands::check_calls_of(&mut module, options, &collecting)?;
        }
        Ok(units.into_iter().map(|unit| unit.object).collect())
    }

    /// If there are other files, `own` has the functions that they are known to define.
    fn compile_one(
        &self,
        input: Arc<Source>,
        options: &Options,
        destination: Destination,
        own: Option<&Names>,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Unit, Failure> {
        let session = self.session(&input)?;
        let mut module = session.parse(&input.bytes)?;
        let mut interface = Interface::default();
        if let Some(own) = own {
            commands::disown_library(&mut module, own);
            interface = commands::interface_of(&mut module, options)?;
        }
        let passes = session::pass_manager(&session.context)?;
        let lowered =
            session.guarded(|| commands::run_pipeline_with(&passes, &mut module, options))?;
        session.check()?;
        if own.is_some() {
            interface.add_definitions(Op::of_module(lowered.module()))?;
        }
        let object = session.guarded(|| lowered.emit_object_for(destination, progress))?;
        session.check()?;
        Ok(Unit { input: Arc::clone(&input), object, interface })
    }

    /// What the passes decide about the input at `path`.
    pub fn explain(&self, path: &Path, format: explain::Format) -> Result<String, Failure> {
        let input = Arc::new(Source::read(path)?);
        let session = self.session(&input)?;
        let mut module = session.parse(&input.bytes)?;
        let passes = session::pass_manager(&session.context)?;
        // Without inlining, each function is still the one that was written.
        let mut options = self.options();
        options.level = self.level.unwrap_or(0);
        let render = |accounts: &[commands::Account]| explain::render(accounts, &input, format);
        let rendered =
            session.guarded(|| commands::explain(&passes, &mut module, &options, render))?;
        session.check()?;
        Ok(rendered)
    }
}
