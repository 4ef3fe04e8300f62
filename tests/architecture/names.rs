//! The model has a row for each op that matters, and no other folder spells a name.

use gc_mlir::commands::Row;
use proc_macro2::{TokenStream, TokenTree};

use crate::{
    imports::{Sources, assert_found, read_sources},
    support,
};

/// The functions whose first argument is the name of an op or of an attribute.
const TAKE_A_NAME: [&str; 15] = [
    "attribute",
    "call_attribute",
    "effect",
    "get",
    "has",
    "inherent",
    "is",
    "list",
    "mark",
    "number",
    "remove_attribute",
    "set_attribute",
    "set_call_attribute",
    "value",
    "value_with",
];

#[test]
fn every_op_of_the_dialect_has_a_row() {
    let ops = support::ops_defined_in("dialects/include/gc-mlir/GcOps.td");
    assert!(ops.iter().any(|op| op.name == "gc.relocate"));
    assert_eq!(without_row(ops), [""; 0]);
}

#[test]
fn every_op_of_llvm_that_may_touch_memory_has_a_row() {
    for (file, example) in [("LLVMOps", "llvm.store"), ("LLVMIntrinsicOps", "llvm.intr.memcpy")] {
        let path = format!("{}/include/mlir/Dialect/LLVMIR/{file}.td", env!("LLVM_PREFIX"));
        let mut ops = support::ops_defined_in(&path);
        ops.retain(|op| op.may_touch_memory);
        assert!(ops.iter().any(|op| op.name == example));
        assert_eq!(without_row(ops), [""; 0]);
    }
}

fn without_row(ops: Vec<support::Definition>) -> Vec<String> {
    ops.into_iter().map(|op| op.name).filter(|name| Row::of_name(name).is_none()).collect()
}

fn faults(sources: &Sources) -> Vec<String> {
    let mut faults = Vec::new();
    for (file, text) in sources.iter().filter(|(file, _)| !file.starts_with("model")) {
        let mut open = vec![(text.parse::<TokenStream>().unwrap(), false)];
        while let Some((tokens, starts_with_name)) = open.pop() {
            let tokens = Vec::from_iter(tokens);
            let word = |at: Option<usize>| at.map(|at| tokens[at].to_string()).unwrap_or_default();
            for (at, token) in tokens.iter().enumerate() {
                if let TokenTree::Group(group) = token {
                    let is_method = word(at.checked_sub(2)) == ".";
                    let takes_name = is_method && TAKE_A_NAME.contains(&&*word(at.checked_sub(1)));
                    open.push((group.stream(), takes_name));
                } else if let Some(text) = token.to_string().strip_prefix('"') {
                    let text = text.trim_end_matches('"');
                    if (starts_with_name && at == 0) || Row::of_name(text).is_some() {
                        faults.push(format!("{file} spells {text}"));
                    }
                }
            }
        }
    }
    faults
}

#[test]
fn only_the_model_spells_names() {
    assert_eq!(faults(&read_sources("src")), [""; 0]);
}

#[test]
fn a_name_in_a_stage_is_found() {
    let cases = [
        ("lower", r#"const NAME: &str = "gc.poll";"#, "spells gc.poll"),
        ("place", r#"fn f(op: Op) { op.inherent("callee"); }"#, "spells callee"),
    ];
    assert_found("src", faults, &cases);
}
