//! The manual's shaders and settings work, and its links and tables are whole.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::support::{glsl, kiln, project, write};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(format!("{ROOT}/docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    docs.chain([Path::new(ROOT).join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

#[test]
fn every_shader_and_settings_file_passes_check() {
    let mut count = 0;
    for (page, text) in pages() {
        for (language, code) in
            text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
        {
            let folder = project(&[
                ("assets/any.frag", &glsl("", "1")),
                ("assets/gpus/deck.ron", "(version: 1)"),
            ]);
            let name = code.lines().next().and_then(|line| line.strip_prefix("// "));
            let target = match (language, name) {
                ("ron", None) => "gpu.ron",
                ("wgsl" | "glsl" | "hlsl" | "ron", _) => "desktop",
                _ => continue,
            };
            assert!(name.is_none_or(|name| name.starts_with("assets/")), "{code}");
            write(&folder, name.unwrap_or(target), code);
            // The shaders that settings name must exist, or there would be a warning.
            for shader in code.split('"').skip(1).step_by(2).filter(|_| language == "ron") {
                let text = match shader.rsplit('.').next() {
                    Some("frag") => glsl("", "1"),
                    Some("wgsl") => "@fragment fn f() {}".to_owned(),
                    Some("comp") => "#version 450\nvoid main() {}".to_owned(),
                    Some("txt") => "float4 blur() : SV_Target { return 1; }".to_owned(),
                    _ => continue,
                };
                write(&folder, &format!("assets/{shader}"), text);
            }
            let (status, out, err) = kiln(
                &folder,
                &format!("check assets --no-cache --deny-warnings --target {target}"),
            );
            assert!(
                status == 0 && (name.is_some() || language == "ron"),
                "{}:\n{code}\n{out}{err}",
                page.display()
            );
            count += 1;
        }
    }
    assert!(count >= 10, "{count}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(['\'', '.', '`'], "")
            .replace(' ', "-")
    };
    for (page, text) in pages() {
        for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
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
