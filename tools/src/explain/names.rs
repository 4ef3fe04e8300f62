//! MLIR forgets the names of values, but not their places, so this reads them from the source.

/// The name of the result or the argument at `position` whose place splits a line in these two.
pub fn at(before: &str, after: &str, is_result: bool, position: usize) -> Option<String> {
    if after.starts_with("define ") {
        llvm_parameter(after, position)
    } else if after.starts_with('%') {
        leading_name(after)
    } else {
        // An argument with the place of an op is what its expansion gives.
        mlir_result(before, if is_result { position } else { 0 })
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "$._-".contains(character)
}

fn leading_name(text: &str) -> Option<String> {
    let rest = text.strip_prefix('%')?;
    let length = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest.find(|character| !is_in_name(character)).unwrap_or(rest.len()),
    };
    Some(text[..=length].to_owned())
}

/// `before` ends in something like `%a, %b:2 =`.
fn mlir_result(before: &str, mut position: usize) -> Option<String> {
    let names = before.trim_end().strip_suffix('=')?;
    let names = names.rsplit(|c| !is_in_name(c) && !"%:, \t".contains(c)).next()?;
    for group in names[names.find('%')?..].split(',').map(str::trim) {
        match group.split_once(':') {
            None if position == 0 => return Some(group.to_owned()),
            None => position -= 1,
            Some((name, count)) => match position.checked_sub(count.trim().parse().ok()?) {
                None => return Some(format!("{name}#{position}")),
                Some(rest) => position = rest,
            },
        }
    }
    None
}

/// A parameter's name is the last one in it, outside brackets. Any other is that of a type.
fn llvm_parameter(header: &str, mut position: usize) -> Option<String> {
    let header = &header[header.find('@')?..];
    let (mut depth, mut quoted, mut name) = (0, false, None);
    for (offset, character) in header.char_indices() {
        match character {
            '"' => quoted = !quoted,
            _ if quoted => {}
            ',' | ')' if depth == 1 && position == 0 => return leading_name(&header[name?..]),
            ',' if depth == 1 => (position, name) = (position - 1, None),
            '%' if depth == 1 => name = Some(offset),
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth -= 1,
            _ => {}
        }
    }
    None
}
