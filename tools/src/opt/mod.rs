//! `gc-mlir-opt`: reads MLIR or LLVM IR, runs passes, and writes either.

mod arguments;

use gc_mlir::commands::ALLOW_UNSAFE;
use std::{borrow::Cow, process::ExitCode, sync::Arc};

use arguments::{Arguments, Format};
use gc_mlir_dialects::{
    driver::{self, Timer, Validity},
    ir::Op,
};
use melior::{Context, ir::operation::OperationLike, pass::PassManager, utility};

use crate::{
    failure::{self, Failure},
    files::{self, Source, Usage},
    plugins,
    session::{self, Session},
};

const SPLIT_MARKER: &str = "// -----";

/// Runs `gc-mlir-opt` on the process's arguments.
pub fn main() -> ExitCode {
    failure::run(|| {
        gc_mlir::register_passes();
        plugins::load_named_in(std::env::args_os())?;
        let arguments = Arguments::parse(std::env::args_os());
        driver::apply_upstream_options("gc-mlir-opt", &arguments.upstream)
            .map_err(|reason| Failure::Usage(first_line(&reason)))?;
        match arguments.options.list_passes {
            true => driver::print_registered_passes(),
            false => run(&arguments)?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn first_line(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    line.trim_start_matches("gc-mlir-opt: ").to_owned()
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let options = &arguments.options;
    // A wrong pipeline is a wrong command line, whatever the input is.
    pipeline(arguments, &session::context())?;
    let input = Arc::new(Source::read(&options.input)?);
    let parts = match options.split_input_file && input.format.is_text() {
        true => split(&input.bytes),
        false => vec![Cow::Borrowed(&input.bytes[..])],
    };

    let timer = Timer::start();
    let outcomes: Vec<_> =
        parts.iter().map(|part| check(arguments, &timer, &input, part)).collect();
    let failed = outcomes.iter().any(Result::is_err);
    if !failed || files::is_standard_stream(&options.output) {
        let comment = if options.emit == Format::Llvm { "; " } else { "" };
        let outputs: Vec<Vec<u8>> = outcomes.into_iter().map(Result::unwrap_or_default).collect();
        let output = outputs.join(format!("{comment}{SPLIT_MARKER}\n").as_bytes());
        files::write(&options.output, &output, Usage::Data)?;
    }
    if failed { Err(Failure::Reported) } else { Ok(()) }
}

/// The parts of a split input. Each starts with empty lines, so that it keeps its line numbers.
fn split(text: &[u8]) -> Vec<Cow<'_, [u8]>> {
    let (mut parts, mut part) = (Vec::new(), Vec::new());
    for (number, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
        let uncommented = line.trim_ascii().strip_prefix(b";").unwrap_or(line);
        if uncommented.trim_ascii() == SPLIT_MARKER.as_bytes() {
            parts.push(std::mem::replace(&mut part, vec![b'\n'; number + 1]).into());
        } else {
            part.extend(line);
        }
    }
    parts.push(part.into());
    parts
}

/// Processes one part. Under `--verify-diagnostics` it succeeds if it fails as it says it will.
fn check(
    arguments: &Arguments,
    timer: &Timer,
    input: &Arc<Source>,
    part: &[u8],
) -> Result<Vec<u8>, Failure> {
    let options = &arguments.options;
    let session = Session::new(input, &options.reading, arguments.strategies())?;
    session.context.set_allow_unregistered_dialects(options.allow_unregistered_dialect);
    let process = || process(arguments, timer, &session, part);
    if !options.verify_diagnostics {
        return process();
    }
    let mut output = Vec::new();
    let work = || output = process().unwrap_or_default();
    let as_expected = driver::expect_diagnostics(&session.context, part, &input.name, work);
    as_expected.then_some(output).ok_or(Failure::Reported)
}

fn process(
    arguments: &Arguments,
    timer: &Timer,
    session: &Session,
    bytes: &[u8],
) -> Result<Vec<u8>, Failure> {
    let options = &arguments.options;
    let mut module = timer.time("Parser", || session.parse(bytes))?;
    let passes = timer.watch(pipeline(arguments, &session.context)?);
    // The option holds for this run, and is not written out.
    let is_lent =
        options.reading.allow_unsafe && Op::of_module(&module).attribute(ALLOW_UNSAFE).is_none();
    if is_lent {
        let op = Op::of_module(&module);
        op.set_attribute(ALLOW_UNSAFE, op.context().unit());
    }
    gc_mlir::commands::under_target_layout(&mut module, |module| session.run(&passes.0, module))?;
    if is_lent {
        Op::of_module(&module).remove_attribute(ALLOW_UNSAFE);
    }
    timer.time("Output", || match options.emit {
        Format::Mlir => {
            let validity = if options.verify_each { Validity::Verified } else { Validity::Unknown };
            Ok([driver::print(&module, validity), b"\n".to_vec()].concat())
        }
        Format::Bytecode => Ok(module.as_operation().write_bytecode()),
        Format::Llvm => {
            let text = session.guarded(|| gc_mlir::commands::llvm_ir(Op::of_module(&module)));
            Ok(text?.into_bytes())
        }
    })
}

fn pipeline<'c>(arguments: &Arguments, context: &'c Context) -> Result<PassManager<'c>, Failure> {
    let options = &arguments.options;
    let manager = session::pass_manager(context)?;
    manager.enable_verifier(options.verify_each);
    if let Some(text) = &options.pass_pipeline {
        if let Some((name, _)) = arguments.passes.first() {
            let message =
                format!("--{name} cannot be combined with --pass-pipeline: name it there");
            return Err(Failure::Usage(message));
        }
        utility::parse_pass_pipeline(manager.as_operation_pass_manager(), text)
            .map_err(|reason| Failure::Usage(reason.to_string().trim_end().to_owned()))?;
    }
    let passes = arguments.passes.iter().map(|(name, options)| (&**name, &**options));
    let lowering = (options.emit == Format::Llvm).then_some(("gc-lower", ""));
    for (name, options) in passes.chain(lowering) {
        driver::add_pass(&manager, name, options).map_err(|reason| {
            let reason = reason.trim_start_matches("<Pass-Options-Parser>:").trim();
            Failure::Usage(format!("bad options '{options}' for --{name}\n{reason}").trim().into())
        })?;
    }
    Ok(manager)
}
