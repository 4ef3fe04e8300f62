//! Reads which files of a crate import which.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support;

/// The text of each file, by the path of its module. That of `lib.rs` is empty.
pub type Sources = BTreeMap<String, String>;

pub fn read_sources(folder: &str) -> Sources {
    let root = support::root().join(folder);
    let mut sources = Sources::new();
    let is_rust = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "rs");
    for path in support::files_below(&root).into_iter().filter(is_rust) {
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
pub struct Mentions<'a> {
    sources: &'a Sources,
    /// The modules that it has imported, by the names that they have there.
    imported: BTreeMap<String, String>,
    pub files: BTreeSet<String>,
    pub words: BTreeSet<String>,
}

impl<'a> Mentions<'a> {
    pub fn of(file: &str, sources: &'a Sources) -> Self {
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

/// Adds each piece of code to its file, and sees `faults` report it with these words.
pub fn assert_found(
    folder: &str,
    faults: fn(&Sources) -> Vec<String>,
    cases: &[(&str, &str, &str)],
) {
    for &(file, addition, fault) in cases {
        let mut sources = read_sources(folder);
        sources.entry(file.to_owned()).or_default().push_str(addition);
        let (found, fault) = (faults(&sources), format!("{file} {fault}"));
        assert!(found.iter().any(|it| it.starts_with(&fault)), "{addition}: {found:?}");
    }
}
