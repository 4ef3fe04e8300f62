//! MLIR's diagnostics as text. melior panics on one that is not UTF-8, and spells out any type.

use std::ffi::c_void;

use melior::{Context, diagnostic::DiagnosticSeverity, ir::Location};

use crate::ffi::{self, MlirDiagnostic, MlirLogicalResult, capture, lossy};

/// A diagnostic, or a note on one.
pub struct Message<'c> {
    /// How bad it is.
    pub severity: DiagnosticSeverity,
    /// What it is about.
    pub location: Location<'c>,
    /// What it says. A huge type or attribute is only named.
    pub text: String,
    /// More about it, at other places.
    pub notes: Vec<Message<'c>>,
}

impl Message<'_> {
    fn of(raw: MlirDiagnostic) -> Self {
        let ((), text) = capture(|write, data| mlir!(gcPrintDiagnosticBriefly(raw, write, data)));
        let severity = DiagnosticSeverity::try_from(mlir!(mlirDiagnosticGetSeverity(raw)));
        let notes = 0..mlir!(mlirDiagnosticGetNumNotes(raw));
        Self {
            severity: severity.unwrap_or(DiagnosticSeverity::Error),
            // SAFETY: the location belongs to the context, which outlives its handlers.
            location: unsafe { Location::from_raw(ffi::mlirDiagnosticGetLocation(raw)) },
            text: lossy(&text),
            notes: notes.map(|index| Self::of(mlir!(mlirDiagnosticGetNote(raw, index)))).collect(),
        }
    }
}

/// Gives each diagnostic of `context` to `handler`, from any thread but one at a time.
pub fn handle<F: FnMut(Message) + Send + 'static>(context: &Context, handler: F) {
    extern "C" fn call<F: FnMut(Message)>(
        diagnostic: MlirDiagnostic,
        handler: *mut c_void,
    ) -> MlirLogicalResult {
        // SAFETY: this is the box below, and MLIR holds a lock while a handler runs.
        let handler = unsafe { &mut *handler.cast::<F>() };
        handler(Message::of(diagnostic));
        MlirLogicalResult { value: 1 }
    }
    extern "C" fn free<F>(handler: *mut c_void) {
        // SAFETY: this is the box below, which MLIR gives back once.
        drop(unsafe { Box::from_raw(handler.cast::<F>()) });
    }

    let (context, handler) = (context.to_raw(), Box::into_raw(Box::new(handler)).cast());
    // SAFETY: both functions expect that box, which the context owns from now on.
    unsafe {
        ffi::mlirContextAttachDiagnosticHandler(context, Some(call::<F>), handler, Some(free::<F>))
    };
}
