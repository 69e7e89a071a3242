//! Imports between the top-level modules of each crate point one way.

mod graph;

use std::{fs, path::Path};

use graph::ImportGraph;

/// The core's modules from the bottom up. Each may import only those before it.
#[rustfmt::skip]
const CORE_ORDER: &[&str] = &[
    // Plain data, and the reading of files.
    "limits", "defs", "language", "back_end", "key", "watch", "diagnostic", "cancellation",
    "containment", "ir", "source", "settings", "shadertoy", "target", "request", "requirement", "reflection",
    "module",
    // Bevy's version, and the input of one compile.
    "engine", "material", "folder", "recording", "tool", "unit",
    // What several stages share.
    "hlsl", "back", "spirv", "cache", "pack", "context",
    // The stages, in the order in which they run.
    "load", "front", "isolation", "legalize", "reflect", "gate", "surface",
    // What drives the stages, and what uses their result.
    "build", "outline", "compiler", "output", "pipeline", "check", "bake", "migrate", "unstable",
];

fn graph_of(source_folder: &str) -> ImportGraph {
    ImportGraph::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source_folder))
}

#[test]
fn the_core_imports_only_from_lower_modules() {
    let graph = graph_of("src");
    let mut listed = CORE_ORDER.to_vec();
    listed.sort_unstable();
    assert_eq!(graph.imports.keys().collect::<Vec<_>>(), listed, "give each module its place");

    let mut upward = Vec::new();
    for (position, module) in CORE_ORDER.iter().enumerate() {
        for (imported, file) in &graph.imports[*module] {
            if !CORE_ORDER[..position].contains(&imported.as_str()) {
                upward.push(format!("`{module}` imports `{imported}` in {}", file.display()));
            }
        }
    }
    assert!(upward.is_empty(), "\n{}", upward.join("\n"));
}

#[test]
fn the_plugin_has_no_import_cycle() {
    let graph = graph_of("../src");
    if let Some(cycle) = graph.find_cycle() {
        let steps = cycle.windows(2).map(|pair| {
            let file = graph.imports[pair[0]][pair[1]].display();
            format!("`{}` imports `{}` in {file}", pair[0], pair[1])
        });
        panic!("\n{}", steps.collect::<Vec<_>>().join("\n"));
    }
}

/// The cycle in a crate where `b` imports `a`, and `a` has the given text and a file `a/inner.rs`.
fn cycle_with(a: &str, inner: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("a")).unwrap();
    for (path, text) in [
        ("lib.rs", "mod a; mod b; pub use b::{deep::B, C as Renamed}; pub struct AtRoot;"),
        ("a.rs", &format!("mod inner; {a}")),
        ("a/inner.rs", inner),
        ("b.rs", "use crate::a::A;"),
    ] {
        fs::write(folder.path().join(path), text).unwrap();
    }
    ImportGraph::read(folder.path()).find_cycle().map(|cycle| cycle.join(" "))
}

#[test]
fn a_cycle_is_found_however_the_import_is_spelled() {
    for (a, inner) in [
        ("use crate::b::B;", ""),
        ("use crate::{a::A, B};", ""),
        ("use crate::Renamed;", ""),
        ("use super::b;", ""),
        ("fn f() { println!(\"{}\", crate::B::new()); }", ""),
        ("mod inline { use super::super::B; }", ""),
        ("#[cfg(test)] mod tests {} use crate::B;", ""),
        ("", "use super::{super::b::*, A};"),
    ] {
        assert_eq!(cycle_with(a, inner).as_deref(), Some("a b a"), "{a}{inner}");
    }
    assert_eq!(cycle_with("use crate::AtRoot;", "").as_deref(), Some("a lib.rs a"));
}

#[test]
fn tests_comments_and_paths_within_a_module_are_no_imports() {
    for (a, inner) in [
        ("#[cfg(test)] mod tests { use crate::B; }", ""),
        ("#[cfg(all(test, unix))] mod tests;", ""),
        ("/// See [`crate::B`].\npub(crate) struct A;", ""),
        ("mod b {}", "use super::b; pub(in crate::a) fn f() {}"),
    ] {
        assert_eq!(cycle_with(a, inner), None, "{a}{inner}");
    }
}
