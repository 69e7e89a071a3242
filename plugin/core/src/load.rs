//! Reads a shader with its settings and all that it includes or imports, from files or from packs.

mod constants;
mod contents;
mod glsl;
mod scan;
mod surface;

use std::sync::{Arc, OnceLock};

pub(crate) use contents::{ReadOtherLanguage, read_other_language};

use crate::{
    Code, Context, Diagnostic, Language, Request, Settings,
    engine::{FLAT_GROUP, headers, wgsl},
    key::CacheKey,
    pack::{BAKE_FOR_THE_WEB, Pack, needs_baking},
    source::{Reader, SourceFile},
    unit::{Input, LoadedSources, SourceScan, Sources},
};
use contents::{Contents, Shader};

/// How a compiler reads shaders.
#[derive(Clone, Copy)]
pub(crate) struct Loader<'a> {
    /// The settings that are laid over the project's `kiln.ron`.
    pub in_code: &'a Settings,
    /// A compiler for a browser has none, and takes those languages from packs alone.
    pub read_other_language: Option<ReadOtherLanguage>,
}

impl Loader<'_> {
    /// Reads a request's files.
    pub fn gather<'a>(self, request: &Request, context: impl Into<Context<'a>>) -> LoadedSources {
        let context = context.into();
        let read = || {
            let mut reader = Reader::new(context.files).with_headers(headers::find);
            let sources = self.read(request, &mut reader, context.packs);
            (sources.map(Arc::new), reader.into_dependencies())
        };
        match context.source_cache {
            Some(cache) => cache.get_or_read(request, read),
            None => read(),
        }
    }

    fn read(
        self,
        request: &Request,
        reader: &mut Reader<'_>,
        packs: &[Pack],
    ) -> Result<Sources, Diagnostic> {
        let path = &request.path;
        let bytes = reader.bytes(path)?;
        // A pack stands in for a file that is missing, or is in a language that this compiler lacks.
        let packed = packs.iter().rev().find_map(|pack| pack.shader(path)).filter(|packed| {
            let is_wgsl = request.is_foreign || packed.wgsl.is_some();
            bytes.is_none() || !is_wgsl && self.read_other_language.is_none()
        });
        let mut settings = match packed {
            _ if request.is_foreign => Settings::default(),
            Some(packed) => packed.settings(path)?.under(self.in_code),
            None => Settings::read(reader, Some(path))?.under(self.in_code),
        };
        let mut own = std::mem::take(&mut settings.shaders).remove(path).unwrap_or_default();
        let language = (request.language.or(own.language))
            .or_else(|| Language::of_path(path))
            .ok_or_else(|| unknown_language(path))?;

        let stage = request.stage.or(own.stage);
        let shader = Shader { path, language, stage, settings: &settings, own: &own };
        let Contents { input, mut scan, constants, tool, is_surface, tab } = match (packed, bytes) {
            (Some(packed), _) => match &packed.wgsl {
                Some(text) => {
                    let root = SourceFile::decode(path, text.as_bytes())?;
                    Contents::of_wgsl(wgsl::gather(root, language, reader, &packs)?)
                }
                None => Contents::new(Input::Sealed, packed.scan.clone()),
            },
            (None, Some(bytes)) if language.is_wgsl() => shader.read_wgsl(&bytes, reader, packs)?,
            (None, Some(bytes)) => {
                let read = self.read_other_language.ok_or_else(|| needs_baking(path))?;
                read(&shader, bytes, reader)?
            }
            (None, None) => return Err(missing_file(path, language)),
        };
        if is_surface {
            own.defs.extend(crate::engine::surface::defs_of(&input.files()));
            scan.mentioned.insert(SourceScan::SURFACE_MARK.to_owned());
            scan.is_library = false;
        }
        if tab.is_some() {
            scan.usual_group = FLAT_GROUP;
        }
        let digest = match (&input, packed) {
            (Input::Sealed, Some(packed)) => packed.digest.into(),
            _ => OnceLock::new(),
        };
        let needs_glue = scan.is_surface() && !language.is_wgsl();
        let glue = needs_glue.then(|| surface::glue(path, &settings, &own, reader, packs));
        Ok(Sources {
            glue: glue.transpose()?.map(Box::new),
            tab,
            key: CacheKey::of_files(path, &input),
            input: Arc::new(input),
            is_packed: packed.is_some(),
            language,
            settings,
            own,
            tool,
            scan,
            constants,
            digest,
        })
    }
}

fn missing_file(path: &str, language: Language) -> Diagnostic {
    let error = Diagnostic::error(Code::Unreadable, path, "no such file");
    // Uploading the file would only lead to the next error.
    if cfg!(target_arch = "wasm32") && !language.is_wgsl() {
        return error.with_help(BAKE_FOR_THE_WEB);
    }
    error
}

fn unknown_language(path: &str) -> Diagnostic {
    let known = Language::extensions().collect::<Vec<_>>().join(", .");
    Diagnostic::error(Code::Language, path, "the file's extension names no shader language")
        .with_help(format!("use one of .{known}, or set `language` for this file in kiln.ron"))
}
