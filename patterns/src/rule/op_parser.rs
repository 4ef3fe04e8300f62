//! Reads the rules that name ops.
//!
//! ```text
//! op-rule = ("rule" | "axiom") NAME ":" term "=>" term ["if" guard+] case*
//! case    = ("fires" term "=>" term | "skips" term) ["if" guard+]
//! term    = VARIABLE | LITERAL | "(" NUMBER ":" text ")" | "(" LOOKUP term* ")"
//!         | "(" OP (term | NAME "=" text)* [":" text] ")"
//! text    = VARIABLE | WORD | QUOTED
//! ```

use super::{
    Statement, Variable,
    lexer::Token,
    parser::{DEEPEST_TERM, KEYWORDS, Parser, Result, one_of},
};
use crate::{
    ops::{Case, Guard, Lookup, Meaning, OpRule, OpTerm, Quality, Role, Shape, Symbol, Term, Text},
    term::Operator,
};

/// The short names that stand for an op.
const ALIASES: [(&str, &str); 3] =
    [("is-null", "gc.is_null"), ("equal", "gc.equal"), ("select", "arith.select")];

/// The variables of a rule, or the names of a test.
#[derive(Default)]
struct Scope {
    variables: Vec<(String, Role)>,
    is_test: bool,
    /// Whether the left side is behind us.
    closed: bool,
}

fn is_op_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_') && word.contains('.')
}

impl<'a> Parser<'a> {
    /// Whether the rule that starts here is one of these.
    pub fn names_an_op(&self) -> bool {
        let pairs = self.tokens[self.next.min(self.tokens.len())..].windows(2);
        let ends = |text| matches!(text, "fires" | "skips" | "rule" | "axiom" | "cost");
        let mut own = pairs.take_while(|pair| !ends(pair[0].text));
        own.any(|pair| pair[0].text == "(" && is_op_name(pair[1].text))
    }

    pub fn cost(&mut self) -> Result<(Symbol, u32)> {
        let (name, number) = (self.take(), self.take());
        match number.text.parse::<u16>() {
            Ok(cost) if is_op_name(name.text) => Ok((name.text.into(), cost.into())),
            _ => {
                let message = "a cost takes the name of an op, and a number up to 65535".to_owned();
                self.fail(&name.span, message, "write, for instance: cost arith.muli 6")
            }
        }
    }

    pub fn op_rule(&mut self, mut statement: Statement) -> Result<OpRule> {
        let (first, scope) = (self.next, &mut Scope::default());
        let Term::Op(left) = self.op_term(scope, 0)? else {
            let message = "this rule names ops, so its left side must be one".to_owned();
            return self.fail(&self.span_from(first), message, "match the op that uses it");
        };
        scope.closed = true;
        self.expect("=>")?;
        let (right, guards) = (self.op_term(scope, 0)?, self.op_guards(scope)?);
        statement.span = self.span_from(first);
        let mut cases = Vec::new();
        while matches!(self.peek().text, "fires" | "skips") {
            cases.push(self.op_case()?);
        }
        let variables = std::mem::take(&mut scope.variables);
        Ok(OpRule { statement, variables, left, right, guards, cases, is_exact: false })
    }

    fn op_case(&mut self) -> Result<Case> {
        let (first, fires) = (self.next, self.take().text == "fires");
        let scope = &mut Scope { is_test: true, ..Scope::default() };
        let input = self.op_term(scope, 0)?;
        scope.closed = true;
        let expected = fires.then(|| self.expect("=>").and_then(|()| self.op_term(scope, 0)));
        let (expected, given) = (expected.transpose()?, self.op_guards(scope)?);
        let (names, span) = (scope.variables.len(), self.span_from(first));
        Ok(Case { names, input, expected, given, span })
    }

    fn op_term(&mut self, scope: &mut Scope, depth: usize) -> Result<Term> {
        let token = self.take();
        match (token.text, token.text.parse()) {
            (_, Ok(number)) => return Ok(Term::Integer(number, None)),
            ("true" | "false", _) => return Ok(Term::boolean(token.text == "true")),
            ("null", _) => return Ok(Term::Null),
            ("(", _) if depth < DEEPEST_TERM => {}
            ("(", _) => {
                let message = format!("this term is nested more than {DEEPEST_TERM} deep");
                return self.fail(&token.span, message, "split the rule into smaller ones");
            }
            _ => return self.op_variable(scope, &token, Role::Value).map(Term::Variable),
        }
        let head = self.take();
        let name = ALIASES.iter().find(|it| it.0 == head.text).map_or(head.text, |it| it.1);
        let lookup = Lookup::NAMED.iter().find(|it| it.0 == name).filter(|_| scope.closed);
        let term = if let Ok(number) = name.parse() {
            self.expect(":")?;
            Term::Integer(number, Some(self.type_text(scope)?))
        } else if let Some(&(_, lookup, roles)) = lookup {
            let argument = |&role: &Role| match role {
                Role::Attribute if self.peek().text != "(" => {
                    let token = self.take();
                    self.text(scope, &token, role).map(Term::Attribute)
                }
                _ => self.op_term(scope, depth + 1),
            };
            Term::Lookup(lookup, roles.iter().map(argument).collect::<Result<_>>()?)
        } else if is_op_name(name) {
            Term::Op(self.named_op(scope, (&head, name), depth)?)
        } else if Operator::NAMED.iter().any(|it| it.0 == name) {
            let message = format!("`{name}` cannot stand in a rule that names ops");
            return self.fail(&head.span, message, "name that op too, such as gc.bitcast");
        } else {
            let lookups = one_of(Lookup::NAMED.map(|it| it.0));
            let help =
                format!("name an op, such as arith.addi; or behind the left side, {lookups}");
            return self.fail(&head.span, format!("unknown operator `{name}`"), help);
        };
        self.expect(")").map(|()| term)
    }

    fn named_op(
        &mut self,
        scope: &mut Scope,
        (head, name): (&Token, &str),
        depth: usize,
    ) -> Result<OpTerm> {
        let meaning = Meaning::of(name);
        let (operands, attributes) = Default::default();
        let mut op = OpTerm { name: name.into(), meaning, operands, attributes, ty: None };
        while self.peek().text == "(" || !KEYWORDS.contains(&self.peek().text) {
            let Some((key, text)) = self.peek().text.split_once('=') else {
                op.operands.push(self.op_term(scope, depth + 1)?);
                continue;
            };
            let token = Token { text, ..self.take() };
            if op.attribute(key).is_some() {
                return self.fail(&token.span, format!("`{key}` is given twice"), "remove one");
            }
            let number = meaning.and_then(|it| it.number_for(key, text));
            let text = number.map(|it| Ok(Text::Literal(it.to_string())));
            let text = text.unwrap_or_else(|| self.text(scope, &token, Role::Attribute))?;
            op.attributes.push((key.into(), text));
        }
        if self.accept(":") {
            op.ty = Some(self.type_text(scope)?);
        } else if scope.is_test && matches!(meaning.map(|it| it.shape), Some(Shape::Extend(_))) {
            op.ty = Some(Text::Literal("i64".to_owned()));
        } else if meaning.is_some_and(Meaning::changes_width) && !scope.closed && !scope.is_test {
            // The checker tries each width for it.
            op.ty = Some(Text::Variable(scope.variables.len()));
            scope.variables.push((format!("the type of {name}"), Role::Type));
        }
        match meaning.map(Meaning::operand_count) {
            Some(Some(count)) if count != op.operands.len() && self.peek().text == ")" => {
                let message =
                    format!("`{name}` takes {count} operands, but has {}", op.operands.len());
                self.fail(&head.span, message, "write an attribute as NAME=VALUE")
            }
            _ => Ok(op),
        }
    }

    fn type_text(&mut self, scope: &mut Scope) -> Result<Text> {
        let token = self.take();
        self.text(scope, &token, Role::Type)
    }

    fn text(&mut self, scope: &mut Scope, token: &Token, role: Role) -> Result<Text> {
        let quoted = token.text.strip_prefix('"').map(|rest| rest.strip_suffix('"'));
        match quoted {
            Some(Some(text)) => Ok(Text::Literal(text.replace("\\\"", "\""))),
            None if token.text.starts_with('?') => {
                self.op_variable(scope, token, role).map(Text::Variable)
            }
            None if !KEYWORDS.contains(&token.text) => Ok(Text::Literal(token.text.to_owned())),
            _ => {
                self.unexpected(token, &format!("{}, in quotes if it has # : ( or )", role.noun()))
            }
        }
    }

    fn op_variable(&mut self, scope: &mut Scope, token: &Token, role: Role) -> Result<Variable> {
        let name = token.text;
        if KEYWORDS.contains(&name) || name.starts_with('?') == scope.is_test {
            let wanted = if scope.is_test { "a term, such as x" } else { "a term, such as ?x" };
            return self.unexpected(token, wanted);
        }
        match scope.variables.iter().position(|known| known.0 == name) {
            Some(variable) if scope.variables[variable].1 == role => Ok(variable),
            Some(variable) => {
                let message = format!("{name} is {}", scope.variables[variable].1.noun());
                self.fail(&token.span, message, format!("put {} here", role.noun()))
            }
            None if scope.closed => {
                let help = "use only what the left side matches";
                self.fail(&token.span, format!("{name} is not bound"), help)
            }
            None => {
                scope.variables.push((name.to_owned(), role));
                Ok(scope.variables.len() - 1)
            }
        }
    }

    fn op_guards(&mut self, scope: &mut Scope) -> Result<Vec<Guard>> {
        let (mut guards, has_guards) = (Vec::new(), self.accept("if"));
        while has_guards && (guards.is_empty() || self.peek().text == "(") {
            self.expect("(")?;
            let head = self.take();
            let mut value = |parser: &mut Self| {
                let token = parser.take();
                parser.op_variable(scope, &token, Role::Value)
            };
            guards.push(match Quality::NAMED.iter().find(|it| it.0 == head.text) {
                Some(&(_, quality)) => Guard::Is(quality, value(self)?),
                None if head.text == "has-type" => {
                    Guard::HasType(value(self)?, self.type_text(scope)?)
                }
                None if head.text == "holds" => Guard::Holds(self.op_term(scope, 0)?),
                None => {
                    let known = Quality::NAMED.map(|it| it.0).into_iter();
                    let help = one_of(known.chain(["has-type", "holds"]));
                    return self.fail(&head.span, format!("unknown guard `{}`", head.text), help);
                }
            });
            self.expect(")")?;
        }
        Ok(guards)
    }
}
