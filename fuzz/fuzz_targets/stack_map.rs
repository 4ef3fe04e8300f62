//! Any bytes are a section of stack maps or an error: no panic, and no huge allocation.

#![no_main]

use gc_mlir_maps::{Format, StackMaps, Table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for format in Format::ALL {
        let _ = StackMaps::default().add_section(format, bytes);
    }
    // Past the checksum, which a fuzzer would rarely get right.
    if let Ok((table, _)) = Table::open(bytes) {
        table.entries().for_each(|(_, entry)| drop(entry.decode()));
    }
});
