//! The files that GLSL needs without naming them.

use crate::{
    Code, Diagnostic, Stage,
    engine::headers,
    settings::at_value,
    shadertoy::{PROJECT_FILE, ShadertoyProject, TabRole},
    source::{Includes, Reader, SourceFile, declarations, path, tokens::tokens},
    unit::stated_stage,
};

/// What a vertex shader's name has in the place of each word for a fragment shader.
const SIBLINGS: &[(&str, &str)] =
    &[("frag", "vert"), ("fragment", "vertex"), ("fs", "vs"), ("fsh", "vsh")];

/// Adds Shadertoy's inputs, or the vertex shader that an OpenGL-style fragment shader is linked
/// with. Tells whether it is a Shadertoy shader.
pub(super) fn complete(
    includes: &mut Includes,
    stage: Option<Stage>,
    link: Option<&str>,
    reader: &mut Reader<'_>,
) -> Result<bool, Diagnostic> {
    let root = includes.root().clone();
    let stage = stated_stage(stage, &root.path, &root.text);
    if stage.is_none_or(|stage| stage == Stage::Fragment)
        && declarations::defines(&root.text, "mainImage")
        && !includes.files.iter().any(|file| declarations::defines(&file.text, "main"))
    {
        includes.imply(headers::SHADERTOY, reader)?;
        return Ok(true);
    }
    let vertex = match link {
        _ if stage != Some(Stage::Fragment) => None,
        Some(link) => {
            let found = path::join("", link).map(|link| reader.text(&link)).transpose()?.flatten();
            Some(found.ok_or_else(|| {
                let message = format!("cannot find `{link}`, which {} is linked with", root.path);
                at_value(Diagnostic::error(Code::Settings, &root.path, message), link, reader)
                    .with_help("`link` is a path from the asset root")
            })?)
        }
        None if includes.files.iter().any(has_unplaced) => {
            sibling(&root.path).map(|sibling| reader.text(&sibling)).transpose()?.flatten()
        }
        None => None,
    };
    if let Some(vertex) = vertex.filter(|vertex| vertex.path != root.path) {
        includes.link(vertex, reader)?;
    }
    Ok(false)
}

/// If the project in a Shadertoy shader's folder has it as a tab, adds the Common tab and gives its role.
pub(super) fn join_project(
    includes: &mut Includes,
    reader: &mut Reader<'_>,
) -> Result<Option<TabRole>, Diagnostic> {
    let shader = includes.root().path.clone();
    let Some(manifest) = path::join(path::parent(&shader), PROJECT_FILE) else { return Ok(None) };
    let Some(bytes) = reader.bytes(&manifest)? else { return Ok(None) };
    let role = ShadertoyProject::parse(&manifest, &bytes)?.role_of(&shader);
    if let Some(common) = role.as_ref().and_then(|role| role.common.as_ref()) {
        includes.imply(common, reader)?;
    }
    Ok(role)
}

/// Refuses RetroArch's `.slang` files, which hold two stages of GLSL and no Slang.
pub(super) fn refuse_stage_pragmas(includes: &Includes) -> Result<(), Diagnostic> {
    for file in includes.files.iter().filter(|file| file.text.contains("pragma stage")) {
        let all: Vec<_> = tokens(&file.text).filter(|token| token.directive.is_some()).collect();
        if let Some(pragma) =
            all.windows(2).find(|pair| [pair[0].text, pair[1].text] == ["pragma", "stage"])
        {
            let message =
                "this is GLSL with its stages in one file, as RetroArch has it, and not Slang";
            return Err(Diagnostic::error(Code::Language, &file.path, message)
                .at(file.span_of_offset(pragma[0].offset))
                .with_help("split it at each `#pragma stage` into a `.vert` and a `.frag` file"));
        }
    }
    Ok(())
}

/// Whether a file declares an input or a uniform that has no place of its own.
pub(super) fn has_unplaced(file: &SourceFile) -> bool {
    !headers::is_built_in(file)
        && declarations::split(&declarations::parse(&file.text))
            .into_iter()
            .any(|found| found.is_unplaced() || found.has("atomic_uint"))
}

/// `a.vert` for `a.frag`, `a.vs.glsl` for `a.fs.glsl`, `a_vertex.glsl` for `a_fragment.glsl`.
fn sibling(path: &str) -> Option<String> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let swap = |part: &str| {
        let word = part.trim_end_matches(['.', '_', '-']);
        let (_, other) = SIBLINGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word))?;
        let is_upper = !word.contains(char::is_lowercase);
        Some(
            if is_upper { other.to_uppercase() } else { (*other).to_owned() } + &part[word.len()..],
        )
    };
    let parts = name.split_inclusive(['.', '_', '-']);
    let swapped: String = parts.map(|part| swap(part).unwrap_or_else(|| part.to_owned())).collect();
    (swapped != name).then(|| format!("{folder}{swapped}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_sibling_differs_in_the_stage_alone() {
        for (fragment, vertex) in [
            ("frag/a.frag", Some("frag/a.vert")),
            ("é.FRAG", Some("é.VERT")),
            ("a.fs.glsl", Some("a.vs.glsl")),
            ("sky_frag.frag", Some("sky_vert.vert")),
            ("fragile.glsl", None),
        ] {
            assert_eq!(super::sibling(fragment).as_deref(), vertex);
        }
    }
}
