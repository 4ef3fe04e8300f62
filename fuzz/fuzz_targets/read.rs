//! Any text is a module or an error, and a module can be read again from its printed form.
//!
//! Bytecode and bitcode are left out. Upstream's readers trust them, so the commands catch a crash.

#![no_main]

use std::sync::mpsc;

use gc_mlir::commands::{Format, read};
use gc_mlir_dialects::{
    driver::{self, Validity},
    messages,
};
use melior::{Context, diagnostic::DiagnosticSeverity, dialect::DialectRegistry, utility};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let format = Format::of("fuzz", bytes);
    if !format.is_text() {
        return;
    }
    let registry = DialectRegistry::new();
    utility::register_all_dialects(&registry);
    gc_mlir::register_dialect(&registry);
    let context = Context::new_with_registry(&registry, false);
    let (sender, errors) = mpsc::channel();
    messages::handle(&context, move |message| {
        if matches!(message.severity, DiagnosticSeverity::Error) {
            sender.send(message.text).expect("the receiver outlives the reading");
        }
    });

    let Ok(module) = read(&context, "fuzz", bytes, format) else {
        return assert!(errors.try_recv().is_ok(), "it was refused without an error");
    };
    let printed = driver::print(&module, Validity::Verified);
    let again = read(&context, "printed", &printed, Format::MlirText);
    assert!(again.is_ok(), "its printed form is refused: {:?}", errors.try_recv());
});
