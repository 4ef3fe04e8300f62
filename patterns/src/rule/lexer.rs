//! Splits a rule file into words and punctuation.

use std::ops::Range;

/// A word, a bracket or a colon. The last token of a file is empty.
#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    /// The comment lines directly above it.
    pub comment: String,
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let ends_word = |c: char| c.is_whitespace() || matches!(c, '(' | ')' | ':');
    let (mut tokens, mut comment, mut line_start) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive(['\n', '\r']) {
        let (code, remark) = without_comment(line);
        let mut position = 0;
        while let Some(skipped) = code[position..].find(|c: char| !c.is_whitespace()) {
            let start = position + skipped;
            let length = find_outside_quotes(&code[start..], ends_word);
            position = start + length.unwrap_or(code.len() - start).max(1);
            let span = line_start + start..line_start + position;
            let comment = std::mem::take(&mut comment).join(" ");
            tokens.push(Token { text: &code[start..position], span, comment });
        }
        let ends_crlf = line == "\n" && text[..line_start].ends_with('\r');
        if line.trim_start().starts_with('#') {
            comment.push(remark.trim());
        } else if !ends_crlf {
            comment.clear();
        }
        line_start += line.len();
    }
    let end = tokens.last().map_or(0..0, |last| last.span.clone());
    tokens.push(Token { text: "", span: end, comment: String::new() });
    tokens
}

/// The code of a line, and its comment.
pub fn without_comment(line: &str) -> (&str, &str) {
    find_outside_quotes(line, |c| c == '#').map_or((line, ""), |at| (&line[..at], &line[at + 1..]))
}

/// Quotes hold MLIR's own text, which has all our punctuation. Inside them `\"` is a quote.
fn find_outside_quotes(line: &str, is_wanted: impl Fn(char) -> bool) -> Option<usize> {
    let (mut is_quoted, mut previous) = (false, ' ');
    line.find(|c: char| {
        let opens = previous == '=' || previous == ':' || previous.is_whitespace();
        is_quoted ^= c == '"' && if is_quoted { previous != '\\' } else { opens };
        previous = c;
        !is_quoted && is_wanted(c)
    })
}
