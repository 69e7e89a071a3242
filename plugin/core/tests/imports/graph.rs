//! Reads which of a crate's top-level modules import which.
//!
//! It works on tokens, so it also sees the paths in function bodies and in the arguments of macros.
//! Items under `#[cfg(test)]` are left out, since a test may use the whole crate.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Stands for the items that the crate's root defines. The root is above every module, so a module
/// that imports one of those items makes a cycle.
const ROOT: &str = "lib.rs";

pub struct ImportGraph {
    /// For each module, the modules that it imports, each with a file that does so.
    pub imports: BTreeMap<String, BTreeMap<String, PathBuf>>,
}

/// A path as it is written, with the name under which a `use` would bind it.
struct WrittenPath {
    segments: Vec<String>,
    binds: String,
}

/// What has been read of a crate so far.
#[derive(Default)]
struct Scanner {
    modules: BTreeSet<String>,
    /// For each name that the root imports, the first segment of its path.
    root_imports: BTreeMap<String, String>,
    /// Each top-level module, a name that it takes from the root, and the file that does so.
    references: Vec<(String, String, PathBuf)>,
}

impl ImportGraph {
    /// Reads the crate whose `lib.rs` is in a folder.
    pub fn read(folder: &Path) -> Self {
        let mut scanner = Scanner::default();
        scanner.scan_file(&folder.join(ROOT), folder, &[]);
        let Scanner { modules, root_imports, references } = scanner;

        let mut imports: BTreeMap<_, _> =
            modules.iter().map(|module| (module.clone(), BTreeMap::new())).collect();
        for (module, name, file) in references {
            let owner = modules.get(&name).or(root_imports.get(&name)).map_or(ROOT, String::as_str);
            if owner == ROOT {
                let all = modules.iter().map(|module| (module.clone(), folder.join(ROOT)));
                imports.insert(ROOT.to_owned(), all.collect());
            }
            // Any other owner is another crate, whose item the root passes on.
            if owner != module && imports.contains_key(owner) {
                imports.entry(module).or_default().entry(owner.to_owned()).or_insert(file);
            }
        }
        Self { imports }
    }

    /// Some modules that each import the next, of which the last is also the first.
    pub fn find_cycle(&self) -> Option<Vec<&str>> {
        let mut acyclic = BTreeSet::new();
        self.imports.keys().find_map(|module| self.visit(module, &mut Vec::new(), &mut acyclic))
    }

    fn visit<'a>(
        &'a self,
        module: &'a str,
        trail: &mut Vec<&'a str>,
        acyclic: &mut BTreeSet<&'a str>,
    ) -> Option<Vec<&'a str>> {
        if let Some(start) = trail.iter().position(|earlier| *earlier == module) {
            return Some([&trail[start..], &[module]].concat());
        }
        if acyclic.contains(module) {
            return None;
        }
        trail.push(module);
        let cycle = self.imports[module].keys().find_map(|next| self.visit(next, trail, acyclic));
        trail.pop();
        acyclic.insert(module);
        cycle
    }
}

impl Scanner {
    /// `folder` holds the files of the module's children, and `module` is its path from the root.
    fn scan_file(&mut self, file: &Path, folder: &Path, module: &[String]) {
        let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        self.scan(text.parse().unwrap(), file, folder, module);
    }

    fn scan(&mut self, stream: TokenStream, file: &Path, folder: &Path, module: &[String]) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut rest = &tokens[..];
        while let Some(token) = rest.split_off_first() {
            match token {
                TokenTree::Group(group) if is_test_attribute(&group.stream()) => {
                    let end = rest.iter().position(|token| is(token, ";") || body(token).is_some());
                    rest = end.map_or(&[], |end| &rest[end + 1..]);
                }
                TokenTree::Group(group) => self.scan(group.stream(), file, folder, module),
                _ if is(token, "mod") => {
                    let name = rest.split_off_first().unwrap().to_string();
                    let (inner, path) = (folder.join(&name), [module, &[name]].concat());
                    self.modules.insert(path[0].clone());
                    match body(rest.split_off_first().unwrap()) {
                        Some(stream) => self.scan(stream, file, &inner, &path),
                        None if inner.join("mod.rs").is_file() => {
                            self.scan_file(&inner.join("mod.rs"), &inner, &path);
                        }
                        None => self.scan_file(&inner.with_extension("rs"), &inner, &path),
                    }
                }
                _ if is(token, "use") && module.is_empty() => {
                    for WrittenPath { segments, binds } in take_paths(&mut rest, &[]) {
                        let mut named = segments.into_iter();
                        let first = named.find(|name| name != "crate" && name != "self");
                        self.root_imports.extend(first.map(|first| (binds, first)));
                    }
                }
                _ if (is(token, "crate") || is(token, "super")) && take_separator(&mut rest) => {
                    for path in take_paths(&mut rest, &[token.to_string()]) {
                        if let (Some(top), Some(name)) = (module.first(), at_root(module, &path)) {
                            self.references.push((top.clone(), name, file.to_owned()));
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

/// The name in the crate's root that a path leads through, when it is written in a module.
fn at_root(module: &[String], path: &WrittenPath) -> Option<String> {
    let mut absolute = module.to_vec();
    for segment in &path.segments {
        match segment.as_str() {
            "crate" => absolute.clear(),
            "super" => drop(absolute.pop()),
            "self" => {}
            _ => absolute.push(segment.clone()),
        }
    }
    absolute.into_iter().next()
}

/// Takes a path off the front of some tokens. One with braces stands for several.
fn take_paths(tokens: &mut &[TokenTree], prefix: &[String]) -> Vec<WrittenPath> {
    let Some(first) = tokens.split_off_first() else { return Vec::new() };
    if let Some(list) = body(first) {
        let list: Vec<TokenTree> = list.into_iter().collect();
        let items = list.split(|token| is(token, ","));
        return items.flat_map(|mut item| take_paths(&mut item, prefix)).collect();
    }
    let segments = [prefix, &[first.to_string()]].concat();
    if take_separator(tokens) {
        return take_paths(tokens, &segments);
    }
    let binds = match tokens {
        [keyword, alias, ..] if is(keyword, "as") => alias,
        _ => first,
    };
    vec![WrittenPath { segments, binds: binds.to_string() }]
}

/// Takes `::` off the front of some tokens, if it is there.
fn take_separator(tokens: &mut &[TokenTree]) -> bool {
    let is_there = matches!(tokens, [first, second, ..] if is(first, ":") && is(second, ":"));
    if is_there {
        *tokens = &tokens[2..];
    }
    is_there
}

fn is_test_attribute(contents: &TokenStream) -> bool {
    let starts_with_cfg = contents.clone().into_iter().next().is_some_and(|word| is(&word, "cfg"));
    starts_with_cfg && {
        let text = contents.to_string().replace(' ', "");
        text == "cfg(test)" || text.starts_with("cfg(all(test,")
    }
}

/// What stands between a pair of braces.
fn body(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    }
}

/// Whether a token is this word or this mark.
fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}
