//! What a command needs to behave like `mlir-opt`.

use std::{
    ffi::{CString, OsStr},
    marker::PhantomData,
};

use melior::{Context, dialect::DialectRegistry, ir::Module, pass::PassManager};

use crate::ffi::{self, capture, lossy, string_ref};

/// Applies upstream's `--mlir-*` options to the whole process. Call it once, before creating a
/// context.
pub fn apply_upstream_options(program: &str, options: &[String]) -> Result<(), String> {
    let words = command_line(program, options)?;
    let argv: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    let (applied, errors) = capture(|write, data| {
        // SAFETY: `argv` holds that many C strings, which outlive the call.
        unsafe { ffi::gcApplyUpstreamOptions(argv.len() as i32, argv.as_ptr(), write, data) }
    });
    applied.then_some(()).ok_or_else(|| lossy(&errors))
}

fn command_line(program: &str, options: &[String]) -> Result<Vec<CString>, String> {
    let words = std::iter::once(program).chain(options.iter().map(String::as_str));
    words.map(|word| CString::new(word).map_err(|error| error.to_string())).collect()
}

/// Runs upstream's language server with its `options`, on standard input and output. Says whether
/// the editor has ended it in good order.
pub fn serve_editor(registry: &DialectRegistry, program: &str, options: &[String]) -> bool {
    command_line(program, options).is_ok_and(|words| {
        let mut argv = Vec::from_iter(words.iter().map(|word| word.as_ptr().cast_mut()));
        // SAFETY: `argv` holds that many C strings, which outlive the call and are only read.
        unsafe { ffi::gcServeEditor(registry.to_raw(), argv.len() as i32, argv.as_mut_ptr()) }
    })
}

/// What a plug-in is asked for.
#[derive(Clone, Copy)]
pub enum PluginKind {
    /// What [`register_plugin_dialects`] then passes on.
    Dialects,
    /// Passes and pipelines, which are known to the whole process.
    Passes,
}

/// Loads a plug-in for good, which runs its code. Call it before there are other threads.
pub fn load_plugin(path: &OsStr, kind: PluginKind) -> Result<(), String> {
    let path = string_ref(path.as_encoded_bytes());
    let (loaded, errors) = capture(|write, data| match kind {
        PluginKind::Dialects => mlir!(gcLoadDialectPlugin(path, write, data)),
        PluginKind::Passes => mlir!(gcLoadPassPlugin(path, write, data)),
    });
    loaded.then_some(()).ok_or_else(|| lossy(&errors))
}

/// Adds the dialects of every plug-in that has been loaded to `registry`.
pub fn register_plugin_dialects(registry: &DialectRegistry) {
    mlir!(gcRegisterPluginDialects(registry.to_raw()));
}

/// Stops MLIR from attaching a dump of the op to each diagnostic.
pub fn omit_ops_from_diagnostics(context: &Context) {
    mlir!(gcOmitOpsFromDiagnostics(context.to_raw()));
}

/// Reads text or bytecode, as a module that is to be that valid. Errors go to the context's
/// diagnostic handlers.
pub fn parse<'c>(
    context: &'c Context,
    bytes: &[u8],
    name: &str,
    validity: Validity,
) -> Option<Module<'c>> {
    let (bytes, name, verify) =
        (string_ref(bytes), string_ref(name), validity == Validity::Verified);
    // SAFETY: the shim copies both strings, and gives up the module that it returns.
    unsafe { Module::from_option_raw(ffi::gcParseModule(context.to_raw(), bytes, name, verify)) }
}

/// What is known about a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Validity {
    /// It has just passed the verifier.
    Verified,
    /// It may be broken. The printer then falls back to the generic form.
    Unknown,
}

/// The module as text.
pub fn print(module: &Module, validity: Validity) -> Vec<u8> {
    let verified = validity == Validity::Verified;
    capture(|write, data| mlir!(gcPrintModule(module.to_raw(), verified, write, data))).1
}

/// Registers `gc-expand-upstream`, which readies upstream's ops for `convert-to-llvm`.
pub fn register_upstream_expansion() {
    mlir!(gcRegisterExpandUpstream());
}

/// Registers those of upstream's passes that the gc passes run. To register all takes milliseconds.
pub fn register_nested_passes() {
    mlir!(mlirRegisterConversionConvertToLLVMPass());
    mlir!(mlirRegisterConversionLowerAffinePass());
    mlir!(mlirRegisterConversionReconcileUnrealizedCastsPass());
    mlir!(mlirRegisterConversionSCFToControlFlowPass());
    mlir!(mlirRegisterTransformsMem2Reg());
    mlir!(mlirRegisterTransformsSROA());
}

/// Whether a pass or a pipeline of this name is registered.
pub fn is_registered_pass(name: &str) -> bool {
    mlir!(gcIsRegisteredPass(string_ref(name)))
}

/// Lists every registered pass on standard output.
pub fn print_registered_passes() {
    mlir!(gcPrintRegisteredPasses());
}

/// A pass manager for modules that nests passes where they belong and obeys the upstream options.
/// There is none if those contradict each other.
pub fn pass_manager(context: &Context) -> Option<PassManager<'_>> {
    let manager = mlir!(gcPassManagerCreate(context.to_raw()));
    // SAFETY: the shim gives up the manager that it returns.
    (!manager.ptr.is_null()).then(|| unsafe { PassManager::from_raw(manager) })
}

/// A pass manager in the context of `module` that has no passes and obeys no options.
pub fn empty_pass_manager<'c>(module: &Module<'c>) -> PassManager<'c> {
    let context = mlir!(mlirModuleGetContext(module.to_raw()));
    // SAFETY: the context is live, and gives up the manager that it creates.
    unsafe { PassManager::from_raw(ffi::mlirPassManagerCreate(context)) }
}

/// Appends a registered pass with its options, written as on a command line.
pub fn add_pass(manager: &PassManager, name: &str, options: &str) -> Result<(), String> {
    let (manager, name, options) = (manager.to_raw(), string_ref(name), string_ref(options));
    let (added, errors) =
        capture(|write, data| mlir!(gcPassManagerAdd(manager, name, options, write, data)));
    added.then_some(()).ok_or_else(|| lossy(&errors))
}

/// Runs `work` while diagnostics are checked against the `expected-*` comments of a source, and
/// returns whether they matched. Mismatches are printed.
pub fn expect_diagnostics(
    context: &Context,
    bytes: &[u8],
    name: &str,
    work: impl FnOnce(),
) -> bool {
    let (bytes, name) = (string_ref(bytes), string_ref(name));
    let expectations = mlir!(gcExpectationsCreate(context.to_raw(), bytes, name));
    work();
    mlir!(gcExpectationsFinish(expectations))
}

/// The clock behind `--mlir-timing`. It prints its report when it is dropped.
pub struct Timer(*mut ffi::GcTimer);

/// A pass manager whose passes each get a row in a timer's report.
pub struct Timed<'t, 'c>(pub PassManager<'c>, PhantomData<&'t Timer>);

impl Timer {
    /// Starts the clock.
    pub fn start() -> Self {
        Self(mlir!(gcTimerCreate()))
    }

    /// Runs `work` as a row of the report.
    pub fn time<T>(&self, row: &'static str, work: impl FnOnce() -> T) -> T {
        mlir!(gcTimerStart(self.0, string_ref(row)));
        let result = work();
        mlir!(gcTimerStop(self.0));
        result
    }

    /// Times the passes of `manager`.
    pub fn watch<'c>(&self, manager: PassManager<'c>) -> Timed<'_, 'c> {
        mlir!(gcTimerWatch(self.0, manager.to_raw()));
        Timed(manager, PhantomData)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        mlir!(gcTimerDestroy(self.0));
    }
}
