//! What the environment says about how to run.

use std::{env, num::NonZero, sync::LazyLock, thread};

use super::{caller::without_cancellation, error::Fatal, machine::available_memory};

const PREFIX: &str = "GC_MLIR_";
const STRESS: &str = "GC_MLIR_STRESS";
const STATISTICS: &str = "GC_MLIR_STATS";
const HEAP_LIMIT: &str = "GC_MLIR_HEAP_LIMIT";
const WORKERS: &str = "GC_MLIR_WORKERS";

/// More workers than this rarely shorten a collection of the young objects.
const DEFAULT_WORKERS: usize = 8;

pub struct Settings {
    /// Whether to collect at every safepoint and poison the old copies, so that a missed root shows
    /// at once.
    pub stress: bool,
    pub statistics: bool,
    heap_limit: Option<usize>,
    workers: Option<usize>,
}

impl Settings {
    /// The settings of this run. A bad one ends the program.
    pub fn get() -> &'static Self {
        static SETTINGS: LazyLock<Result<Settings, Fatal>> =
            LazyLock::new(Settings::from_environment);
        SETTINGS.as_ref().unwrap_or_else(|fatal| fatal.exit())
    }

    fn from_environment() -> Result<Self, Fatal> {
        env::vars_os().try_for_each(|(name, _)| check_spelling(&name.to_string_lossy()))?;
        let flag = |name| read(name, "0 or 1", |text| ["0", "1"].iter().position(|&it| it == text));
        let count = |text: &str| text.parse().ok().filter(|count| (1..=256).contains(count));
        Ok(Self {
            stress: flag(STRESS)? == Some(1),
            statistics: flag(STATISTICS)? == Some(1),
            heap_limit: read(HEAP_LIMIT, "a size such as 512M", parse_size)?,
            workers: read(WORKERS, "a number from 1 to 256", count)?,
        })
    }

    /// The most bytes that the heap may fill.
    pub fn heap_limit(&self) -> usize {
        // Staying well below the machine's memory makes exhaustion a message, not a kill.
        static DEFAULT: LazyLock<usize> =
            LazyLock::new(|| without_cancellation(available_memory) / 2);
        self.heap_limit.unwrap_or_else(|| *DEFAULT)
    }

    /// How many threads a parallel collector may use.
    pub fn workers(&self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        // Half are left to the program, while a marking runs beside it. Under stress there is so
        // little to share that waking a second worker takes longer.
        let usual = || if self.stress { 1 } else { (cores() / 2).clamp(1, DEFAULT_WORKERS) };
        self.workers.unwrap_or_else(usual)
    }
}

/// Refuses a name that only starts like a setting. Others with our prefix may be a tool's.
fn check_spelling(name: &str) -> Result<(), Fatal> {
    let mut settings = [STRESS, STATISTICS, HEAP_LIMIT, WORKERS].into_iter();
    match settings.find(|known| name.starts_with(&known[..PREFIX.len() + 4])) {
        Some(known) if known != name => Err(Fatal::MisspeltSetting { name: name.into(), known }),
        _ => Ok(()),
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
