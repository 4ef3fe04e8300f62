//! Rules, and how they are read.

mod error;
mod lexer;
mod op_parser;
mod parser;

use std::{
    ops::{Deref, Range},
    sync::{Arc, LazyLock},
};

pub use error::RuleError;
use miette::NamedSource;

use crate::{
    facts::{Fact, Property},
    ops::{OpRule, Symbol},
    term::{Operator, Sort},
};

/// The files of the built-in rules, in the order in which they apply.
pub const BUILT_IN_FILES: [(&str, &str); 8] = [
    ("facts.rules", include_str!("../../facts.rules")),
    ("constants.rules", include_str!("../../constants.rules")),
    ("copies.rules", include_str!("../../copies.rules")),
    ("casts.rules", include_str!("../../casts.rules")),
    ("offsets.rules", include_str!("../../offsets.rules")),
    ("null-tests.rules", include_str!("../../null-tests.rules")),
    ("objects.rules", include_str!("../../objects.rules")),
    ("integers.rules", include_str!("../../integers.rules")),
];

/// What some rule files say.
#[derive(Clone, Debug, Default)]
pub struct Book {
    /// The rules about addresses and relocates, in the short names.
    pub references: Vec<Rule>,
    /// The rules that name ops.
    pub ops: Vec<OpRule>,
    /// The last entry for an op counts.
    pub costs: Vec<(Symbol, u32)>,
}

impl Book {
    /// Adds what `other` says.
    pub fn append(&mut self, other: Self) {
        self.references.extend(other.references);
        self.ops.extend(other.ops);
        self.costs.extend(other.costs);
    }

    /// Those of both kinds of rule.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        let ops = self.ops.iter().map(|rule| &rule.statement);
        self.references.iter().map(|rule| &rule.statement).chain(ops)
    }
}

/// The rules that every run has.
pub fn built_in() -> &'static Book {
    static BOOK: LazyLock<Book> = LazyLock::new(|| {
        let mut book = Book::default();
        for (name, text) in BUILT_IN_FILES {
            let own = parse(name, text.as_bytes(), &book);
            book.append(own.expect("the tests read the built-in rules"));
        }
        book
    });
    &BOOK
}

/// Reads a rule file. No rule may share its name with one of `known`.
pub fn parse(name: &str, bytes: &[u8], known: &Book) -> Result<Book, RuleError> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let text = String::from_utf8_lossy(bytes).into_owned();
    parser::parse(&Arc::new(NamedSource::new(name, text)), known)
}

/// A variable of a rule, or a name in a test, by its position among the others there.
pub type Variable = usize;

/// A term with variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Anything of the variable's sort.
    Variable(Variable),
    /// An operator with its operands.
    Apply(Operator, Vec<Pattern>),
}

/// A condition on a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// A fact is known.
    Fact(Fact, Variable),
    /// The strategy makes a promise.
    Property(Property),
    /// A reference has a type.
    HasType(Variable, Variable),
    /// A reference is only a few offsets away from a base. This only bounds the work.
    Shallow(Variable),
    /// A reference is not itself a fixed offset from another. This only bounds the work.
    Unmerged(Variable),
}

/// What a rule says of the terms that it matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// They are this term.
    Equals(Pattern),
    /// This fact holds of them.
    Is(Fact),
}

/// A rule in the short names, with its tests.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Its name and its place.
    pub statement: Statement,
    /// The name and the sort of each variable.
    pub variables: Vec<(String, Sort)>,
    /// What it matches.
    pub left: Pattern,
    /// The sort of that.
    pub sort: Sort,
    /// What it says.
    pub conclusion: Conclusion,
    /// When it applies.
    pub guards: Vec<Guard>,
    /// Its tests.
    pub cases: Vec<Case>,
}

impl Deref for Rule {
    type Target = Statement;

    fn deref(&self) -> &Statement {
        &self.statement
    }
}

/// What a rule of any kind has.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Its name in traces.
    pub name: String,
    /// The comment above it.
    pub law: String,
    /// Whether it is taken on its author's word.
    pub is_axiom: bool,
    pub(crate) source: Arc<NamedSource<String>>,
    /// From the left side to the last guard.
    pub(crate) span: Range<usize>,
}

impl Statement {
    /// The rule without its name, on one line.
    pub fn text(&self) -> String {
        let lines = self.source.inner()[self.span.clone()].lines();
        let code = lines.map(|line| lexer::without_comment(line).0);
        code.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    /// The file that it is in.
    pub fn file(&self) -> &str {
        self.source.name()
    }

    /// Says that the rule has this `problem`.
    pub fn refusal(&self, problem: &str, help: impl Into<String>) -> RuleError {
        self.error(&self.span, format!("the rule {} {problem}", self.name), help.into())
    }

    pub(crate) fn error(&self, span: &Range<usize>, message: String, help: String) -> RuleError {
        RuleError::new(&self.source, span, message, help)
    }
}

/// Whether a test expects its rule to apply.
#[derive(Clone, Debug)]
pub enum Expectation {
    /// It does; and unless it states a fact, it gives this term.
    Fires(Option<Pattern>),
    /// It does not.
    Skips,
}

/// A test of one rule.
#[derive(Clone, Debug)]
pub struct Case {
    /// The name and the sort of each opaque value.
    pub names: Vec<(String, Sort)>,
    /// The term to try the rule on.
    pub input: Pattern,
    /// What should happen.
    pub expectation: Expectation,
    /// What is known about the opaque values.
    pub given: Vec<Guard>,
    /// The promises that the strategy does not make. It makes all others.
    pub unless: Vec<Property>,
    pub(crate) span: Range<usize>,
}
