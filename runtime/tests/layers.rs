//! Reads the runtime's sources, and checks that imports run downwards only.
//!
//! A file may import from a lower layer, and from its own as long as no files form a circle.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The folders of `src`, from the bottom up.
const LAYERS: [&str; 8] =
    ["support", "target", "maps", "stack", "threads", "roots", "collector", "entry"];
/// Modules that stand side by side, and may not import each other.
const NEIGHBOURS: [&[&str]; 2] = [&["collector::external", "collector::semispace"], &["entry::*"]];
/// Words that tie a file to x86-64 or to ELF, and so belong in `target`.
const TARGET_WORDS: [&str; 8] =
    ["arch", "asm", "global_asm", "naked_asm", "link_section", "elf", "dl_iterate_phdr", "rsp"];

/// The text of each file, by the path of its module. That of `lib.rs` is empty.
type Sources = BTreeMap<String, String>;

fn read_sources() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut sources, mut open) = (Sources::new(), vec![root.clone()]);
    while let Some(path) = open.pop() {
        if let Ok(entries) = fs::read_dir(&path) {
            open.extend(entries.map(|entry| entry.unwrap().path()));
            continue;
        }
        let stem = path.strip_prefix(&root).unwrap().with_extension("");
        let names = stem.iter().map(|name| name.to_str().unwrap());
        let names = Vec::from_iter(names.filter(|name| !["lib", "mod"].contains(name)));
        sources.insert(names.join("::"), fs::read_to_string(path).unwrap());
    }
    sources
}

fn child(module: &str, name: &str) -> String {
    match name {
        "self" => module.to_owned(),
        "super" => module.rsplit_once("::").map_or("", |(parent, _)| parent).to_owned(),
        "crate" => String::new(),
        _ if module.is_empty() => name.to_owned(),
        _ => format!("{module}::{name}"),
    }
}

/// What one file mentions.
struct Mentions<'a> {
    sources: &'a Sources,
    /// The modules that it has imported, by the names that they have there.
    imported: BTreeMap<String, String>,
    files: BTreeSet<String>,
    words: BTreeSet<String>,
}

impl<'a> Mentions<'a> {
    fn of(file: &str, sources: &'a Sources) -> Self {
        let (imported, files, words) = Default::default();
        let mut mentions = Self { sources, imported, files, words };
        // An import may stand below its use.
        for _ in 0..2 {
            mentions.read(sources[file].parse().unwrap(), file, None);
        }
        mentions.files.remove(file);
        mentions
    }

    /// Reads tokens of `module`. Inside the braces of an import, `prefix` is the path before them.
    fn read(&mut self, tokens: TokenStream, module: &str, prefix: Option<&str>) {
        let tokens = Vec::from_iter(tokens);
        let is = |at: usize, text: &str| match tokens.get(at) {
            None | Some(TokenTree::Group(_)) => false,
            Some(token) => token.to_string() == text,
        };
        // The module that the path so far names, if it is one of this crate.
        let mut path = prefix.map(str::to_owned);
        for (at, token) in tokens.iter().enumerate() {
            let follows_colons = at >= 2 && is(at - 2, ":") && is(at - 1, ":");
            match token {
                TokenTree::Group(group) if follows_colons => {
                    self.read(group.stream(), module, path.take().as_deref().or(Some("<foreign>")));
                }
                TokenTree::Group(group) => {
                    let is_module =
                        at >= 2 && is(at - 2, "mod") && group.delimiter() == Delimiter::Brace;
                    let name = if is_module { tokens[at - 1].to_string() } else { "self".into() };
                    self.read(group.stream(), &child(module, &name), None);
                }
                TokenTree::Ident(name) if name != "as" => {
                    let name = name.to_string();
                    let goes_on = is(at + 1, ":") && is(at + 2, ":");
                    path = match (follows_colons, prefix) {
                        (true, _) => path.map(|path| child(&path, &name)),
                        _ if at >= 1 && is(at - 1, "as") => {
                            self.bind(&name, path.take());
                            None
                        }
                        (_, Some(prefix)) => Some(child(prefix, &name)),
                        _ if goes_on => self.start(module, &name),
                        _ => None,
                    };
                    if let Some(path) = path.clone().filter(|_| !goes_on || is(at + 3, "*")) {
                        self.files.extend(self.file_of(&path));
                        self.bind(path.rsplit("::").next().unwrap(), Some(path.clone()));
                    }
                    self.words.insert(name);
                }
                _ => {}
            }
        }
    }

    fn bind(&mut self, name: &str, path: Option<String>) {
        let module = path.filter(|path| self.sources.contains_key(path));
        self.imported.extend(module.map(|module| (name.to_owned(), module)));
    }

    /// The module that the first name of a path stands for.
    fn start(&self, module: &str, name: &str) -> Option<String> {
        let path = child(module, name);
        let is_ours =
            ["crate", "self", "super"].contains(&name) || self.sources.contains_key(&path);
        if is_ours { Some(path) } else { self.imported.get(name).cloned() }
    }

    fn file_of(&self, path: &str) -> Option<String> {
        match self.sources.contains_key(path) {
            true => Some(path.to_owned()),
            false if path.starts_with("<foreign>") => None,
            false => self.file_of(&child(path, "super")),
        }
    }
}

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
    assert_eq!(faults(&read_sources()), [""; 0]);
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
    for (file, addition, fault) in cases {
        let mut sources = read_sources();
        sources.entry(file.to_owned()).or_default().push_str(addition);
        let (found, fault) = (faults(&sources), format!("{file} {fault}"));
        assert!(found.iter().any(|it| it.starts_with(&fault)), "{addition}: {found:?}");
    }
}
