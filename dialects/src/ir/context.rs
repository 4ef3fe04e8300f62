//! The context, with its thread pool and its diagnostics.

use std::{
    ffi::c_void,
    fmt,
    panic::{self, AssertUnwindSafe},
    sync::Mutex,
};

use super::{Name, Type};
use crate::ffi::{self, GcNote, capture, lossy, string_ref};

handle! {
    /// The owner of all types and attributes.
    Context(MlirContext)
}

handle! {
    /// A place in the source.
    Location(MlirLocation)
}

/// How bad a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The result may not be what the user meant.
    Warning,
    /// There is no result.
    Error,
}

impl<'c> From<&'c melior::Context> for Context<'c> {
    fn from(context: &'c melior::Context) -> Self {
        Self::new(context.to_raw())
    }
}

impl<'c> Context<'c> {
    /// A position in a file. Lines and columns count from 1.
    pub fn file_location(self, file: &str, line: usize, column: usize) -> Location<'c> {
        let (line, column) = (line as u32, column as u32);
        Location::new(mlir!(mlirLocationFileLineColGet(self.raw, string_ref(file), line, column)))
    }

    /// Whether a dialect that the context can load has an op of this name. It loads that.
    pub fn load_op(self, name: &str) -> bool {
        let dialect = name.split('.').next().unwrap_or_default();
        mlir!(mlirContextGetOrLoadDialect(self.raw, string_ref(dialect)));
        mlir!(mlirContextIsRegisteredOperation(self.raw, string_ref(name)))
    }

    /// A builtin function type.
    pub fn function_type(self, parameters: &[Type<'c>], results: &[Type<'c>]) -> Type<'c> {
        let list = |types: &[Type]| (types.len() as isize, types.as_ptr().cast());
        let ((inputs, first_input), (outputs, first_output)) = (list(parameters), list(results));
        Type::new(mlir!(mlirFunctionTypeGet(self.raw, inputs, first_input, outputs, first_output)))
    }

    /// Maps `items` on the context's thread pool, if threading is on. Results keep their order, and
    /// a panic in `work` resumes on the calling thread.
    pub fn map_in_parallel<T: Sync, R: Send>(
        self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        type Body<'a> = &'a (dyn Fn(usize) + Sync);
        unsafe extern "C" fn run(index: usize, body: *mut c_void) {
            // SAFETY: this is the `body` below, which outlives the loop.
            unsafe { (*body.cast::<Body>())(index) }
        }

        let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
        let body: Body = &|index| {
            let result = panic::catch_unwind(AssertUnwindSafe(|| work(&items[index])));
            *results[index].lock().expect("no other thread has it") = Some(result);
        };
        let data = (&raw const body).cast_mut().cast();
        // SAFETY: `body` is `Sync` and never unwinds, and the loop ends before this call returns.
        unsafe { ffi::gcParallelFor(self.raw, items.len(), Some(run), data) };
        results
            .into_iter()
            .map(|slot| slot.into_inner().ok().flatten().expect("every item ran"))
            .map(|result| result.unwrap_or_else(|payload| panic::resume_unwind(payload)))
            .collect()
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ((), text) = capture(|write, data| mlir!(mlirLocationPrint(self.raw, write, data)));
        formatter.write_str(&lossy(&text))
    }
}

impl<'c> Location<'c> {
    /// The context that owns this location.
    pub fn context(self) -> Context<'c> {
        Context::new(mlir!(mlirLocationGetContext(self.raw)))
    }

    /// Whether it carries more than a place. That is how a function has debug information.
    pub fn is_fused(self) -> bool {
        mlir!(mlirLocationIsAFused(self.raw))
    }

    /// This location in code that has been inlined at `call`.
    pub fn inlined_at(self, call: Self) -> Self {
        Self::new(mlir!(mlirLocationCallSiteGet(self.raw, call.raw)))
    }

    /// This location under a name.
    pub fn named(self, name: &str) -> Self {
        Self::new(mlir!(mlirLocationNameGet(self.context().raw, string_ref(name), self.raw)))
    }

    /// The location that this one gives the name `name`.
    pub fn behind_name(self, name: &str) -> Option<Self> {
        let is_named = mlir!(mlirLocationIsAName(self.raw))
            && Name::new(mlir!(mlirLocationNameGetName(self.raw))).as_str() == name;
        is_named.then(|| Self::new(mlir!(mlirLocationNameGetChildLoc(self.raw))))
    }

    /// The same location as melior has it.
    pub fn to_melior(self) -> melior::ir::Location<'c> {
        // SAFETY: a location lives as long as its context.
        unsafe { melior::ir::Location::from_raw(self.raw) }
    }

    /// Reports a diagnostic here, with notes at other places.
    pub fn emit(self, severity: Severity, message: &str, notes: &[(Location<'c>, String)]) {
        let note =
            |note: &(Self, String)| GcNote { location: note.0.raw, message: string_ref(&note.1) };
        let (notes, is_error) =
            (Vec::from_iter(notes.iter().map(note)), severity == Severity::Error);
        mlir!(gcEmitDiagnostic(
            self.raw,
            is_error,
            string_ref(message),
            notes.len(),
            notes.as_ptr()
        ));
    }
}
