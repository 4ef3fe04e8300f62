//! The rules that name ops: what the checker accepts, what it refuses, and why.

use gc_mlir_patterns::{
    check::{check_op_soundness, run_op_cases},
    ops::OpRule,
    rule::{self, Book, RuleError},
};

fn read(text: &str) -> Result<Book, RuleError> {
    rule::parse("test.rules", text.as_bytes(), &Book::default())
}

fn only_rule(body: &str) -> OpRule {
    read(&format!("rule tried: {body}")).unwrap().ops.remove(0)
}

#[test]
fn built_in_rules_pass_their_own_tests_and_are_sound() {
    for rule in &rule::built_in().ops {
        run_op_cases(rule).unwrap();
        check_op_soundness(rule).unwrap();
        assert!(!rule.is_axiom, "{}", rule.name);
    }
}

#[test]
fn sound_rules_are_exact_unless_they_define_more() {
    for (body, is_exact) in [
        ("(arith.addi ?x ?y) => (arith.addi ?y ?x)", true),
        ("(arith.muli ?x 256) => (arith.shli ?x 8)", true),
        ("(arith.muli ?x 2 : i64) => (arith.addi ?x ?x)", true),
        (
            "(llvm.add (llvm.add ?x ?a) ?b) => (llvm.add ?x (llvm.add ?a ?b)) if (fixed ?a) (fixed ?b)",
            true,
        ),
        ("(arith.cmpi predicate=slt ?x ?y) => (arith.cmpi predicate=sgt ?y ?x)", true),
        ("(arith.extui (arith.extui ?x) : ?T) => (arith.extui ?x : ?T)", true),
        (
            "(arith.divui ?x ?c) => (arith.shrui ?x (math.cttz ?c))
               if (holds (arith.cmpi predicate=eq (math.ctpop ?c) 1))",
            true,
        ),
        // `?y` may be poison, and `?x` zero.
        ("(arith.subi (arith.addi ?x ?y) ?y) => ?x", false),
        ("(arith.divui ?x ?x) => 1", false),
        ("(arith.select ?c ?x ?x) => ?x", false),
    ] {
        assert_eq!(
            check_op_soundness(&only_rule(body)).map_err(|it| it.help),
            Ok(is_exact),
            "{body}"
        );
    }
}

#[test]
fn tempting_rules_get_a_counterexample() {
    for (body, part) in [
        ("(arith.subi ?x ?y) => (arith.subi ?y ?x)", "?x is 1 : i2"),
        ("(arith.divsi (arith.muli ?x 2) 2) => ?x", "but the right side is"),
        ("(arith.divsi ?x 2) => (arith.shrsi ?x 1)", "but the right side is"),
        ("(arith.cmpi predicate=sgt (arith.addi ?x 1) ?x) => true", "the left side is false"),
        ("(arith.select ?c ?x false) => (arith.andi ?c ?x)", "?x is poison"),
        ("(arith.muli ?x 0) => (arith.remui 0 ?x)", "the right side may trap"),
        // These hold at every narrow width.
        ("(arith.andi ?x 255) => ?x", ": i16"),
        ("(arith.cmpi predicate=eq ?x 123456789) => false", "?x is 123456789"),
        ("(gc.is_instance ?p layout=?L) => true if (object ?p)", "the left side is false"),
        ("(gc.equal ?p ?q) => false if (object ?p) (object ?q)", "the left side is true"),
        ("(gc.is_null ?p) => (gc.is_integer ?p)", "?p is null"),
        ("(gc.layout_data ?p layout=?L) => (data-of ?L)", "the data of layout"),
    ] {
        let error = check_op_soundness(&only_rule(body)).expect_err(body);
        assert_eq!(error.message, "the rule tried is unsound", "{body}");
        assert!(error.help.contains(part), "{body}: {}", error.help);
    }
}

#[test]
fn what_the_checker_cannot_model_must_be_an_axiom() {
    for (body, reason) in [
        ("(complex.conj (complex.conj ?z)) => ?z", "the checker does not know complex.conj"),
        ("(arith.addi overflowFlags=?f ?x 0) => ?x", "one of its attributes"),
        ("(arith.addi ?x ?y : vector<2xi8>) => (arith.addi ?y ?x)", "one of its attributes, types"),
        ("(arith.andi ?x 4294967295 : i32) => ?x", "too wide"),
        ("(arith.cmpi predicate=slt (gc.length ?p layout=?L) 0) => false", "or operands"),
    ] {
        let error = check_op_soundness(&only_rule(body)).expect_err(body);
        assert!(error.message.contains(reason) && error.help.contains("axiom"), "{body}: {error}");
        check_op_soundness(&read(&format!("axiom tried: {body}")).unwrap().ops[0]).unwrap();
    }
}

#[test]
fn an_axiom_is_refused_if_the_checker_knows_better() {
    let book = read("axiom wrong: (arith.addi ?x 1) => ?x").unwrap();
    assert_eq!(check_op_soundness(&book.ops[0]).unwrap_err().message, "the rule wrong is unsound");
}

#[test]
fn tests_see_attributes_types_and_computed_constants() {
    for body in [
        r##"(my.scale by=?n (my.unit) : ?T) => (my.number value=?n note="#my.note<(a: b)>" : ?T) # why
            fires (my.scale by=3 (my.unit) : f32) => (my.number value=3 note="#my.note<(a: b)>" : f32)
            skips (my.scale by=3 fast=true (my.unit))"##,
        "(arith.addi (arith.addi ?x ?a) ?b) => (arith.addi ?x (arith.addi ?a ?b)) if (fixed ?a) (fixed ?b)
         fires (arith.addi (arith.addi x 200) 100) => (arith.addi x 44) if (has-type x i8)
         skips (arith.addi (arith.addi x y) 1)",
    ] {
        run_op_cases(&only_rule(body)).unwrap();
    }
    let wrong =
        only_rule("(my.neg (my.neg ?x)) => ?x fires (my.neg (my.neg x)) => (my.neg x) skips x");
    assert_eq!(run_op_cases(&wrong).unwrap_err().message, "the rule tried gives another term");
}

#[test]
fn bad_rules_are_refused_where_they_go_wrong() {
    for (text, column, message) in [
        ("rule a: (arith.addi ?x) => ?x", 10, "`arith.addi` takes 2 operands, but has 1"),
        ("rule a: (my.op ?x) => ?y", 23, "?y is not bound"),
        ("rule a: (my.op a=?x ?x) => ?x", 21, "?x is an attribute"),
        ("rule a: (my.op a=1 a=2) => 0", 20, "`a` is given twice"),
        ("rule a: (my.op (cast ?p ?T)) => ?p", 17, "`cast` cannot stand in a rule that names ops"),
        ("rule a: (my.op (length-of ?p)) => ?p", 17, "unknown operator `length-of`"),
        ("rule a: ?x => (my.op ?x)", 9, "this rule names ops, so its left side must be one"),
        ("rule a: (my.op ?x) => ?x if (odd ?x)", 30, "unknown guard `odd`"),
        ("cost my.op cheap", 6, "a cost takes the name of an op, and a number up to 65535"),
    ] {
        let error = read(text).unwrap_err();
        assert_eq!((error.position().2, &*error.message), (column, message), "{text}");
    }
}
