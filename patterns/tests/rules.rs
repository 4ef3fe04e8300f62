//! The built-in rules pass their tests and are sound, and bad rules are refused.

use gc_mlir_patterns::{
    check::{check_soundness, run_cases},
    rule::{self, Book, Rule, RuleError},
};

fn read(text: &str) -> Result<Vec<Rule>, RuleError> {
    rule::parse("test.rules", text.as_bytes(), rule::built_in()).map(|book| book.references)
}

fn only_rule(body: &str) -> Rule {
    read(&format!("rule tried: {body}")).unwrap().remove(0)
}

#[test]
fn built_in_rules_pass_their_own_tests() {
    rule::built_in().references.iter().try_for_each(run_cases).unwrap();
}

#[test]
fn built_in_rules_are_sound() {
    rule::built_in().references.iter().try_for_each(check_soundness).unwrap();
}

#[test]
fn built_in_rules_have_a_law_and_a_name_of_their_own() {
    let mut known = Book::default();
    for (name, text) in rule::BUILT_IN_FILES {
        known.append(rule::parse(name, text.as_bytes(), &known).unwrap());
    }
    assert!(known.statements().all(|rule| !rule.law.is_empty()));
}

#[test]
fn every_rule_file_is_built_in() {
    let files = std::fs::read_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let count = names.filter(|name| name.ends_with(".rules")).count();
    assert_eq!(count, rule::BUILT_IN_FILES.len());
}

#[test]
fn tempting_rules_are_unsound() {
    for body in [
        // Dropping a relocate.
        "(relocate ?t ?p ?p) => ?p",
        // Merging across tokens.
        "(relocate ?u (relocate ?t ?p ?p) (relocate ?t ?p ?p)) => (relocate ?t ?p ?p)",
        "(equal (relocate ?t ?p ?p) (relocate ?u ?p ?p)) => true if (non-null ?p)",
        // Comparing old with new.
        "(equal (relocate ?t ?p ?p) ?q) => (equal ?p ?q) if (non-null ?p) (non-null ?q)",
        // Carrying what does not carry.
        "(relocate ?t ?p ?p) is dereferenceable if (dereferenceable ?p)",
        "(relocate ?t ?b ?d) is non-null if (non-null ?d)",
        "(is-null (relocate ?t ?b ?d)) => (is-null ?d) if (null-survives) (undef-survives)",
        // Forgetting to ask the strategy.
        "(relocate ?t null null) => null",
        "(relocate ?t ?b undef) => undef",
        "(relocate ?t ?b null) => null if (null-survives)",
        "(relocate ?t ?p ?p) => ?p if (constant ?p)",
        // Uniting undef with a defined value.
        "(select ?c ?p undef) => ?p",
        // Making a derived pointer its own base.
        "(offset (relocate ?t ?p ?p) ?i) => (relocate ?t (offset ?p ?i) (offset ?p ?i))",
    ] {
        let error = check_soundness(&only_rule(body)).expect_err(body);
        assert_eq!(error.message, "the rule tried is unsound", "{body}");
    }
}

#[test]
fn a_rule_that_never_applies_is_not_called_sound() {
    let rule = only_rule("(copy ?p) => null if (null ?p) (non-null ?p)");
    assert_eq!(check_soundness(&rule).unwrap_err().message, "the rule tried never applies");
}

#[test]
fn missing_and_failing_tests_are_reported() {
    for (tests, problem) in [
        ("", "has no `fires` test"),
        ("fires (copy p) => p", "has no `skips` test"),
        ("fires (copy p) => null skips p", "gives another term"),
        ("fires p => p skips p", "does not fire on this term"),
        ("fires (copy p) => p skips (copy p)", "fires on this term"),
    ] {
        let error = run_cases(&only_rule(&format!("(copy ?p) => ?p {tests}"))).unwrap_err();
        assert_eq!(error.message, format!("the rule tried {problem}"));
    }
}

#[test]
fn bad_rules_are_refused_where_they_go_wrong() {
    let deep = format!("{}?p", "(copy ".repeat(100_000));
    for (body, column, message) in [
        ("(move ?p) => ?p", 2, "unknown operator `move`"),
        ("(copy ?p) => ?q", 14, "?q is not bound"),
        ("(copy ?p) => ?p if (null ?q)", 26, "?q is not bound"),
        ("(copy ?p) => ?p if (young ?p)", 21, "unknown guard `young`"),
        ("(copy ?p) => ?p if (null)", 21, "`null` takes 1 operands, but has fewer"),
        ("(relocate ?t ?p) => ?p", 2, "`relocate` takes 3 operands, but has fewer"),
        ("(copy ?p ?q) => ?p", 2, "`copy` takes 1 operands, but has more"),
        ("(relocate ?t ?t ?p) => ?p", 14, "?t is a token"),
        ("(copy ?p) => (is-null ?p)", 14, "this is a Boolean"),
        ("(copy ?p) is zero", 14, "`zero` is not a fact of this term"),
        ("(add ?i 0) => ?i", 1, "a rule cannot match a number of bytes alone"),
        ("(copy ?p => ?p", 10, "expected `)`, but found `=>`"),
        ("(copy p) => p", 7, "expected a term, such as ?p, but found `p`"),
        ("(copy ?p)", 9, "expected `=>` or `is`, but found the end of the file"),
        (&deep, 97, "this term is nested more than 16 deep"),
    ] {
        let error = read(&format!("rule bad:\n{body}")).unwrap_err();
        assert_eq!((error.position(), &*error.message), (("test.rules", 2, column), message));
    }
    let error = read("rule cast-chain: (copy ?p) => ?p").unwrap_err();
    assert_eq!(error.message, "there is already a rule called cast-chain");
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let text = "# Topic.\n\n# The\n# law.\nrule mine:\n  (copy ?p) # why\n  => ?p\n";
    for text in
        [text.to_owned(), text.replace('\n', "\r\n"), format!("\u{feff}{}", text.trim_end())]
    {
        let rule = read(&text).unwrap().remove(0);
        assert_eq!((&*rule.law, &*rule.text()), ("The law.", "(copy ?p) => ?p"));
    }
}

#[test]
fn no_prefix_of_a_rule_file_makes_the_parser_panic() {
    for (_, text) in [1, 6, 7].map(|file| rule::BUILT_IN_FILES[file]) {
        let read = |end| rule::parse("cut", &text.as_bytes()[..end], &Book::default());
        assert!((0..text.len()).map(read).filter_map(Result::err).all(|it| it.position().1 > 0));
    }
}
