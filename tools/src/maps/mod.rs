//! `gc-mlir maps`: decodes the stack maps of an object, a program or a shared library.

mod binary;

use std::{fmt::Write, path::Path};

use binary::{Binary, Maps};
use gc_mlir_maps::{DEFAULT_ID, Location, Record, Slot};

use crate::{failure::Failure, files::Source, report::escaped};

/// The registers of x86-64, by their DWARF numbers.
const REGISTERS: [&str; 8] = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"];
const FIRST_VECTOR_REGISTER: u16 = 17;

/// The maps of the file at `path`, as text.
pub fn describe(path: &Path) -> Result<String, Failure> {
    let input = Source::read(path)?;
    let refuse = |reason: String| Failure::Maps { path: input.name.clone(), reason };
    let binary = Binary::parse(&input.bytes).map_err(|error| refuse(error.to_string()))?;
    let sections = binary.maps().map_err(|error| refuse(error.to_string()))?;
    if sections.is_empty() {
        return Ok(format!("{} has no stack maps\n", escaped(&input.name)));
    }
    Ok(Vec::from_iter(sections.iter().map(|maps| section(&binary, maps))).join("\n"))
}

fn section(binary: &Binary, Maps { format, size, records }: &Maps) -> String {
    let plural = if records.len() == 1 { "" } else { "s" };
    let (name, count) = (format.section(), records.len());
    let mut text = format!("{name}: {count} statepoint{plural} in {size} bytes\n");
    for &(address, ref record) in records {
        let place = match binary.function_at(address) {
            Some((name, offset)) => {
                format!("{}+{offset:#x}", escaped(&String::from_utf8_lossy(name)))
            }
            None => "?".to_owned(),
        };
        _ = writeln!(text, "  {:#010x} {place}: {}", address.offset, roots(record));
    }
    text
}

fn roots(Record { id, bases, derived, regions, deopt }: &Record) -> String {
    let list = |items: &mut dyn Iterator<Item = String>| Vec::from_iter(items).join(", ");
    let mut parts = Vec::new();
    if !bases.is_empty() {
        parts.push(format!("roots {}", list(&mut bases.iter().map(|&base| content(base)))));
    }
    for pair in derived {
        parts.push(format!("{} derived from {}", content(pair.derived), content(pair.base)));
    }
    for region in regions {
        if region.is_pin() {
            parts.push(format!("a pin at {}", location(&region.start)));
            continue;
        }
        parts.push(format!(
            "{} elements of {} bytes at {}, with roots at {}",
            location(&region.count),
            u64::from(region.stride) * 8,
            location(&region.start),
            list(&mut region.references.iter().map(|&word| format!("+{}", u64::from(word) * 8))),
        ));
    }
    if parts.is_empty() {
        parts.push("no roots".to_owned());
    }
    if !deopt.is_empty() {
        parts.push(format!("deopt {}", list(&mut deopt.iter().map(location))));
    }
    if *id != DEFAULT_ID {
        parts.push(format!("id {id}"));
    }
    parts.join("; ")
}

fn register(number: u16) -> String {
    match REGISTERS.get(usize::from(number)) {
        Some(name) => (*name).to_owned(),
        None if number < FIRST_VECTOR_REGISTER => format!("r{number}"),
        None if number < FIRST_VECTOR_REGISTER + 16 => {
            format!("xmm{}", number - FIRST_VECTOR_REGISTER)
        }
        None => format!("register {number}"),
    }
}

fn address(slot: Slot) -> String {
    format!("{}{:+}", register(slot.register as u16), slot.offset)
}

fn content(slot: Slot) -> String {
    format!("[{}]", address(slot))
}

fn location(location: &Location) -> String {
    match *location {
        Location::Constant(value) => value.to_string(),
        Location::Address(slot) => address(slot),
        Location::Spilled(slot, 8) => content(slot),
        Location::Spilled(slot, size) => format!("{} ({size} bytes)", content(slot)),
        Location::InRegister(number, _) => register(number),
        Location::Elsewhere => "lost".to_owned(),
    }
}
