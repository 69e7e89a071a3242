//! Bevy 0.20's WESL compiler judges what the conditionals have become.

use wesl::{
    pass::{Features, condcomp},
    syntax::TranslationUnit,
};

use super::migrate;

/// Lines of a shader, in which `+A` stands for `#ifdef A`, `~A` for `#else ifdef A`, `~` for
/// `#else`, and `-` for `#endif`.
#[rustfmt::skip]
const SHADERS: &[&[&str]] = &[
    &["fn f() {", "+A", "let x = 1;", "+B", "(*p) = x;", "-", "~C", "var x = 2;", "-", "{ g(x); }", "}"],
    &["fn f() {", "+A", "if a {", "-", "g();", "+B", "h();", "-", "+A", "}", "-", "i();", "}"],
    &["fn f() {", "if a {", "+A", "} else if b {", "g();", "-", "} else { h(); }", "}"],
    &["fn f() {", "+A", "if a {}", "~", "if b {}", "-", "else { h(); }", "}"],
    &["fn f() {", "+A", "if a {} else", "-", "{ h(); }", "}"],
    &["fn f() { loop {", "g();", "+A", "continuing { break if a; }", "~B", "continuing {}", "-", "} }"],
    &["fn f() { loop { continuing {", "+A", "break if a;", "-", "} } }"],
    &["fn f() { for (var i = 0;", "+A", "i < 1;", "~", "i < 2;", "-", "i++) {", "+B", "g();", "-", "} }"],
    &["const X = 1", "+A", "+ 2", "~B", "+ 3", "+C", "* 4", "-", "~", "+ 5", "-", "+B", "- 6", "-", ";"],
    &["struct S {", "+A", "@location(0)", "~", "@location(1)", "-", "a: f32,", "b: f32", "+B", ", c: f32", "-", "}"],
    &["+A", "@fragment", "-", "fn f(", "+B", "a: f32", "-", ")", "+C", "-> f32", "-", "{}", "const X = 1;"],
    &["+A", "struct S { a: f32 };", "+B", "enable f16;", "-", "-", "const X = 1;"],
];

fn with_directives(lines: &[&str]) -> String {
    let lines = lines.iter().map(|line| match line.as_bytes() {
        [b'+', flag] => format!("#ifdef {}\n", *flag as char),
        [b'~', flag] => format!("#else ifdef {}\n", *flag as char),
        [b'~'] => "#else\n".to_owned(),
        [b'-'] => "#endif\n".to_owned(),
        _ => format!("{line}\n"),
    });
    lines.collect()
}

/// The lines that a preprocessor keeps.
fn preprocessed(lines: &[&str], flags: &str) -> String {
    // Each open conditional notes whether its branch is taken, and whether any has been.
    let (mut open, mut kept) = (Vec::<(bool, bool)>::new(), Vec::new());
    for line in lines {
        let holds = flags.contains(&line[1..]);
        match line.as_bytes() {
            [b'+', _] => open.push((holds, holds)),
            [b'~'] | [b'~', _] => {
                let (_, was_taken) = open.pop().unwrap();
                open.push((holds && !was_taken, holds || was_taken));
            }
            [b'-'] => drop(open.pop()),
            _ if open.iter().all(|&(is_taken, _)| is_taken) => kept.push(*line),
            _ => {}
        }
    }
    kept.sort_by_key(|line| !line.starts_with("enable"));
    kept.join("\n")
}

fn translated(wesl: &str, flags: &str) -> String {
    let mut unit: TranslationUnit = wesl.parse().unwrap_or_else(|error| panic!("{error}\n{wesl}"));
    let mut features = Features::default();
    flags.chars().for_each(|flag| features.set(flag, true));
    condcomp(&mut unit, &features).unwrap();
    unit.remove_voids();
    unit.to_string()
}

#[test]
fn every_variant_is_what_the_preprocessor_gave() {
    for lines in SHADERS {
        let migration = migrate(&with_directives(lines));
        assert_eq!(migration.diagnostics, []);
        for flags in ["", "A", "B", "C", "AB", "AC", "BC", "ABC"] {
            let expected = translated(&preprocessed(lines, flags), "");
            assert_eq!(
                translated(&migration.text, flags),
                expected,
                "{flags}:\n{}",
                migration.text
            );
        }
    }
}
