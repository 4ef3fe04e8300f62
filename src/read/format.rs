//! Tells the four kinds of input apart.

/// What an input file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.mlir`
    MlirText,
    /// `.mlirbc`
    MlirBytecode,
    /// `.ll`
    LlvmText,
    /// `.bc`
    LlvmBitcode,
}

/// The words with which a top-level entity of LLVM IR can start.
const LLVM_KEYWORDS: [&[u8]; 6] =
    [b"attributes", b"declare", b"define", b"source_filename", b"target", b"uselistorder"];

impl Format {
    /// The content decides. The ending of `name` matters only for text that starts like neither
    /// language, so that it gets the errors of the one that was meant.
    pub fn of(name: &str, bytes: &[u8]) -> Self {
        if bytes.starts_with(b"ML\xEFR") {
            Self::MlirBytecode
        } else if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") {
            Self::LlvmBitcode
        } else if name.ends_with(".ll") || name.ends_with(".bc") || starts_like_llvm(bytes) {
            Self::LlvmText
        } else {
            Self::MlirText
        }
    }

    /// Whether this is LLVM IR, in either form.
    pub fn is_llvm(self) -> bool {
        matches!(self, Self::LlvmText | Self::LlvmBitcode)
    }

    /// Whether the file has lines.
    pub fn is_text(self) -> bool {
        matches!(self, Self::MlirText | Self::LlvmText)
    }
}

fn starts_like_llvm(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let (word, rest) = first_word(text);
    // Both languages can start by defining a `%name` or a `!name`.
    let defined = || text.splitn(2, |&byte| byte == b'=').nth(1).unwrap_or_default();
    match text {
        [b';' | b'@' | b'$' | b'^', ..] | [b'/', b'*', ..] | [b'!', b'0'..=b'9', ..] => true,
        [b'%', ..] => first_word(defined()).0 == b"type",
        [b'!', ..] => defined().trim_ascii_start().starts_with(b"!{"),
        _ if word == b"module" => first_word(rest).0 == b"asm",
        _ => LLVM_KEYWORDS.contains(&word),
    }
}

/// A word includes its dots, so that the name of an op is never taken for a keyword.
fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
    text.split_at(text.iter().take_while(in_word).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn llvm_text_is_known_by_its_first_entity() {
        for text in [
            "; a comment",
            "/* a comment */",
            "\r\n\tdefine void @f() {",
            "declare\nvoid @f()",
            "@g = global i8 0",
            "$c = comdat any",
            "%pair=type{i8, i8}",
            "!0 = distinct !{}",
            "!llvm.ident = !{!0}",
            "module asm \"nop\"",
            "target triple = \"x86_64\"",
        ] {
            assert_eq!(Format::of("<stdin>", text.as_bytes()), Format::LlvmText, "{text}");
        }
    }

    #[test]
    fn mlir_that_looks_alike_stays_mlir() {
        for text in [
            "",
            "// define void @f()",
            "module {}",
            "module @asm {}",
            "%0 = arith.constant 0 : i8",
            "%0 = type.of %1",
            "!ref = !gc.ref",
            "#map = affine_map<() -> ()>",
            "target.op",
        ] {
            assert_eq!(Format::of("<stdin>", text.as_bytes()), Format::MlirText, "{text}");
        }
    }

    #[test]
    fn a_magic_number_outranks_the_name() {
        assert_eq!(Format::of("a.ll", b"BC\xC0\xDE"), Format::LlvmBitcode);
        assert_eq!(Format::of("a.ll", b"ML\xEFR"), Format::MlirBytecode);
        assert_eq!(Format::of("a.ll", b"defin void @f()"), Format::LlvmText);
    }
}
