//! Any bytes are rules or a located error, and whatever is read can be tested.

#![no_main]

use gc_mlir_patterns::{check::{run_cases, run_op_cases}, rule};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let outcome = rule::parse("fuzz.rules", bytes, &Default::default());
    let outcome = outcome.and_then(|rules| {
        rules.statements().for_each(|rule| assert!(!rule.text().is_empty()));
        rules.references.iter().try_for_each(run_cases)?;
        rules.ops.iter().try_for_each(run_op_cases)
    });
    if let Err(error) = outcome {
        let (_, line, _) = error.position();
        assert!(line <= bytes.split(|&byte| byte == b'\n').count());
    }
});
