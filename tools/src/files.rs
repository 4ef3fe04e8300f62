//! Reading inputs, and writing outputs whole or not at all.

use std::{
    fs::{self, Permissions},
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
    sync::{Arc, OnceLock},
};

use gc_mlir::commands::Format;
use gc_mlir_dialects::llvm;

use crate::{failure::Failure, listing::Listing};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

const LARGEST_INPUT: u64 = 1 << 30;

/// An input file.
pub struct Source {
    /// The name in locations.
    pub name: String,
    pub bytes: Arc<Vec<u8>>,
    pub format: Format,
    listing: OnceLock<Option<Listing>>,
}

/// Whether `path` stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// All of `input`, which has at least `known_size` bytes, unless it is too large.
fn read_at_most(input: impl Read, known_size: u64) -> io::Result<Option<Vec<u8>>> {
    if known_size > LARGEST_INPUT {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(known_size as usize);
    let size = input.take(LARGEST_INPUT + 1).read_to_end(&mut bytes)?;
    Ok((size as u64 <= LARGEST_INPUT).then_some(bytes))
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let (name, outcome) = match is_standard_stream(path) {
            true => ("<stdin>".to_owned(), read_at_most(io::stdin(), 0)),
            false => {
                let outcome = fs::File::open(path)
                    .and_then(|file| read_at_most(&file, file.metadata()?.len()));
                (path.display().to_string(), outcome)
            }
        };
        let mut bytes = match outcome {
            Ok(Some(bytes)) => bytes,
            Ok(None) => return Err(Failure::TooLarge(name)),
            Err(reason) => return Err(Failure::Read { path: name, reason }),
        };
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        let format = Format::of(&name, &bytes);
        Ok(Self { name, bytes: bytes.into(), format, listing: OnceLock::new() })
    }

    /// The text in which the lines of its locations count. MLIR's bytecode has none.
    pub fn listing(&self) -> Option<&Listing> {
        let listing = self.listing.get_or_init(|| match self.format {
            Format::MlirText | Format::LlvmText => Some(Listing::new(self.bytes.clone())),
            Format::LlvmBitcode => Some(Listing::new(llvm::disassemble(&self.bytes))),
            Format::MlirBytecode => None,
        });
        listing.as_ref()
    }
}

/// What an output file is for.
#[derive(Clone, Copy)]
pub enum Usage {
    Data = 0o666,
    Program = 0o777,
}

/// Fails if writing to `output` would lose `input`.
pub fn refuse_to_overwrite(input: &Path, output: &Path) -> Result<(), Failure> {
    if output.exists() && input.canonicalize().ok() == output.canonicalize().ok() {
        let name = output.display();
        return Err(Failure::Usage(format!("{name} is an input: name another output with -o")));
    }
    Ok(())
}

/// Writes `bytes` to `path`. If that fails, a file that was there is left as it was.
pub fn write(path: &Path, bytes: &[u8], usage: Usage) -> Result<(), Failure> {
    let outcome = match is_standard_stream(path) {
        true => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        false => replace(path, bytes, usage),
    };
    match outcome {
        // The reader has all that it wants.
        Err(reason) if reason.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => {
            outcome.map_err(|reason| Failure::Write { path: path.display().to_string(), reason })
        }
    }
}

fn replace(path: &Path, bytes: &[u8], usage: Usage) -> io::Result<()> {
    // A device or a pipe is written to, never replaced.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(usage as u32))
        .tempfile_in(path.parent().unwrap_or(&path))
        .map_err(|error| io::Error::from(error.kind()))?;
    file.write_all(bytes)?;
    file.persist(&path)?;
    Ok(())
}
