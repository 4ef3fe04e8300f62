//! The flags that say how to compile, and what they mean.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use gc_mlir::{Options, RootForm, commands};
use gc_mlir_dialects::driver::PluginKind;

use crate::{
    explain,
    failure::Failure,
    files::Source,
    plugins, progress,
    session::{self, Session, Strictness},
};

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
    strictness: Strictness,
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
        options.allow_unsafe = self.strictness.allow_unsafe;
        options
    }

    fn session(&self, input: &Arc<Source>) -> Session {
        let session = Session::new(input, self.strictness);
        session.context.set_allow_unregistered_dialects(self.allow_unregistered_dialect);
        session
    }

    /// An object file for the input at `path`.
    pub fn compile(&self, path: &Path, options: &Options) -> Result<Vec<u8>, Failure> {
        progress::shown(path, |progress| {
            let input = Arc::new(Source::read(path)?);
            let session = self.session(&input);
            let mut module = session.parse(&input.bytes)?;
            let passes = session::pass_manager(&session.context)?;
            let lowered =
                session.guarded(|| commands::run_pipeline_with(&passes, &mut module, options))?;
            session.check()?;
            let object = session.guarded(|| lowered.emit_object_with_progress(progress))?;
            session.check()?;
            Ok(object)
        })
    }

    /// What the passes decide about the input at `path`.
    pub fn explain(&self, path: &Path, format: explain::Format) -> Result<String, Failure> {
        let input = Arc::new(Source::read(path)?);
        let session = self.session(&input);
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
