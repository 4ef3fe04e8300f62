//! The variables that an image exports.

use std::{ffi::CStr, ops::Range};

use object::{
    LittleEndian as Le,
    elf::{self, Dyn64, FileHeader64, Sym64},
    pod,
    read::elf::{GnuHashTable, HashTable, Sym},
};

use super::image::Image;

/// The name and the addresses of each one that lies `within` these addresses.
pub fn variables(image: &Image, within: &Range<usize>) -> Vec<(Vec<u8>, Range<usize>)> {
    let Some((symbols, names)) = dynamic_symbols(image) else { return Vec::new() };
    let variable = |symbol: &Sym64<Le>| {
        let start = image.address(symbol.st_value(Le));
        let is_defined = symbol.st_type() == elf::STT_OBJECT && !symbol.is_undefined(Le);
        (is_defined && within.contains(&start)).then_some(())?;
        let name = CStr::from_bytes_until_nul(names.get(symbol.st_name(Le) as usize..)?).ok()?;
        Some((name.to_bytes().to_vec(), start..start + symbol.st_size(Le) as usize))
    };
    symbols.iter().filter_map(variable).collect()
}

/// The dynamic symbols, and the strings that have their names.
fn dynamic_symbols<'a>(image: &'a Image) -> Option<(&'a [Sym64<Le>], &'a [u8])> {
    let entries = image.contents(image.headers(libc::PT_DYNAMIC).next()?);
    let entries = pod::slice_from_all_bytes::<Dyn64<Le>>(entries).ok()?;
    let table = |tag| {
        let value = entries.iter().find(|entry| entry.d_tag.get(Le) == tag)?.d_val.get(Le);
        // The loader relocates the entries only if they are writable.
        let is_relocated = image.span().contains(&(value as usize));
        Some(image.bytes_from(if is_relocated { value as usize } else { image.address(value) }))
    };
    // Only a hash table tells how many symbols there are.
    let count = match table(elf::DT_HASH) {
        Some(hash) => HashTable::<FileHeader64<Le>>::parse(Le, hash).ok()?.symbol_table_length(),
        None => GnuHashTable::<FileHeader64<Le>>::parse(Le, table(elf::DT_GNU_HASH)?)
            .ok()?
            .symbol_table_length(Le)?,
    };
    let (symbols, _) = pod::slice_from_bytes(table(elf::DT_SYMTAB)?, count as usize).ok()?;
    Some((symbols, table(elf::DT_STRTAB)?))
}
