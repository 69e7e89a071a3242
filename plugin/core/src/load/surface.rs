//! Adds to a surface shader the code that calls it.

use std::sync::Arc;

use crate::{
    Code, Diagnostic, Settings, Stage,
    engine::{
        headers,
        surface::{self, slots},
        wgsl::{self, DIALECT},
    },
    key::CacheKey,
    pack::Pack,
    settings::ShaderSettings,
    source::{Includes, Reader, SourceFile, declarations, tokens::tokens},
    unit::{Input, SourceScan, Sources, stated_stage},
};

/// A WGSL file, with entry points at its end if it is a surface shader.
pub(super) fn with_entry_points(root: SourceFile) -> SourceFile {
    if !surface::lacks_entry_points(&root.text) {
        return root;
    }
    let has_vertex = declarations::defines(&root.text, "vertex") || imports_vertex(&root.text);
    SourceFile::new(&root.path, surface::with_entry_points(&root.text, has_vertex))
}

/// Whether the imports at the top of a WGSL file bring in an item under the name `vertex`.
fn imports_vertex(text: &str) -> bool {
    let words = || tokens(text).map(|token| token.text);
    let starts_declaration = |word: &str| ["fn", "struct", "var", "const"].contains(&word);
    (words().zip(words().skip(1)).take_while(|(word, _)| !starts_declaration(word)))
        .any(|(word, next)| word == "vertex" && !["::", "as", ".", "/"].contains(&next))
}

/// Says whether GLSL, HLSL or Slang is a surface shader, and if so adds the header with `main`.
pub(super) fn complete(
    includes: &mut Includes,
    stage: Option<Stage>,
    reader: &mut Reader<'_>,
) -> Result<bool, Diagnostic> {
    if !surface::has_header(&includes.files) {
        return Ok(false);
    }
    let (root, files) = (includes.root(), includes.files.iter().collect::<Vec<_>>());
    let error = |file: &SourceFile, word: &str, message: &str| {
        let span = file.text.find(word).and_then(|offset| file.span_of_offset(offset));
        Diagnostic::error(Code::Source, &file.path, message).at(span)
    };
    if surface::definer(&files, "surface").is_none() {
        if stated_stage(stage, &root.path, &root.text).is_none() {
            return Ok(false);
        }
        let message = "this includes the header for surface shaders, and defines no `surface`";
        return Err(error(root, "#include", message)
            .with_help("write `void surface(in SurfaceInput i, inout Surface s) { ... }`"));
    }
    if let Some(file) = surface::definer(&files, "main") {
        return Err(error(file, "main", "a surface shader cannot have a `main` of its own")
            .with_help("Bevy calls `surface` and `vertex`; move this code there"));
    }
    if files.iter().any(|file| headers::is_built_in(file) && file.path.contains("/view.")) {
        let message = "a surface shader cannot include Bevy's other headers";
        return Err(error(root, "#include", message)
            .with_help("the header for surface shaders has `view` and `globals` already"));
    }
    includes.imply(surface::MAIN_HEADER, reader)?;
    Ok(true)
}

/// Reads the WGSL that a surface shader's functions are joined to. Its root has no such functions yet.
pub(super) fn glue(
    path: &str,
    settings: &Settings,
    own: &ShaderSettings,
    reader: &mut Reader<'_>,
    packs: &[Pack],
) -> Result<Sources, Diagnostic> {
    let text = surface::with_entry_points(&slots::as_wgsl_surface("", true), true);
    let root = SourceFile::new(surface::JOINED_PATH, text);
    let imports = wgsl::gather(root, DIALECT, reader, &packs)?;
    let scan = SourceScan::of_wgsl(&imports);
    let input = Input::Wgsl(imports);
    Ok(Sources {
        language: DIALECT,
        settings: Settings { defs: settings.defs.clone(), ..Settings::default() },
        own: ShaderSettings { defs: own.defs.clone(), ..ShaderSettings::default() },
        scan,
        key: CacheKey::of_files(path, &input),
        input: Arc::new(input),
        tool: None,
        constants: Default::default(),
        digest: Default::default(),
        is_packed: false,
        glue: None,
        tab: None,
    })
}
