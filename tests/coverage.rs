//! Keeps the FileCheck tests and the manual complete as ops, messages and options are added.

mod support;

use std::fs;

fn text_below(folder: &str) -> String {
    let files = support::files_below(&support::root().join(folder));
    let texts = files.iter().filter_map(|file| fs::read_to_string(file).ok());
    texts.collect::<Vec<_>>().join("\n")
}

/// The first string literal after each `marker`.
fn literals_after<'a>(text: &'a str, marker: &str) -> Vec<&'a str> {
    text.split(marker).skip(1).filter_map(|rest| rest.split('"').nth(1)).collect()
}

#[track_caller]
fn assert_all_in(wanted: &[String], folder: &str) {
    assert!(wanted.len() > 5, "the search found too little: {wanted:?}");
    let text = text_below(folder);
    let missing: Vec<_> = wanted.iter().filter(|item| !text.contains(item.as_str())).collect();
    assert!(missing.is_empty(), "{folder} lacks {missing:?}");
}

#[test]
fn every_op_is_tested_and_documented() {
    let definitions = text_below("dialects/include");
    let mut ops = literals_after(&definitions, "Op : Gc_");
    ops.extend(literals_after(&definitions, "Op\n    : Gc_"));
    let ops: Vec<String> = ops.iter().map(|name| format!("gc.{name}")).collect();
    assert_all_in(&ops, "tests/dialect");
    assert_all_in(&ops, "docs");
}

#[test]
fn every_verifier_message_is_tested() {
    let verifiers = ["Verify.h", "VerifyFrames.cpp", "VerifyHeap.cpp", "VerifySafepoints.cpp"]
        .map(|file| text_below(&format!("dialects/shim/{file}")))
        .concat();
    let messages = literals_after(&verifiers, "Error()");
    let messages: Vec<String> = messages.iter().map(|text| text.trim().to_owned()).collect();
    assert_all_in(&messages, "tests/dialect");
}

#[test]
fn every_pass_option_is_tested_and_documented() {
    let options = gc_mlir::commands::PASSES.iter().flat_map(|pass| pass.options);
    let options: Vec<String> = options.map(|option| option.name.to_owned()).collect();
    assert_all_in(&options, "tests");
    assert_all_in(&options, "docs");
}
