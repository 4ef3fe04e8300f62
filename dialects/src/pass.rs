//! MLIR passes written in Rust.

use std::{
    ffi::c_void,
    ops::Deref,
    panic::{self, AssertUnwindSafe},
};

use crate::{
    ffi::{self, GcOptionDefinition, MlirOperation, MlirStringCallback, string_ref},
    ir::{Edit, Op, Severity},
};

/// A pass over a module.
pub struct Pass {
    /// The name in a pipeline, and in timing reports.
    pub name: &'static str,
    /// One line for `--help`.
    pub description: &'static str,
    /// Its options.
    pub options: &'static [PassOption],
    /// The upstream passes that [`Invocation::run_nested_pipeline`] runs, if any.
    pub nested_pipeline: &'static str,
    /// Runs the pass. A failure must have been reported.
    pub run: fn(&mut Invocation) -> Result<(), Reported>,
}

/// A failure for which a diagnostic has been emitted.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

/// An option of a pass.
pub struct PassOption {
    /// The name in a pipeline.
    pub name: &'static str,
    /// What it takes.
    pub kind: OptionKind,
    /// One line for `--help`.
    pub description: &'static str,
}

impl PassOption {
    /// An option that is off unless it is named.
    pub const fn flag(name: &'static str, description: &'static str) -> Self {
        Self { name, kind: OptionKind::Flag, description }
    }

    /// An option that takes a whole number.
    pub const fn number(name: &'static str, description: &'static str) -> Self {
        Self { name, kind: OptionKind::Number, description }
    }

    /// An option that takes a string.
    pub const fn text(name: &'static str, description: &'static str) -> Self {
        Self { name, kind: OptionKind::Text, description }
    }
}

pub use crate::ffi::GcOptionKind as OptionKind;

/// A name for a sequence of passes.
pub struct Pipeline {
    /// The name in a pipeline.
    pub name: &'static str,
    /// One line for `--help`.
    pub description: &'static str,
    /// Its options.
    pub options: &'static [PassOption],
    /// The passes as a textual pipeline, or what is wrong with the options.
    pub expand: fn(&Arguments) -> Result<String, String>,
}

/// The values that a pass or a pipeline was given for its options.
pub struct Arguments {
    declared: &'static [PassOption],
    values: *mut ffi::GcOptionValues,
}

impl Arguments {
    #[track_caller]
    fn name_of(&self, option: &PassOption, kind: OptionKind) -> ffi::MlirStringRef {
        assert!(self.declared.iter().any(|known| known.name == option.name && known.kind == kind));
        string_ref(option.name)
    }

    /// Whether a flag is on.
    pub fn flag(&self, option: &PassOption) -> bool {
        let name = self.name_of(option, OptionKind::Flag);
        mlir!(gcOptionFlag(self.values, name))
    }

    /// A number, if it was given.
    pub fn number(&self, option: &PassOption) -> Option<u32> {
        let (name, mut value) = (self.name_of(option, OptionKind::Number), 0);
        // SAFETY: the values are live and have this option, and the pointer is to a local.
        unsafe { ffi::gcOptionNumber(self.values, name, &mut value) }.then_some(value)
    }

    /// A string, if one was given.
    pub fn text(&self, option: &PassOption) -> Option<String> {
        let name = self.name_of(option, OptionKind::Text);
        // SAFETY: the values are live and have this option, which is copied at once.
        let text = ffi::lossy(unsafe { ffi::bytes_of(ffi::gcOptionText(self.values, name)) });
        (!text.is_empty()).then_some(text)
    }
}

/// One run of a pass, which also stands for its [`Arguments`].
pub struct Invocation {
    edit: Edit<'static>,
    arguments: Arguments,
    pass: *mut ffi::GcPass,
}

impl Deref for Invocation {
    type Target = Arguments;

    fn deref(&self) -> &Arguments {
        &self.arguments
    }
}

impl Invocation {
    /// The module to work on.
    pub fn module(&self) -> Op<'_> {
        self.edit.module()
    }

    /// Runs the pass's nested pipeline on the module. Upstream frees what it erases, so no handle
    /// can be kept across this.
    pub fn run_nested_pipeline(&mut self) -> Result<(), Reported> {
        self.edit = Edit::begin(self.module().raw);
        let succeeded = mlir!(gcPassRunNested(self.pass, self.module().raw));
        succeeded.then_some(()).ok_or(Reported)
    }
}

impl Pass {
    /// Makes the pass known to every pipeline of the process. Call it once.
    pub fn register(&'static self) {
        let definition = definition(self, [self.name, self.description], self.options);
        mlir!(gcRegisterPass(definition, string_ref(self.nested_pipeline), Some(run)));
    }
}

impl Pipeline {
    /// Makes the pipeline known to every other of the process. Call it once.
    pub fn register(&'static self) {
        let definition = definition(self, [self.name, self.description], self.options);
        mlir!(gcRegisterPipeline(definition, Some(expand)));
    }
}

/// Nothing that it points to is ever freed.
fn definition<T>(
    owner: &'static T,
    texts: [&'static str; 2],
    options: &[PassOption],
) -> ffi::GcDefinition {
    let definitions = options.iter().map(|option| GcOptionDefinition {
        name: string_ref(option.name),
        description: string_ref(option.description),
        kind: option.kind,
    });
    let ([name, description], option_count) = (texts.map(string_ref), options.len());
    let (options, data) = (Vec::leak(definitions.collect()).as_ptr(), (&raw const *owner).cast());
    ffi::GcDefinition { name, description, options, option_count, data }
}

unsafe extern "C" fn expand(
    definition: *const c_void,
    values: *mut ffi::GcOptionValues,
    append: MlirStringCallback,
    text: *mut c_void,
) -> bool {
    // SAFETY: `register` passed a `&'static Pipeline`.
    let Pipeline { name, options, expand, .. } = unsafe { &*definition.cast::<Pipeline>() };
    let outcome = panic::catch_unwind(|| expand(&Arguments { declared: options, values }))
        .unwrap_or_else(|_| Err(format!("internal error in {name}")));
    let (Ok(answer) | Err(answer)) = &outcome;
    if let Some(append) = append {
        // SAFETY: the shim's callback gets its own data, and copies the string.
        unsafe { append(string_ref(answer), text) };
    }
    outcome.is_ok()
}

/// A panic must not unwind into C++, where it would abort the host: it fails the pass instead.
unsafe extern "C" fn run(
    definition: *const c_void,
    pass: *mut ffi::GcPass,
    values: *mut ffi::GcOptionValues,
    module: MlirOperation,
) -> bool {
    // SAFETY: `register` passed a `&'static Pass`.
    let Pass { name, options, run, .. } = unsafe { &*definition.cast::<Pass>() };
    let arguments = Arguments { declared: options, values };
    let mut invocation = Invocation { edit: Edit::begin(module), arguments, pass };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(&mut invocation)));
    if outcome.is_err() {
        let message = format!(
            "internal error in {name}\nhelp: this is a bug in gc-mlir; report it with this input"
        );
        invocation.module().location().emit(Severity::Error, &message, &[]);
    }
    matches!(outcome, Ok(Ok(())))
}
