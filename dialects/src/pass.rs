//! MLIR passes written in Rust.

use std::{
    ffi::c_void,
    panic::{self, AssertUnwindSafe},
};

use crate::{
    ffi::{self, GcOptionDefinition, GcPassDefinition, MlirOperation, Opaque, string_ref},
    ir::{Op, Severity},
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
    pub run: for<'c> fn(&Invocation<'c>) -> Result<(), Reported>,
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
}

/// The type of an option's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// Off unless it is named.
    Flag,
    /// A whole number.
    Number,
    /// A string.
    Text,
}

/// One run of a pass.
pub struct Invocation<'c> {
    /// The module to work on.
    pub module: Op<'c>,
    definition: &'static Pass,
    pass: Opaque,
}

impl<'c> Invocation<'c> {
    #[track_caller]
    fn name_of(&self, option: &PassOption, kind: OptionKind) -> ffi::MlirStringRef {
        let mut declared = self.definition.options.iter();
        assert!(declared.any(|known| known.name == option.name && known.kind == kind));
        string_ref(option.name)
    }

    /// Whether a flag is on.
    pub fn flag(&self, option: &PassOption) -> bool {
        let name = self.name_of(option, OptionKind::Flag);
        mlir!(gcPassFlag(self.pass, name))
    }

    /// A number, if it was given.
    pub fn number(&self, option: &PassOption) -> Option<u32> {
        let (name, mut value) = (self.name_of(option, OptionKind::Number), 0);
        // SAFETY: the pass is running and has this option, and the pointer is to a local.
        unsafe { ffi::gcPassNumber(self.pass, name, &mut value) }.then_some(value)
    }

    /// A string, if one was given.
    pub fn text(&self, option: &PassOption) -> Option<String> {
        let name = self.name_of(option, OptionKind::Text);
        // SAFETY: the pass is running and has this option, whose value is copied at once.
        let text = ffi::lossy(unsafe { ffi::bytes_of(ffi::gcPassText(self.pass, name)) });
        (!text.is_empty()).then_some(text)
    }

    /// Runs the pass's nested pipeline on the module. Every other handle is invalid afterwards.
    pub fn run_nested_pipeline(&self) -> Result<(), Reported> {
        let succeeded = mlir!(gcPassRunNested(self.pass, self.module.raw));
        succeeded.then_some(()).ok_or(Reported)
    }
}

impl Pass {
    /// Makes the pass known to every pipeline of the process. Call it once.
    pub fn register(&'static self) {
        let options = self.options.iter().map(|option| GcOptionDefinition {
            name: string_ref(option.name),
            description: string_ref(option.description),
            kind: option.kind as u32,
        });
        let options = Vec::leak(options.collect());
        let definition = Box::leak(Box::new(GcPassDefinition {
            name: string_ref(self.name),
            description: string_ref(self.description),
            nested_pipeline: string_ref(self.nested_pipeline),
            options: options.as_ptr(),
            option_count: options.len(),
            run,
            data: (&raw const *self).cast(),
        }));
        // SAFETY: the definition and all that it points to are never freed.
        unsafe { ffi::gcRegisterPass(definition) };
    }
}

/// A panic must not unwind into C++, where it would abort the host: it fails the pass instead.
unsafe extern "C" fn run(definition: *const c_void, pass: Opaque, module: MlirOperation) -> bool {
    let invocation = Invocation {
        module: Op::new(module),
        // SAFETY: `register` passed a `&'static Pass`.
        definition: unsafe { &*definition.cast::<Pass>() },
        pass,
    };
    let Pass { name, run, .. } = invocation.definition;
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(&invocation)));
    if outcome.is_err() {
        let message = format!(
            "internal error in {name}\nhelp: this is a bug in gc-mlir; report it with this input"
        );
        (invocation.module.location()).emit(Severity::Error, &message, &[]);
    }
    matches!(outcome, Ok(Ok(())))
}
