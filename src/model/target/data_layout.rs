//! The sizes and alignments that a module is compiled under.
//!
//! LLVM and MLIR both fill in what a module does not say with defaults that are not the target's:
//! they align `i64` to 4 bytes. Here the target fills it in, before anything is folded.

use std::sync::LazyLock;

use gc_mlir_dialects::{
    ir::{Attribute, DataLayout, Op},
    llvm::Target,
};

use super::accepts;
use crate::model::Meaning;

/// LLVM's string, which the translation prefers, and the form that MLIR's passes read.
const TEXT: &str = "llvm.data_layout";
const SPECIFICATION: &str = "dlti.dl_spec";
const TRIPLE: &str = "llvm.target_triple";

static NATIVE: LazyLock<String> = LazyLock::new(|| Target::new(0).data_layout());

fn entries(layout: &str) -> impl Iterator<Item = &str> + Clone {
    layout.split('-').filter(|entry| !entry.is_empty())
}

/// What an entry is about.
fn subject(entry: &str) -> &str {
    match entry.split(':').next().unwrap_or_default() {
        "E" => "e",
        "p0" => "p",
        name if name.starts_with(['S', 'n']) && name != "ni" => &name[..1],
        name => name,
    }
}

/// The `stated` layout of a module for `triple`, with the target's entries for all that it leaves
/// out. That of another target stays as it is.
pub fn complete(triple: &str, stated: &str) -> String {
    if !accepts(triple) {
        return stated.to_owned();
    }
    let like = |layout, entry| entries(layout).filter(|&it| subject(it) == subject(entry)).last();
    let own = |native| like(stated, native).unwrap_or(native);
    let others = entries(stated).filter(|entry| like(&NATIVE, entry).is_none());
    Vec::from_iter(entries(&NATIVE).map(own).chain(others)).join("-")
}

/// The first entry of `layout` that puts some data elsewhere than the back end does.
pub fn contradiction(layout: &str) -> Option<&str> {
    entries(layout).find(|entry| {
        let mut numbers = entry.get(1..).unwrap_or_default().split(':').map(|it| it.parse().ok());
        let [first, second, third]: [Option<u64>; 3] = [(); 3].map(|()| numbers.next().flatten());
        let natural = first.unwrap_or(0).next_power_of_two().max(8);
        match entry.as_bytes()[0] {
            b'E' => true,
            b'i' => second != Some(natural.min(128)),
            b'f' | b'v' => second != Some(natural),
            b'a' => second > Some(8),
            // These two address spaces are for pointers of 32 bits.
            b'p' if matches!(first, Some(270 | 271)) => [second, third] != [Some(32); 2],
            b'p' => [second, third] != [Some(64); 2],
            _ => false,
        }
    })
}

/// Completes the layout of `module`, in both forms.
pub fn state(module: Op) {
    let text = |name| module.attribute(name).and_then(Attribute::as_str);
    let (context, triple) = (module.context(), text(TRIPLE).unwrap_or_default());
    if !accepts(triple) {
        return;
    }
    let native = DataLayout::of_target(context).to_attribute();
    let own = module.attribute(SPECIFICATION).filter(|&own| own != native);
    let completed = complete(triple, text(TEXT).unwrap_or_default());
    if let Some(layout) = DataLayout::parse(context, &completed, own) {
        module.set_attribute(SPECIFICATION, layout.to_attribute());
    }
    // A string would hide the module's own entries from the translation.
    if own.is_none() || module.has(TEXT) {
        module.set_attribute(TEXT, context.string(&completed));
    }
}

/// Leaves only the form that needs no dialect. MLIR's passes do not read that.
pub fn keep_only_text(module: Op) {
    module.remove_attribute(SPECIFICATION);
    state(module);
    module.remove_attribute(SPECIFICATION);
}

/// Lets passes see the target's layout, in a way that [`take_back`] can undo. Returns whether the
/// module had none.
pub fn lend(module: Op) -> bool {
    let had_none = !module.has(TEXT) && !module.has(SPECIFICATION);
    state(module);
    if had_none {
        module.remove_attribute(TEXT);
    }
    had_none
}

/// Removes a layout that was lent, unless a pass has [stated](state) it since.
pub fn take_back(module: Op) {
    if !module.has(TEXT) {
        module.remove_attribute(SPECIFICATION);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_is_the_targets() {
        assert_eq!(complete("", ""), *NATIVE);
        assert_eq!(complete("", "e-i64:64-ni:1:6"), format!("{}-ni:1:6", *NATIVE));
        assert_eq!(complete("", "i64:32"), NATIVE.replace("i64:64", "i64:32"));
        assert_eq!(complete("aarch64-linux-gnu", "e"), "e");
    }

    #[test]
    fn only_another_size_or_alignment_contradicts() {
        let spelled_out = "e-p:64:64:64-i1:8:8-i8:8:32-f32:32:32-v128:128:128-a0:0:64-s0:64:64-m:o";
        assert_eq!([&**NATIVE, spelled_out].map(contradiction), [None; 2]);
        for entry in ["E", "p:32:32", "p1:32:32", "i64:32:64", "i128:64", "f80:32", "v256:128"] {
            assert_eq!(contradiction(&complete("", entry)), Some(entry));
        }
    }
}
