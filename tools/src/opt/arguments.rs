//! The command line of `gc-mlir-opt`, which follows that of `mlir-opt`.

use std::{ffi::OsString, fmt::Write, path::PathBuf};

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, ValueEnum};
use gc_mlir::commands::{PASSES, PIPELINE};
use gc_mlir_dialects::{driver, pass::OptionKind};

use crate::session::Reading;

const UPSTREAM_HELP: &str = "\
Upstream passes, such as --canonicalize, mix freely with these: --list-passes names them.
MLIR's own options work too, among them:
      --mlir-disable-threading   Use one thread
      --mlir-print-debuginfo     Print source locations
      --mlir-print-ir-after-all  Print the IR after each pass
      --mlir-print-op-generic    Print ops in the generic form
      --mlir-timing              Report the time that each pass took";

/// Runs gc passes and upstream passes on MLIR, in the order given.
#[derive(Parser)]
#[command(name = "gc-mlir-opt", version, args_override_self = true)]
#[command(override_usage = "gc-mlir-opt [FILE] [PASS]... [OPTIONS]", after_help = UPSTREAM_HELP)]
pub struct Options {
    /// MLIR or LLVM IR, as text or binary; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    pub input: PathBuf,

    /// Where to write; - is standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,

    /// What to write
    #[arg(long, value_name = "FORMAT", default_value = "mlir")]
    #[arg(default_value_if("emit_bytecode", "true", "bytecode"))]
    pub emit: Format,

    /// mlir-opt's spelling of --emit=bytecode
    #[arg(long, hide = true)]
    emit_bytecode: bool,

    /// Passes as text, such as 'builtin.module(gc-place-safepoints,gc-rewrite)'
    #[arg(long, short, value_name = "PIPELINE")]
    pub pass_pipeline: Option<String>,

    /// Treat the parts between lines of `// -----` as separate inputs
    #[arg(long)]
    pub split_input_file: bool,

    /// Check diagnostics against the input's `expected-error` comments
    #[arg(long)]
    pub verify_diagnostics: bool,

    /// Accept ops of dialects that are not known
    #[arg(long)]
    pub allow_unregistered_dialect: bool,

    /// Run MLIR's verifier after each pass
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub verify_each: bool,

    #[command(flatten)]
    pub reading: Reading,

    /// Load the dialects of a plug-in
    #[arg(long, value_name = "LIBRARY")]
    load_dialect_plugin: Vec<PathBuf>,

    /// Load the passes of a plug-in; they work as flags too
    #[arg(long, value_name = "LIBRARY")]
    load_pass_plugin: Vec<PathBuf>,

    /// List every pass, and exit
    #[arg(long)]
    pub list_passes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Mlir,
    Bytecode,
    /// LLVM IR: lowers whatever is left, and optimises nothing
    Llvm,
}

pub struct Arguments {
    pub options: Options,
    /// The name and the options of each pass, in order.
    pub passes: Vec<(String, String)>,
    /// The `--mlir-*` options, which MLIR parses itself.
    pub upstream: Vec<String>,
}

impl Arguments {
    /// The strategies that the options of passes name.
    pub fn strategies(&self) -> Vec<&str> {
        let texts = self.passes.iter().map(|pass| &pass.1).chain(&self.options.pass_pipeline);
        let values = texts.flat_map(|text| text.split("strategy=").skip(1));
        values
            .filter_map(|rest| rest.split([' ', '{', '}', '"', '\'']).find(|word| !word.is_empty()))
            .collect()
    }
    /// Exits for `--help`, and with status 2 for a wrong command line. Passes must be registered.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Self {
        let template = "{about}\n\n{usage-heading} {usage}\n\n{before-help}{all-args}{after-help}";
        let command = Options::command().before_help(pass_help()).help_template(template);
        let is_own = |name: &str| command.get_arguments().any(|own| own.get_long() == Some(name));

        let (mut own, mut passes, mut upstream) = (Vec::new(), Vec::new(), Vec::new());
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let Some(flag) = word.to_str().and_then(|word| word.strip_prefix('-')) else {
                own.push(word);
                continue;
            };
            // As in LLVM's tools, one dash is as good as two.
            let flag = flag.strip_prefix('-').unwrap_or(flag);
            let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
            if word == "--" {
                own.extend([word.clone()].into_iter().chain(&mut words));
            } else if is_own(name) || matches!(name, "help" | "version") {
                own.push(format!("--{flag}").into());
            } else if driver::is_registered_pass(name) {
                passes.push((name.to_owned(), value.to_owned()));
            } else if name.starts_with("mlir-") {
                upstream.push(format!("--{flag}"));
            } else {
                own.push(word);
            }
        }

        // Hidden arguments let clap suggest a pass for a misspelt one.
        let names = PASSES.iter().map(|pass| pass.name).chain([PIPELINE.name]);
        let hints = names.map(|name| clap::Arg::new(name).long(name).hide(true).num_args(0));
        let matches = command.args(hints).get_matches_from(own);
        Self {
            options: Options::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()),
            passes,
            upstream,
        }
    }
}

fn pass_help() -> String {
    let mut help =
        "Passes, whose options are written as --gc-rewrite='remat-threshold=8':".to_owned();
    let passes = PASSES.iter().map(|pass| (pass.name, pass.description, pass.options));
    let pipeline = (PIPELINE.name, PIPELINE.description, PIPELINE.options);
    for (name, description, options) in passes.chain([pipeline]) {
        let _ = write!(help, "\n  --{name}\n      {description}");
        for option in options {
            let value = match option.kind {
                OptionKind::Flag => "",
                OptionKind::Number => "=N",
                OptionKind::Text => "=TEXT",
            };
            let usage = format!("{}{value}", option.name);
            let _ = write!(help, "\n      {usage:<27}{}", option.description);
        }
    }
    help
}
