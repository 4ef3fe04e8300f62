//! S-expressions.

const DEEPEST: usize = 200;

pub struct Expression {
    pub line: usize,
    pub form: Form,
}

pub enum Form {
    Word(String),
    List(Vec<Expression>),
}

impl Expression {
    pub fn word(&self) -> Option<&str> {
        match &self.form {
            Form::Word(word) => Some(word),
            Form::List(_) => None,
        }
    }

    /// The items of a list; none for a word.
    pub fn items(&self) -> &[Expression] {
        match &self.form {
            Form::Word(_) => &[],
            Form::List(items) => items,
        }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.word() == Some(name) || self.items().iter().any(|item| item.mentions(name))
    }

    pub fn error(&self, message: &str) -> String {
        format!("line {}: {message}", self.line)
    }
}

fn without_comment(line: &str) -> &str {
    line.split(';').next().unwrap_or_default()
}

/// Whether a list has yet to be closed.
pub fn is_open(text: &str) -> bool {
    let count =
        |bracket| text.lines().flat_map(|line| without_comment(line).matches(bracket)).count();
    count('(') > count(')')
}

pub fn parse(text: &str) -> Result<Vec<Expression>, String> {
    let (mut items, mut open) = (Vec::new(), Vec::new());
    for (line, text) in (1..).zip(text.lines()) {
        let code = without_comment(text);
        for token in code.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
            match token {
                "(" if open.len() == DEEPEST => {
                    return Err(format!("line {line}: nested too deeply"));
                }
                "(" => open.push((line, std::mem::take(&mut items))),
                ")" => {
                    let (line, outer) = open.pop().ok_or(format!("line {line}: unmatched )"))?;
                    let form = Form::List(std::mem::replace(&mut items, outer));
                    items.push(Expression { line, form });
                }
                word => items.push(Expression { line, form: Form::Word(word.to_owned()) }),
            }
        }
    }
    open.pop().map_or(Ok(items), |(line, _)| Err(format!("line {line}: unmatched (")))
}
