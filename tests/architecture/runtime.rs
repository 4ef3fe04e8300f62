//! A file of the runtime may import from a lower layer, and from its own as long as no files form
//! a circle.

use std::collections::{BTreeMap, BTreeSet};

use crate::imports::{Mentions, Sources, assert_found, read_sources};

/// The folders of `src`, from the bottom up.
const LAYERS: [&str; 11] = [
    "support",
    "target",
    "maps",
    "stack",
    "threads",
    "roots",
    "exceptions",
    "weak",
    "collector",
    "inspect",
    "entry",
];
/// Modules that stand side by side, and may not import each other.
const NEIGHBOURS: [&[&str]; 2] = [&["collector::external", "collector::semispace"], &["entry::*"]];
/// Words that tie a file to x86-64 or to ELF, and so belong in `target`.
const TARGET_WORDS: [&str; 8] =
    ["arch", "asm", "global_asm", "naked_asm", "link_section", "elf", "dl_iterate_phdr", "rsp"];

/// `lib.rs`, and any folder that is not listed, is above all layers.
fn layer(file: &str) -> usize {
    let folder = file.split("::").next().unwrap();
    LAYERS.iter().position(|&layer| layer == folder).unwrap_or(LAYERS.len())
}

fn are_neighbours(from: &str, to: &str) -> bool {
    let [from, to] = [from, to].map(|file| Vec::from_iter(file.split("::").take(2)).join("::"));
    let is_among = |modules: &[&str], file: &str| {
        modules.iter().any(|it| it.strip_suffix('*').map_or(*it == file, |it| file.starts_with(it)))
    };
    from != to && NEIGHBOURS.iter().any(|it| is_among(it, &from) && is_among(it, &to))
}

fn reaches(imports: &BTreeMap<&str, BTreeSet<String>>, from: &str, to: &str) -> bool {
    let (mut seen, mut open) = (BTreeSet::new(), vec![from]);
    while let Some(file) = open.pop() {
        if seen.insert(file) {
            open.extend(imports[file].iter().map(String::as_str));
        }
    }
    seen.contains(to)
}

fn faults(sources: &Sources) -> Vec<String> {
    let (mut faults, mut imports) = (Vec::new(), BTreeMap::new());
    for file in sources.keys() {
        let Mentions { files, words, .. } = Mentions::of(file, sources);
        if !file.is_empty() && layer(file) == LAYERS.len() {
            faults.push(format!("{file} is in no layer"));
        }
        let tied = TARGET_WORDS.iter().filter(|&&word| words.contains(word));
        if !file.starts_with("target") {
            faults.extend(tied.map(|word| format!("{file} uses {word} outside target")));
        }
        imports.insert(file.as_str(), files);
    }
    for (from, to) in imports.iter().flat_map(|(&from, to)| to.iter().map(move |to| (from, to))) {
        if layer(to) > layer(from) {
            faults.push(format!("{from} imports {to}, which is above it"));
        } else if are_neighbours(from, to) {
            faults.push(format!("{from} imports {to}, which is beside it"));
        } else if layer(to) == layer(from) && reaches(&imports, to, from) {
            faults.push(format!("{from} imports {to}, which leads back to it"));
        }
    }
    faults
}

#[test]
fn imports_run_downwards() {
    assert_eq!(faults(&read_sources("runtime/src")), [""; 0]);
}

#[test]
fn each_kind_of_wrong_import_is_found() {
    let cases = [
        ("maps::unit", "use crate::threads::Thread;", "imports threads, which is above"),
        ("maps::unit", "use crate::{support::lock, roots::{self}};", "imports roots, which is ab"),
        ("maps::unit", "use crate::roots::{handles::*};", "imports roots::handles, which is ab"),
        ("maps::unit", "use super::super::stack as s;", "imports stack, which is above"),
        ("maps::unit", "fn f() { g(crate::collector::get()) }", "imports collector, which is ab"),
        ("maps::unit", "mod m { use super::super::super::entry; }", "imports entry, which is ab"),
        ("maps::unit", "use crate::Item;", "imports , which is above"),
        ("maps::unit", "use super::program::Program;", "imports maps::program, which leads back"),
        ("maps::unit", "use super::Program;", "imports maps, which leads back"),
        ("maps::unit", "use crate::maps as m; m::images::f!();", "imports maps::images, which le"),
        ("entry::heap", "use super::threads::Job;", "imports entry::threads, which is beside"),
        ("collector::external", "use super::semispace::space;", "imports collector::semispace::"),
        ("threads", "fn f() { std::arch::asm!(\"\") }", "uses asm outside target"),
        ("helpers", "", "is in no layer"),
    ];
    assert_found("runtime/src", faults, &cases);
}
