//! Any bytes are a stack map section or an error: no panic, and no huge allocation.

#![no_main]

// The runtime exports only C symbols.
#[allow(dead_code, reason = "the stack walker uses the rest")]
#[path = "../../runtime/src/roots/stack_map.rs"]
mod stack_map;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = stack_map::StackMaps::default().add_section(bytes);
});
