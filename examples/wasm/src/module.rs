//! Reads and validates a module.

use std::path::Path;

use wasmparser::{
    Data, Element, Export, FuncToValidate, FunctionBody, Global, Import, Operator, Parser, Payload,
    Table, ValidPayload, Validator, ValidatorResources, WasmFeatures, types::Types,
};
use wast::{lexer::Lexer, parser::ParseBuffer};

use crate::error::Result;

/// WebAssembly 3.0, without SIMD, threads, memory64 and multi-memory.
pub const FEATURES: WasmFeatures = WasmFeatures::WASM3
    .difference(WasmFeatures::SIMD)
    .difference(WasmFeatures::RELAXED_SIMD)
    .difference(WasmFeatures::THREADS)
    .difference(WasmFeatures::MEMORY64)
    .difference(WasmFeatures::MULTI_MEMORY);

/// The sections of a valid module. Its types, functions, memory and tags are in its [`Types`].
#[derive(Default)]
pub struct Module<'a> {
    /// Each with its offset.
    pub imports: Vec<(u64, Import<'a>)>,
    pub tables: Vec<Table<'a>>,
    pub globals: Vec<Global<'a>>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    pub elements: Vec<Element<'a>>,
    pub data: Vec<Data<'a>>,
    pub bodies: Vec<(FuncToValidate<ValidatorResources>, FunctionBody<'a>)>,
}

impl<'a> Module<'a> {
    /// Equal types of all the modules that one validator reads have one id.
    pub fn read(validator: &mut Validator, bytes: &'a [u8]) -> Result<(Self, Types)> {
        // A validator that has met an error cannot be used again.
        validate(bytes)?;
        let mut module = Self::default();
        for payload in parser().parse_all(bytes) {
            let payload = payload?;
            match validator.payload(&payload)? {
                ValidPayload::Func(function, body) => module.bodies.push((function, body)),
                ValidPayload::End(types) => {
                    validator.reset();
                    return Ok((module, types));
                }
                _ => module.add(payload)?,
            }
        }
        unreachable!("a valid module has an end")
    }

    fn add(&mut self, payload: Payload<'a>) -> wasmparser::Result<()> {
        match payload {
            Payload::ImportSection(all) => self.imports = all_of(all.into_imports_with_offsets())?,
            Payload::TableSection(all) => self.tables = all_of(all)?,
            Payload::GlobalSection(all) => self.globals = all_of(all)?,
            Payload::ExportSection(all) => self.exports = all_of(all)?,
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(all) => self.elements = all_of(all)?,
            Payload::DataSection(all) => self.data = all_of(all)?,
            _ => {}
        }
        Ok(())
    }
}

pub fn all_of<T>(
    items: impl IntoIterator<Item = wasmparser::Result<T>>,
) -> wasmparser::Result<Vec<T>> {
    items.into_iter().collect()
}

fn parser() -> Parser {
    let mut parser = Parser::new(0);
    parser.set_features(FEATURES);
    parser
}

pub fn validate(bytes: &[u8]) -> Result<()> {
    Ok(Validator::new_with_features(FEATURES).validate_all(bytes).map(drop)?)
}

/// Whether any function that can be read has a tail call.
pub fn has_tail_calls(bytes: &[u8]) -> bool {
    use Operator::{ReturnCall, ReturnCallIndirect, ReturnCallRef};
    let readers =
        parser().parse_all(bytes).map_while(Result::ok).filter_map(|payload| match payload {
            Payload::CodeSectionEntry(body) => body.get_operators_reader().ok(),
            _ => None,
        });
    let mut operators = readers.flat_map(|reader| reader.into_iter().map_while(Result::ok));
    operators.any(|it| {
        matches!(it, ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. })
    })
}

/// Has `read` parse a text, and puts the place into its error.
pub fn parse_text<T>(
    path: &Path,
    bytes: &[u8],
    read: impl FnOnce(&ParseBuffer, &str) -> wast::parser::Result<T>,
) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let parse = || {
        let text = str::from_utf8(bytes).map_err(|error| {
            let message = "this is neither a binary module nor UTF-8 text".to_owned();
            wast::Error::new(wast::token::Span::from_offset(error.valid_up_to()), message)
        })?;
        let mut lexer = Lexer::new(text);
        lexer.allow_confusing_unicode(true);
        read(&ParseBuffer::new_with_lexer(lexer)?, text)
    };
    parse().map_err(|mut error| {
        error.set_path(path);
        error.set_text(&String::from_utf8_lossy(bytes));
        error.into()
    })
}
