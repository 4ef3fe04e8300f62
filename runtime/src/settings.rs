//! What the environment says about how to run.

use std::{env, fs};

use crate::error::Fatal;

/// When the collector runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// When the heap is full.
    Normal,
    /// At every safepoint, poisoning the old copies, so that a missed root shows at once.
    Stress,
}

pub struct Settings {
    pub mode: Mode,
    /// The most bytes that both semispaces may fill together.
    pub heap_limit: usize,
}

impl Settings {
    pub fn from_environment() -> Result<Self, Fatal> {
        let mode = read("GC_MLIR_STRESS", "0 or 1", |text| match text {
            "0" => Some(Mode::Normal),
            "1" => Some(Mode::Stress),
            _ => None,
        })?;
        let heap_limit = read("GC_MLIR_HEAP_LIMIT", "a size such as 512M", parse_size)?;
        Ok(Self {
            mode: mode.unwrap_or(Mode::Normal),
            // Staying well below the machine's memory makes exhaustion a message, not a kill.
            heap_limit: heap_limit.unwrap_or_else(|| available_memory() / 2),
        })
    }
}

fn read<T>(
    name: &'static str,
    expected: &'static str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Fatal> {
    let value = env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    if value.is_empty() {
        return Ok(None);
    }
    let refusal = || Fatal::BadSetting { name, value: value.to_string(), expected };
    parse(&value).map(Some).ok_or_else(refusal)
}

fn parse_size(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let shift = match text[digits.len()..].to_ascii_uppercase().as_str() {
        "" => 0,
        "K" => 10,
        "M" => 20,
        "G" => 30,
        _ => return None,
    };
    let size = digits.parse::<usize>().ok()?.checked_mul(1 << shift)?;
    (size > 0).then_some(size)
}

/// The machine's memory, or the container's if that is less.
fn available_memory() -> usize {
    // SAFETY: `sysconf` has no precondition.
    let query = |name| unsafe { libc::sysconf(name) } as usize;
    let physical = query(libc::_SC_PHYS_PAGES).saturating_mul(query(libc::_SC_PAGESIZE));
    let container = fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
    let container = container.and_then(|text| text.trim().parse().ok());
    physical.min(container.unwrap_or(usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_suffixes() {
        assert_eq!(parse_size("4096"), Some(4096));
        assert_eq!(parse_size("64k"), Some(64 << 10));
        assert_eq!(parse_size("3G"), Some(3 << 30));
    }

    #[test]
    fn unclear_sizes_are_refused() {
        for text in ["0", "-1", "M", "1.5G", "1MB", "1 M", "1é", "99999999999G"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }
}
