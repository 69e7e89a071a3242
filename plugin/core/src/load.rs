//! Reads a shader with its settings and all that it includes or imports, from files or from packs.

mod constants;
mod glsl;
mod scan;
mod surface;

use std::sync::{Arc, OnceLock};

use crate::{
    Code, Context, Diagnostic, Language, Request, Settings,
    engine::{FLAT_GROUP, headers, wgsl},
    key::CacheKey,
    pack::{BAKE_FOR_THE_WEB, Pack},
    settings::at_value,
    source::{Includes, Reader, SourceFile},
    tool::Tool,
    unit::{Input, LoadedSources, SourceScan, Sources},
};

impl Sources {
    /// Reads a request's files. `in_code` is laid over the project's `kiln.ron`.
    pub fn gather<'a>(
        request: &Request,
        in_code: &Settings,
        context: impl Into<Context<'a>>,
    ) -> LoadedSources {
        let context = context.into();
        let read = || {
            let mut reader = Reader::new(context.files).with_headers(headers::find);
            let sources = Self::read(request, in_code, &mut reader, context.packs);
            (sources.map(Arc::new), reader.into_dependencies())
        };
        match context.source_cache {
            Some(cache) => cache.get_or_read(request, read),
            None => read(),
        }
    }

    fn read(
        request: &Request,
        in_code: &Settings,
        reader: &mut Reader<'_>,
        packs: &[Pack],
    ) -> Result<Self, Diagnostic> {
        let path = &request.path;
        let bytes = reader.bytes(path)?;
        let packed = match bytes {
            Some(_) => None,
            None => packs.iter().rev().find_map(|pack| pack.shader(path)),
        };
        let mut settings = match packed {
            _ if request.is_foreign => Settings::default(),
            Some(packed) => packed.settings(path)?.under(in_code),
            None => Settings::read(reader, Some(path))?.under(in_code),
        };
        let mut own = std::mem::take(&mut settings.shaders).remove(path).unwrap_or_default();
        let language = (request.language.or(own.language))
            .or_else(|| Language::of_path(path))
            .ok_or_else(|| unknown_language(path))?;

        let mut input = match (bytes, packed.map(|packed| &packed.wgsl)) {
            (Some(bytes), _) => read_input(path, bytes, language, &settings, reader, packs)?,
            (None, Some(Some(text))) => Input::Wgsl(wgsl::gather(
                SourceFile::decode(path, text.as_bytes())?,
                language,
                reader,
                &packs,
            )?),
            (None, Some(None)) => Input::Sealed,
            (None, None) => return Err(missing_file(path, language)),
        };
        // A pack cannot make us run a program.
        let tool = match packed {
            Some(_) => None,
            None => Tool::choose(path, language, own.compiler.as_deref(), &settings.compilers)
                .map_err(|error| match &own.compiler {
                    Some(name) if error.code == Code::Settings => at_value(error, name, reader),
                    _ => error,
                })?,
        };
        let stage = request.stage.or(own.stage);
        let is_surface = surface::complete(&mut input, stage, reader)?;
        if is_surface {
            own.defs.extend(crate::engine::surface::defs_of(&input.files()));
        }
        let (is_shadertoy, tab) = match &mut input {
            Input::Text(includes)
                if language == Language::Glsl && tool.is_none() && !is_surface =>
            {
                let is_shadertoy = glsl::complete(includes, stage, own.link.as_deref(), reader)?;
                (
                    is_shadertoy,
                    if is_shadertoy { glsl::join_project(includes, reader)? } else { None },
                )
            }
            _ => (false, None),
        };
        let constants = constants::names(&input);
        let (mut scan, digest) = match (&input, packed) {
            (Input::Sealed, Some(packed)) => (packed.scan.clone(), packed.digest.into()),
            _ => (SourceScan::of(&input, language, &constants, is_shadertoy), OnceLock::new()),
        };
        if is_surface {
            scan.mentioned.insert(SourceScan::SURFACE_MARK.to_owned());
            scan.is_library = false;
        }
        if tab.is_some() {
            scan.usual_group = FLAT_GROUP;
        }
        let needs_glue = scan.is_surface() && !language.is_wgsl();
        let glue = needs_glue.then(|| surface::glue(path, &settings, &own, reader, packs));
        Ok(Self {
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

fn read_input(
    path: &str,
    bytes: Arc<[u8]>,
    language: Language,
    settings: &Settings,
    reader: &mut Reader<'_>,
    packs: &[Pack],
) -> Result<Input, Diagnostic> {
    let empty = || Diagnostic::error(Code::Empty, path, "the file is empty");
    if matches!(language, Language::Spirv | Language::Dxbc) {
        return if bytes.is_empty() { Err(empty()) } else { Ok(Input::Binary(bytes)) };
    }
    let root = SourceFile::decode(path, &bytes)?;
    if root.text.trim().is_empty() {
        Err(empty())
    } else if language.is_wgsl() {
        wgsl::gather(surface::with_entry_points(root), language, reader, &packs).map(Input::Wgsl)
    } else {
        let is_slang = language == Language::Slang;
        let includes = Includes::gather(root, &settings.include_paths, is_slang, reader)?;
        if is_slang {
            glsl::refuse_stage_pragmas(&includes)?;
        }
        Ok(Input::Text(includes))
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
