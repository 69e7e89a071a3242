//! Whole files, before and after.

mod conditionals;
mod defs;
mod imports;
#[cfg(bevy_0_20)]
mod judged_by_wesl;

use std::collections::BTreeMap;

use super::{Migration, import_path, to_wesl};
use crate::diagnostic::Severity;

fn migrate(source: &str) -> Migration {
    let modules = [("game::noise", "shaders/noise.wgsl"), ("game::constants", "constants.wgsl")];
    let modules = BTreeMap::from(modules.map(|(name, path)| (name.to_owned(), path.to_owned())));
    to_wesl("main.wgsl", source, &modules)
}

#[track_caller]
fn assert_converts(source: &str, expected: &str) {
    let migration = migrate(source);
    assert_eq!(migration.text, expected, "\n{}", migration.text);
    assert_eq!(migration.diagnostics, []);
}

/// Checks that there is one diagnostic, with this line and these words, and returns the text.
#[track_caller]
fn assert_names(source: &str, severity: Severity, line: u32, words: &str) -> String {
    let migration = migrate(source);
    let [diagnostic] = &migration.diagnostics[..] else {
        panic!("{:#?}", migration.diagnostics);
    };
    assert!(diagnostic.message.contains(words), "{diagnostic:#?}");
    assert_eq!((diagnostic.severity, &*diagnostic.file), (severity, "main.wgsl"));
    assert_eq!(diagnostic.span.as_ref().unwrap().line, line);
    migration.text
}

#[test]
fn plain_wgsl_is_unchanged() {
    let source = "enable f16;\n/* #import a\n /* b::c */ #ifdef D */\nfn f() {} // #{E}\n";
    assert_converts(source, source);
    assert!(migrate(source).is_plain);
    assert!(!migrate("const N = #N;").is_plain);
}

#[test]
fn a_byte_order_mark_goes_and_line_ends_stay() {
    assert_converts(
        "\u{feff}#ifdef A\r\nconst größe = 1;\r\n#endif\r\n",
        "@if(A) {\r\nconst größe = 1;\r\n}\r\n",
    );
}

#[test]
fn the_import_path_is_read_and_its_line_is_left_empty() {
    let source = "// #define_import_path old\n#define_import_path game::noise\nfn f() {}\n";
    assert_eq!(import_path(source).as_deref(), Some("game::noise"));
    assert_eq!(import_path("fn f() {}"), None);
    assert_converts(source, "// #define_import_path old\n\nfn f() {}\n");
}

#[test]
fn binding_arrays_are_enabled_where_they_are_declared() {
    assert_converts(
        "#import game::noise::N\n\n#ifdef A\nvar t: binding_array<sampler, N>;\n#endif",
        "import package::shaders::noise::N;\n@if(A) enable wgpu_binding_array;\n\
         @if(A) {\nvar t: binding_array<sampler, N>;\n}",
    );
    let enabled = "enable wgpu_binding_array; var t: binding_array<sampler>;";
    assert_converts("var t: binding_array<sampler>;", enabled);
    assert_converts(enabled, enabled);
}

#[test]
fn function_overrides_are_named() {
    let text = assert_names("\nvirtual fn f() {}", Severity::Warning, 2, "`virtual fn`");
    assert_eq!(text, "\nfn f() {}");
    assert_names("override fn game::noise::f() {}", Severity::Error, 1, "`override fn`");
}

#[test]
fn any_jumble_of_fragments_is_converted_or_left_to_be_named() {
    #[rustfmt::skip]
    const FRAGMENTS: &[&str] = &[
        "\n#ifdef A\n", "\n#ifndef B\n", "\n#else\n", "\n#else ifdef C\n", "\n#endif\n", "\n#endif\n",
        "\n#ifdef 0\n", "\n#if N > 1\n", "\n#if\n", "\n#define B\n", "\n#import ", "game::noise", "::",
        "\"é.wgsl\"", " as ", "\"", "{", "}", "(", ")", "<", ",", ";", ".", "#", "#{N}", " x", " fn f",
        " struct S", " if x", " else", " enable", " virtual", "/*", "*/", "//", "\n", "\u{a0}", "é",
    ];
    let mut seed = 1u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % limit
    };
    for _ in 0..20_000 {
        let source: String = (0..below(12)).map(|_| FRAGMENTS[below(FRAGMENTS.len())]).collect();
        let migration = migrate(&source);
        let has_directive = super::token::split(&migration.text)
            .iter()
            .any(|token| token.kind == super::Kind::Directive);
        assert!(!has_directive || !migration.diagnostics.is_empty(), "{source:?}");
    }
}

#[test]
fn deep_nesting_is_named() {
    let blocks = format!("#ifdef A\nfn f() {}\n#endif", "{".repeat(100_000));
    assert_names(&blocks, Severity::Error, 2, "cannot be parsed");
    assert_names(&"#ifdef A\n".repeat(10_000), Severity::Error, 65, "too deep");
}

#[test]
fn the_plugins_own_modules_keep_their_paths() {
    for import in ["surface::Surface", "post_effect::screen_color"] {
        let source = format!("#import bevy_shader_kiln::{import}\n");
        assert_converts(&source, &format!("import bevy_shader_kiln::{import};\n"));
    }
}
