//! Reads rules, and checks their names, arities, sorts and variables. [`op_parser`](super::op_parser)
//! reads those that name ops.
//!
//! ```text
//! file  = (rule | op-rule | "cost" OP NUMBER)*
//! rule  = "rule" NAME ":" term ("=>" term | "is" FACT) ["if" guard+] case*
//! case  = ("fires" term ["=>" term] | "skips" term) ["if" guard+] ["unless" guard+]
//! term  = VARIABLE | LITERAL | NUMBER | "(" OPERATOR term* ")"
//! guard = "(" NAME VARIABLE* ")"
//! ```

use std::{collections::HashSet, ops::Range, sync::Arc};

use miette::NamedSource;

use super::{
    Book, Case, Conclusion, Expectation, Guard, Pattern, Rule, RuleError, Statement, Variable,
    lexer::{Token, tokens},
};
use crate::{
    facts::{Fact, Property},
    term::{Operator, Sort},
};

pub(super) const DEEPEST_TERM: usize = 16;
pub(super) const KEYWORDS: [&str; 11] =
    ["", "(", ")", ":", "=>", "fires", "if", "is", "rule", "skips", "unless"];

pub(super) type Result<T> = std::result::Result<T, RuleError>;

pub fn parse(file: &Arc<NamedSource<String>>, known: &Book) -> Result<Book> {
    let mut parser =
        Parser { file, tokens: tokens(file.inner()), next: 0, scope: Scope::default() };
    let mut book = Book::default();
    let mut names: HashSet<String> = known.statements().map(|it| it.name.clone()).collect();
    while !parser.peek().text.is_empty() {
        if parser.accept("cost") {
            book.costs.push(parser.cost()?);
            continue;
        }
        let statement = parser.heading(&mut names)?;
        if parser.names_an_op() {
            book.ops.push(parser.op_rule(statement)?);
        } else {
            book.references.push(parser.rule(statement)?);
        }
    }
    Ok(book)
}

/// The variables of a rule, or the names of a test.
#[derive(Default)]
struct Scope {
    /// A variable on its own gets its sort from the rest of the rule.
    variables: Vec<(String, Option<Sort>)>,
    is_test: bool,
    /// Whether the left side is behind us.
    closed: bool,
}

pub(super) struct Parser<'a> {
    file: &'a Arc<NamedSource<String>>,
    pub tokens: Vec<Token<'a>>,
    pub next: usize,
    scope: Scope,
}

pub(super) fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!("use one of: {}", names.into_iter().collect::<Vec<_>>().join(", "))
}

impl<'a> Parser<'a> {
    pub fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next.min(self.tokens.len() - 1)]
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek().clone();
        self.next += 1;
        token
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    /// From the token at `first` to the last one taken.
    pub fn span_from(&self, first: usize) -> Range<usize> {
        self.tokens[first].span.start..self.tokens[self.next.min(self.tokens.len()) - 1].span.end
    }

    pub fn fail<T>(
        &self,
        span: &Range<usize>,
        message: String,
        help: impl Into<String>,
    ) -> Result<T> {
        Err(RuleError::new(self.file, span, message, help))
    }

    pub fn unexpected<T>(&self, token: &Token, wanted: &str) -> Result<T> {
        let found = match token.text {
            "" => "the end of the file".to_owned(),
            text => format!("`{}`", text.chars().take(40).collect::<String>().escape_debug()),
        };
        let help = "a rule reads: rule NAME: (relocate ?t ?p ?p) => ?p if (constant ?p)";
        self.fail(&token.span, format!("expected {wanted}, but found {found}"), help)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { self.unexpected(self.peek(), &format!("`{text}`")) }
    }

    /// Reads as far as the colon. The statement is yet to be given its span.
    fn heading(&mut self, names: &mut HashSet<String>) -> Result<Statement> {
        let (law, is_axiom) = (self.peek().comment.clone(), self.accept("axiom"));
        if !is_axiom {
            self.expect("rule")?;
        }
        let name = self.take();
        if KEYWORDS.contains(&name.text) {
            return self.unexpected(&name, "the rule's name");
        } else if !names.insert(name.text.to_owned()) {
            let message = format!("there is already a rule called {}", name.text);
            return self.fail(&name.span, message, "give this one another name");
        }
        self.expect(":")?;
        let (source, span) = (Arc::clone(self.file), name.span);
        Ok(Statement { name: name.text.to_owned(), law, is_axiom, source, span })
    }

    fn rule(&mut self, mut statement: Statement) -> Result<Rule> {
        let first = self.next;
        self.scope = Scope::default();
        let left = self.term(None, 0)?;
        self.scope.closed = true;
        let conclusion = self.conclusion(&left)?;
        let sort = self.sort_of(&left).unwrap_or(Sort::Reference);
        if !matches!(sort, Sort::Reference | Sort::Boolean) {
            let message = format!("a rule cannot match {} alone", sort.noun());
            return self.fail(&self.tokens[first].span, message, "match the op that uses it");
        }
        let guards = if self.accept("if") { self.guards()? } else { Vec::new() };
        statement.span = self.span_from(first);
        let variables = self.take_scope();

        let mut cases = Vec::new();
        while matches!(self.peek().text, "fires" | "skips") {
            cases.push(self.case(sort, &conclusion)?);
        }
        Ok(Rule { statement, variables, left, sort, conclusion, guards, cases })
    }

    fn take_scope(&mut self) -> Vec<(String, Sort)> {
        let variables = std::mem::take(&mut self.scope).variables.into_iter();
        variables.map(|(name, sort)| (name, sort.unwrap_or(Sort::Reference))).collect()
    }

    fn sort_of(&self, pattern: &Pattern) -> Option<Sort> {
        match pattern {
            Pattern::Variable(variable) => self.scope.variables[*variable].1,
            Pattern::Apply(operator, _) => Some(operator.sort()),
        }
    }

    fn conclusion(&mut self, left: &Pattern) -> Result<Conclusion> {
        let known = self.sort_of(left);
        let (conclusion, sort) = if self.accept("=>") {
            let right = self.term(known, 0)?;
            let sort = self.sort_of(&right);
            (Conclusion::Equals(right), sort)
        } else if self.accept("is") {
            let name = self.take();
            let fits = |sorts: &[Sort]| known.is_none_or(|sort| sorts.contains(&sort));
            let fitting = Fact::NAMED.iter().filter(|entry| fits(entry.2));
            let Some(&(_, fact, sorts)) = fitting.clone().find(|entry| entry.0 == name.text) else {
                let message = format!("`{}` is not a fact of this term", name.text);
                return self.fail(&name.span, message, one_of(fitting.map(|entry| entry.0)));
            };
            (Conclusion::Is(fact), Some(sorts[0]))
        } else {
            return self.unexpected(self.peek(), "`=>` or `is`");
        };
        if let Pattern::Variable(variable) = left {
            self.scope.variables[*variable].1 = sort;
        }
        Ok(conclusion)
    }

    fn case(&mut self, sort: Sort, conclusion: &Conclusion) -> Result<Case> {
        let first = self.next;
        let fires = self.take().text == "fires";
        self.scope.is_test = true;
        let input = self.term(Some(sort), 0)?;
        self.scope.closed = true;
        let expectation = match conclusion {
            _ if !fires => Expectation::Skips,
            Conclusion::Is(_) => Expectation::Fires(None),
            Conclusion::Equals(_) => {
                self.expect("=>")?;
                Expectation::Fires(Some(self.term(Some(sort), 0)?))
            }
        };
        let given = if self.accept("if") { self.guards()? } else { Vec::new() };
        let mut unless = Vec::new();
        let start = self.next;
        for guard in if self.accept("unless") { self.guards()? } else { Vec::new() } {
            let Guard::Property(property) = guard else {
                let message = "`unless` takes only the strategy's properties".to_owned();
                return self.fail(
                    &self.span_from(start),
                    message,
                    one_of(Property::NAMED.map(|p| p.0)),
                );
            };
            unless.push(property);
        }
        let span = self.span_from(first);
        Ok(Case { names: self.take_scope(), input, expectation, given, unless, span })
    }

    fn term(&mut self, wanted: Option<Sort>, depth: usize) -> Result<Pattern> {
        let (first, token) = (self.next, self.take());
        let named =
            |name: &str| Operator::NAMED.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        let (operator, operands) = if token.text == "(" {
            let head = self.take();
            let Some(operator) = named(head.text).filter(|op| !op.operands().is_empty()) else {
                let operators =
                    Operator::NAMED.iter().filter(|entry| !entry.1.operands().is_empty());
                let message = format!("unknown operator `{}`", head.text);
                let help =
                    one_of(operators.map(|entry| entry.0)) + "; or an op's name, as arith.addi";
                return self.fail(&head.span, message, help);
            };
            if depth == DEEPEST_TERM {
                let message = format!("this term is nested more than {DEEPEST_TERM} deep");
                return self.fail(&token.span, message, "split the rule into smaller ones");
            }
            (
                operator,
                self.operands(&head, operator.operands(), |p, sort| p.term(Some(sort), depth + 1))?,
            )
        } else if let Ok(count) = token.text.parse() {
            (Operator::Bytes(count, false), Vec::new())
        } else if let Some(literal) = named(token.text).filter(|op| op.operands().is_empty()) {
            (literal, Vec::new())
        } else {
            return self.variable(&token, wanted.as_slice()).map(Pattern::Variable);
        };
        if let Some(wanted) = wanted.filter(|&wanted| wanted != operator.sort()) {
            let message = format!("this is {}", operator.sort().noun());
            return self.fail(
                &self.span_from(first),
                message,
                format!("put {} here", wanted.noun()),
            );
        }
        Ok(Pattern::Apply(operator, operands))
    }

    /// Reads one item for each of `sorts`, and the closing bracket.
    fn operands<S: Copy, T>(
        &mut self,
        head: &Token,
        sorts: &[S],
        mut item: impl FnMut(&mut Self, S) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while items.len() < sorts.len() && self.peek().text != ")" {
            items.push(item(self, sorts[items.len()])?);
        }
        if items.len() == sorts.len() && self.accept(")") {
            return Ok(items);
        } else if !matches!(self.peek().text, "(" | ")") && KEYWORDS.contains(&self.peek().text) {
            return self.unexpected(self.peek(), "`)`");
        }
        let problem = if items.len() < sorts.len() { "fewer" } else { "more" };
        let message = format!("`{}` takes {} operands, but has {problem}", head.text, sorts.len());
        self.fail(&head.span, message, "docs/rules.md lists the operands of each")
    }

    /// A variable that has one of `sorts`, or any sort if there are none.
    fn variable(&mut self, token: &Token, sorts: &[Sort]) -> Result<Variable> {
        let (name, scope) = (token.text, &mut self.scope);
        if KEYWORDS.contains(&name) || name.starts_with('?') == scope.is_test {
            let wanted = if scope.is_test { "a term, such as p" } else { "a term, such as ?p" };
            return self.unexpected(token, wanted);
        }
        let variable = match scope.variables.iter().position(|known| known.0 == name) {
            Some(variable) => variable,
            // A test may bring in a type just to give it to a reference.
            None if scope.closed && !(scope.is_test && sorts == [Sort::Type]) => {
                let help = "use only what the left side matches";
                return self.fail(&token.span, format!("{name} is not bound"), help);
            }
            None => {
                scope.variables.push((name.to_owned(), None));
                scope.variables.len() - 1
            }
        };
        let known = &mut scope.variables[variable].1;
        *known = known.or(sorts.first().copied());
        match *known {
            Some(sort) if !sorts.is_empty() && !sorts.contains(&sort) => {
                let help = format!("put {} here", sorts[0].noun());
                self.fail(&token.span, format!("{name} is {}", sort.noun()), help)
            }
            _ => Ok(variable),
        }
    }

    fn guards(&mut self) -> Result<Vec<Guard>> {
        let mut guards = vec![self.guard()?];
        while self.peek().text == "(" {
            guards.push(self.guard()?);
        }
        Ok(guards)
    }

    fn guard(&mut self) -> Result<Guard> {
        const REFERENCE: &[Sort] = &[Sort::Reference];
        self.expect("(")?;
        let head = self.take();
        let mut variables = |sorts: &[&[Sort]]| {
            self.operands(&head, sorts, |parser, sorts| {
                let token = parser.take();
                parser.variable(&token, sorts)
            })
        };
        if let Some(&(_, fact, sorts)) = Fact::NAMED.iter().find(|entry| entry.0 == head.text) {
            return Ok(Guard::Fact(fact, variables(&[sorts])?[0]));
        } else if let Some(&(_, property)) =
            Property::NAMED.iter().find(|entry| entry.0 == head.text)
        {
            return variables(&[]).map(|_| Guard::Property(property));
        }
        match head.text {
            "has-type" => {
                variables(&[REFERENCE, &[Sort::Type]]).map(|v| Guard::HasType(v[0], v[1]))
            }
            "shallow" => Ok(Guard::Shallow(variables(&[REFERENCE])?[0])),
            "unmerged" => Ok(Guard::Unmerged(variables(&[REFERENCE])?[0])),
            name => {
                let known =
                    Fact::NAMED.map(|f| f.0).into_iter().chain(Property::NAMED.map(|p| p.0));
                let help = one_of(known.chain(["has-type", "shallow", "unmerged"]));
                self.fail(&head.span, format!("unknown guard `{name}`"), help)
            }
        }
    }
}
