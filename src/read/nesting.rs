//! Refuses input that is nested so deeply that MLIR's and LLVM's recursion would overflow a stack.

use gc_mlir_dialects::ir::{Context, Location, Op};
use hashbrown::HashMap;

use super::Format;
use crate::diagnostic::{Diagnostic, Outcome};

const DEEPEST: usize = 4096;

fn refusal(location: Location<'_>) -> Diagnostic<'_> {
    let message = format!("this is nested more than {DEEPEST} deep");
    Diagnostic::error(location, message, "flatten it: use branches, or split it into parts")
}

/// Checks text before it is parsed.
pub fn check_text<'c>(
    context: Context<'c>,
    name: &str,
    text: &[u8],
    format: Format,
) -> Outcome<'c> {
    let Some(offset) = first_too_deep(text, format) else {
        return Ok(());
    };
    let before = &text[..offset];
    let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
    let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
    Err(refusal(context.file_location(name, line, column)))
}

/// Checks the regions of a module that came as bytecode.
pub fn check_regions(module: Op<'_>) -> Outcome<'_> {
    let mut open = vec![(module, 0)];
    while let Some((op, depth)) = open.pop() {
        if depth > DEEPEST {
            return Err(refusal(op.location()));
        }
        open.extend(op.children().filter(|inner| inner.has_regions()).map(|op| (op, depth + 1)));
    }
    Ok(())
}

/// Where the brackets, and those of the aliases that they name, first go too deep.
fn first_too_deep(text: &[u8], format: Format) -> Option<usize> {
    let (comment, sigils): (&[u8], &[u8]) =
        if format.is_llvm() { (b";", b"%") } else { (b"//", b"!#") };
    let mut aliases: HashMap<&[u8], usize> = HashMap::new();
    // The alias that this line defines, and the closing brackets that are awaited.
    let (mut defined, mut awaited): (Option<&[u8]>, Vec<u8>) = (None, Vec::new());
    let mut at = 0;
    while let Some(rest @ &[byte, ..]) = text.get(at..) {
        let (mut length, mut inside) = (1, 0);
        match rest {
            [b'"', ..] => length = string_length(rest, format),
            _ if rest.starts_with(comment) => {
                length = rest.iter().take_while(|b| !b"\n\r".contains(b)).count()
            }
            [b'-', b'>', ..] | [b'<' | b'>', b'=', ..] => length = 2,
            [b'(', ..] => awaited.push(b')'),
            [b'[' | b'{' | b'<', ..] => awaited.push(byte + 2),
            [b')' | b']' | b'}' | b'>', ..] => _ = awaited.pop_if(|last| *last == byte),
            [b'\n', ..] if awaited.is_empty() => defined = None,
            [_, name @ ..] if sigils.contains(&byte) => {
                length += name
                    .iter()
                    .take_while(|b| b.is_ascii_alphanumeric() || b"_.$".contains(b))
                    .count();
                let (name, after) = rest.split_at(length);
                if awaited.is_empty() && after.trim_ascii_start().starts_with(b"=") {
                    defined = Some(name);
                } else {
                    inside = aliases.get(name).copied().unwrap_or(0);
                }
            }
            _ => {}
        }
        let depth = awaited.len() + inside;
        if depth > DEEPEST {
            return Some(at);
        } else if let Some(name) = defined.filter(|_| depth > 0) {
            let deepest = aliases.entry(name).or_default();
            *deepest = depth.max(*deepest);
        }
        at += length;
    }
    None
}

/// The length of the string that `text` starts with. Only MLIR escapes a quote with a backslash.
fn string_length(text: &[u8], format: Format) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|&&byte| byte != b'"') {
        at += if byte == b'\\' && !format.is_llvm() { 2 } else { 1 };
    }
    at + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(text: &str, format: Format) -> bool {
        first_too_deep(text.as_bytes(), format).is_some()
    }

    #[test]
    fn the_limit_is_exact() {
        assert_eq!(
            first_too_deep("([{<".repeat(DEEPEST).as_bytes(), Format::MlirText),
            Some(DEEPEST)
        );
        assert!(!is_refused(&"{".repeat(DEEPEST), Format::MlirText));
    }

    #[test]
    fn what_is_no_bracket_does_not_count() {
        for piece in ["\"(\\\"(\" ", "// (\n", "affine_set<(d) : (d <= 1, d >= 0)>", "f<() -> ()>"]
        {
            assert!(!is_refused(&piece.repeat(2 * DEEPEST), Format::MlirText), "{piece}");
        }
        assert!(!is_refused(&"c\"(\\\" ; [\n".repeat(2 * DEEPEST), Format::LlvmText));
        assert!(is_refused(&"(->".repeat(2 * DEEPEST), Format::MlirText));
    }

    #[test]
    fn a_carriage_return_ends_a_comment() {
        assert!(is_refused(&format!("// old Mac\r{}", "(".repeat(2 * DEEPEST)), Format::MlirText));
    }

    #[test]
    fn an_alias_counts_as_what_it_stands_for() {
        let chain = |line: fn(usize) -> String| (1..=2 * DEEPEST).map(line).collect::<String>();
        assert!(is_refused(&chain(|n| format!("!t{n} = tuple<!t{}>\n", n - 1)), Format::MlirText));
        assert!(is_refused(
            &chain(|n| format!("%t{n} = type {{%t{}}}\n", n - 1)),
            Format::LlvmText
        ));
        assert!(!is_refused(&chain(|n| format!("!t{n} = tuple<!t1>\n")), Format::MlirText));
    }
}
