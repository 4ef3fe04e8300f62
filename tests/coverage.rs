//! Keeps the FileCheck tests and the manual complete as ops, messages and options are added.

mod support;

use std::fs;

fn text_below(folder: &str) -> String {
    let files = support::files_below(&support::root().join(folder));
    let texts = files.iter().filter_map(|file| fs::read_to_string(file).ok());
    texts.collect::<Vec<_>>().join("\n")
}

fn shell(script: &str) -> String {
    support::shell(script, tempfile::tempdir().unwrap().path()).unwrap()
}

#[test]
fn every_op_is_parsed_by_a_test() {
    let parsed = shell(
        "for file in tests/dialect/*.mlir; do
           gc-mlir-opt $file --split-input-file --verify-diagnostics --allow-unregistered-dialect \
             --mlir-print-op-generic
         done",
    );
    let mut ops = support::ops_defined_in("dialects/include/gc-mlir/GcOps.td");
    assert!(ops.len() > 20);
    ops.retain(|op| !parsed.contains(&format!("\"{}\"(", op.name)));
    assert_eq!(Vec::from_iter(ops.iter().map(|op| &op.name)), [""; 0]);
}

#[test]
fn the_reference_is_what_the_definitions_give() {
    let prefix = env!("LLVM_PREFIX");
    shell(&format!("scripts/dialect-reference.sh '{prefix}' | diff - docs/dialect-reference.md"));
}

#[test]
fn every_message_of_an_op_is_expected_by_a_test() {
    let verifiers = [
        "Constants.cpp",
        "Layouts.cpp",
        "Verify.h",
        "VerifyFrames.cpp",
        "VerifyHeap.cpp",
        "VerifySafepoints.cpp",
    ]
    .map(|file| text_below(&format!("dialects/shim/{file}")))
    .concat();
    let messages = verifiers.split("Error()").skip(1).filter_map(|rest| rest.split('"').nth(1));
    let mut messages = Vec::from_iter(messages.map(str::trim));
    assert!(messages.len() > 20);
    let tests = text_below("tests/dialect");
    let expected = Vec::from_iter(tests.lines().filter(|line| line.contains("// expected-error")));
    messages.retain(|message| !expected.iter().any(|line| line.contains(message)));
    assert_eq!(messages, [""; 0]);
}

#[test]
fn every_option_is_given_to_its_pass_by_a_test_and_is_in_the_manual() {
    let (tests, manual) = (text_below("tests").replace("\\\n", " "), text_below("docs"));
    let mut missing = Vec::new();
    for pass in gc_mlir::commands::PASSES {
        let start = format!("--{}=", pass.name);
        let runs = tests.lines().filter(|line| line.contains("RUN:"));
        let values = runs.flat_map(|line| line.split(&start).skip(1));
        let values = values.map(|rest| rest.split(" -").next().unwrap());
        let given = Vec::from_iter(values.flat_map(|value| value.split([' ', '=', '\'', '"'])));
        for name in pass.options.iter().map(|option| option.name) {
            let is_described =
                ["`", "="].iter().any(|end| manual.contains(&format!("`{name}{end}")));
            missing.extend((!given.contains(&name) || !is_described).then_some((pass.name, name)));
        }
    }
    assert_eq!(missing, []);
}
