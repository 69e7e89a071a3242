//! The manual's shaders and settings work, and its links and tables are whole.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

use crate::support::{ROOT, glsl, kiln, project, write};

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(format!("{ROOT}/{folder}")).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

fn pages() -> Vec<(PathBuf, String)> {
    files_in("docs")
        .chain(["README.md", "CONTRIBUTING.md"].map(|name| Path::new(ROOT).join(name)))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// A page's shaders and RON files, each with the path in its first line. Only a profile has none.
fn files_of(page: &str) -> Vec<(&str, &str)> {
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let files = blocks.filter(|(language, _)| ["wgsl", "glsl", "hlsl", "ron"].contains(language));
    files
        .map(|(language, code)| {
            let name = code.lines().next().and_then(|line| line.strip_prefix("// "));
            assert!(name.map_or(language == "ron", |name| name.starts_with("assets/")), "{code}");
            (name.unwrap_or(PROFILE), code)
        })
        .collect()
}

const PROFILE: &str = "gpu.ron";
const SETTINGS: &str = "assets/kiln.ron";

/// Checks some files as one project. The shaders and images that its RON names are made up if need be.
fn check_together(page: &Path, files: &[(&str, &str)], target: &str) {
    let folder =
        project(&[("assets/any.frag", &glsl("", "1")), ("assets/gpus/deck.ron", "(version: 1)")]);
    for (name, code) in files.iter().filter(|(name, _)| name.ends_with(".ron")) {
        let base = name.strip_suffix("/shadertoy.ron").unwrap_or("assets");
        for named in code.split('"').skip(1).step_by(2) {
            let text = match named.rsplit('.').next() {
                Some("frag") => glsl("", "1"),
                Some("wgsl") => "@fragment fn f() {}".to_owned(),
                Some("comp") => "#version 450\nvoid main() {}".to_owned(),
                Some("txt") => "float4 blur() : SV_Target { return 1; }".to_owned(),
                Some("png") => String::new(),
                _ => continue,
            };
            write(&folder, &format!("{base}/{named}"), text);
        }
    }
    for (name, code) in files {
        write(&folder, name, code);
    }
    let (status, out, err) =
        kiln(&folder, &format!("check assets --no-cache --deny-warnings --target {target}"));
    assert_eq!(status, 0, "{}:\n{out}{err}", page.display());
}

#[test]
fn every_shader_and_ron_file_passes_check() {
    let mut count = 0;
    for (page, text) in pages() {
        let files = files_of(&text);
        count += files.len();
        // A page may show several settings files. Its other files may name each other.
        let (alone, together): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(name, _)| [PROFILE, SETTINGS].contains(name));
        for file @ (name, _) in alone {
            check_together(&page, &[file], if name == PROFILE { PROFILE } else { "desktop" });
        }
        if !together.is_empty() {
            check_together(&page, &together, "desktop");
        }
    }
    assert!(count >= 25, "{count}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(['\'', '.', ',', '`'], "")
            .replace(' ', "-")
    };
    for (page, text) in pages() {
        for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if file.is_dir() && heading.is_empty() {
                continue;
            }
            let target =
                String::from_utf8_lossy(&fs::read(&file).unwrap_or_else(|_| panic!("{link}")))
                    .into_owned();
            assert!(
                heading.is_empty()
                    || target.lines().any(|line| line.starts_with('#') && anchor(line) == heading),
                "{link}"
            );
        }
    }
}

#[test]
fn every_diagnostic_code_is_explained() {
    let codes = fs::read_to_string(format!("{ROOT}/plugin/core/src/diagnostic/code.rs")).unwrap();
    let page = fs::read_to_string(format!("{ROOT}/docs/diagnostics.md")).unwrap();
    let declared: Vec<_> =
        codes.lines().filter_map(|line| line.split_once(" = \"")?.1.strip_suffix("\",")).collect();
    let listed: Vec<_> =
        page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    assert_eq!(listed, declared);
}

/// What the first group of a pattern matches, at each place in a text.
fn captured(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// Replaces a pattern until it no longer matches, so that nested brackets go from the inside out.
fn replace_all(pattern: &str, replacement: &str, mut text: String) -> String {
    let pattern = Regex::new(pattern).unwrap();
    while pattern.is_match(&text) {
        text = pattern.replace_all(&text, replacement).into_owned();
    }
    text
}

/// The fields, variables and functions that a header in GLSL or HLSL declares.
fn names_in_header(text: &str) -> Vec<String> {
    let through_macros =
        [r"#define ([a-z]\w*)", r"#define \w+ (compressed_\w+)", r"SHADERTOY_USES_(\w+)"];
    let mut names: Vec<_> =
        through_macros.iter().flat_map(|pattern| captured(pattern, text)).collect();
    let steps = [
        // Comments, directives, attributes and the lengths of arrays declare nothing.
        (r"(?m)//.*|^#(.*\\\r?\n)*.*|^precision .*|\[[^\[\]]*\]", ""),
        // The blocks that feed Shadertoy's inputs are not for its shaders.
        (r"\w+ Shadertoy\w+ \{[^}]*\}", ""),
        // A `@` stands for parentheses, and then a function loses its body.
        (r"\([^()]*\)", "@"),
        (r"@\s*\{[^{}]*\}", "@;"),
        (r"layout@|[=:][^;]*", ""),
    ];
    let bare = steps.iter().fold(text.to_owned(), |text, (from, to)| replace_all(from, to, text));
    names.extend(captured(r"\b([a-z]\w*)\s*[@;,]", &bare));
    names
}

#[test]
fn every_field_and_function_of_every_header_is_listed() {
    const ENGINE: &str = "plugin/core/src/engine";
    let records = fs::read_to_string(format!("{ROOT}/{ENGINE}/surface/records.rs")).unwrap();
    let mut declared = BTreeSet::from_iter(captured(r#""(\w+)""#, &records));
    let headers = ["bevy", "bevy_0_20"].map(|folder| files_in(&format!("{ENGINE}/{folder}")));
    for path in headers.into_iter().flatten() {
        let text = fs::read_to_string(&path).unwrap();
        let name = path.file_name().unwrap().to_str().unwrap();
        let (stem, extension) = name.split_once('.').unwrap();
        declared.insert(stem.to_owned());
        declared.extend(match extension {
            // These join a surface shader to Bevy's passes, and no author uses them.
            _ if stem.starts_with("surface_") => Vec::new(),
            "wgsl" | "wesl" => captured(r"\b(?:fn|var(?:<\w+>)?) (\w+)[(:]", &text),
            _ => names_in_header(&text),
        });
    }
    // One name of each kind shows that the headers were understood.
    for name in ["ior", "frustum", "mesh", "get_tag", "v_size", "iDate", "screen_sampler"] {
        assert!(declared.contains(name), "{name}");
    }

    let page = fs::read_to_string(format!("{ROOT}/docs/headers.md")).unwrap();
    let prose: String = page.split("```").step_by(2).collect();
    let listed = captured(r"(\w+)", &captured("`([^`]+)`", &prose).join(" "));
    let is_private = |name: &str| {
        ["kiln_", "bevy_", "shadertoy_", "pad"].iter().any(|prefix| name.starts_with(prefix))
    };
    declared.retain(|name| !is_private(name) && !listed.contains(name));
    assert!(declared.is_empty(), "docs/headers.md lacks {declared:?}");
}
