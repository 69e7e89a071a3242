//! A request with its settings applied and its files read: all that decides the output.

mod constants;
mod glsl;

use std::{collections::HashSet, sync::Arc};

use crate::{
    Code, DefValue, Diagnostic, Language, Request, Settings, Stage,
    defs::{self, Defs},
    front::{external::Tool, wgsl::Imports},
    legalize::Remap,
    source::{Includes, Reader, SourceFile, headers, tokens::tokens},
};

/// The bind group of a 3D material. It is `MATERIAL_BIND_GROUP` unless a pipeline or a def says otherwise.
const MESH_3D_GROUP: u32 = 3;
const MATERIAL_BIND_GROUP: &str = "MATERIAL_BIND_GROUP";

/// One compile's whole input. The key is a hash of it, and front ends see nothing else.
#[derive(Debug)]
pub(crate) struct Unit {
    pub path: String,
    pub options: Options,
    pub input: Input,
}

/// Whatever decides the output besides the files. Its `Debug` text goes into the cache key, so a
/// new field is keyed without further work. It must never hold an absolute path or a time.
#[derive(Debug)]
pub(crate) struct Options {
    pub language: Language,
    pub stage: Option<Stage>,
    pub entry_point: Option<String>,
    /// Only the defs that the source mentions, so that the others do not multiply cache entries.
    pub defs: Defs,
    /// The first rule that matches a resource moves it.
    pub remap: Vec<Remap>,
    /// Values for specialization constants, by name or by id.
    pub constants: Defs,
    /// Where resources with no binding go, outside compute shaders.
    pub material_group: u32,
    pub is_shadertoy: bool,
    /// The external compiler, if one is used.
    pub tool: Option<Tool>,
}

/// A shader's files.
#[derive(Debug)]
pub(crate) enum Input {
    Wgsl(Imports),
    /// Source for a C-style preprocessor.
    Text(Includes),
    Binary(Arc<[u8]>),
}

impl Unit {
    /// Reads a request's files. `in_code` is laid over the project's `kiln.ron`.
    ///
    /// Also gives the defs that the settings and the request set, which win over a pipeline's.
    pub fn gather(
        request: &Request,
        in_code: &Settings,
        reader: &mut Reader<'_>,
    ) -> Result<(Self, Defs), Diagnostic> {
        let path = &request.path;
        let bytes = reader.bytes(path)?;
        let mut settings = Settings::read(reader)?.under(in_code);
        let own = settings.shaders.remove(path).unwrap_or_default();

        let language = (request.language.or(own.language))
            .or_else(|| Language::of_path(path))
            .ok_or_else(|| unknown_language(path))?;
        let bytes =
            bytes.ok_or_else(|| Diagnostic::error(Code::Unreadable, path, "no such file"))?;
        let mut input = Input::gather(path, bytes, language, &settings, reader)?;
        let stage = request.stage.or(own.stage);
        let tool = Tool::choose(path, language, own.compiler.as_deref(), &settings.compilers)?;
        let is_shadertoy = match &mut input {
            Input::Text(includes) if language == Language::Glsl && tool.is_none() => {
                glsl::complete(includes, stage, own.link.as_deref(), reader)?
            }
            _ => false,
        };

        let own_defs: Defs =
            [&settings.defs, &own.defs, &request.defs].into_iter().flat_map(Defs::clone).collect();
        if let Some(fault) = own_defs.iter().find_map(|(name, value)| defs::fault(name, value)) {
            return Err(Diagnostic::error(Code::Settings, path, fault));
        }
        let usual_group =
            input.files().into_iter().find_map(headers::material_group).unwrap_or(MESH_3D_GROUP);
        let mut defs = Defs::from([(MATERIAL_BIND_GROUP.to_owned(), DefValue::UInt(usual_group))]);
        defs.extend(request.pipeline_defs.clone().into_iter().chain(own_defs.clone()));
        let material_group = defs[MATERIAL_BIND_GROUP].to_string().parse().unwrap_or(usual_group);

        // A macro of a constant's name would wreck its declaration, so such a def sets its value.
        let named = constants::among(&input, &defs);
        defs.retain(|name, _| !named.contains(name));
        let of_constants = |defs: &Defs| {
            Defs::from_iter(defs.clone().into_iter().filter(|(name, _)| named.contains(name)))
        };
        let constants = [
            of_constants(&request.pipeline_defs),
            of_constants(&settings.defs),
            settings.constants,
            of_constants(&own.defs),
            own.constants,
            of_constants(&request.defs),
        ];

        let mentioned = input.mentioned_names();
        // Token pasting can make a name that no file spells out.
        let pastes = matches!(&input, Input::Text(text) if text.files.iter().any(|file| file.text.contains("##")));
        defs.retain(|name, _| {
            mentioned.contains(name.as_str()) || pastes && own_defs.contains_key(name)
        });

        let options = Options {
            language,
            stage,
            entry_point: request.entry_point.clone().or(own.entry_point),
            defs,
            remap: [own.remap, settings.remap].concat(),
            constants: constants.into_iter().flatten().collect(),
            // Where it cannot matter, it must not multiply cache entries.
            material_group: if input.may_lack_bindings(language) {
                material_group
            } else {
                usual_group
            },
            is_shadertoy,
            tool,
        };
        let path = path.clone();
        Ok((Self { path, options, input }, own_defs))
    }

    /// The stage that the request, the settings, a `#pragma shader_stage` or the file name gives.
    pub fn stated_stage(&self) -> Option<Stage> {
        let root = self.input.files().into_iter().next();
        stated_stage(self.options.stage, &self.path, root.map_or("", |root| &root.text))
    }
}

fn stated_stage(set: Option<Stage>, path: &str, text: &str) -> Option<Stage> {
    let pragma = || {
        let words = tokens(text).filter(|token| token.directive.is_some()).map(|token| token.text);
        words.skip_while(|word| *word != "shader_stage").nth(2)?.parse().ok()
    };
    set.or_else(pragma).or_else(|| Stage::of_path(path))
}

impl Input {
    fn gather(
        path: &str,
        bytes: Arc<[u8]>,
        language: Language,
        settings: &Settings,
        reader: &mut Reader<'_>,
    ) -> Result<Self, Diagnostic> {
        let empty = || Diagnostic::error(Code::Empty, path, "the file is empty");
        if matches!(language, Language::Spirv | Language::Dxbc) {
            return if bytes.is_empty() { Err(empty()) } else { Ok(Self::Binary(bytes)) };
        }
        let root = SourceFile::decode(path, &bytes)?;
        if root.text.trim().is_empty() {
            Err(empty())
        } else if language == Language::Wgsl {
            Imports::gather(root, reader).map(Self::Wgsl)
        } else {
            Includes::gather(root, &settings.include_paths, language == Language::Slang, reader)
                .map(Self::Text)
        }
    }

    /// The text files, the shader itself first.
    pub fn files(&self) -> Vec<&SourceFile> {
        match self {
            Self::Wgsl(imports) => imports.files().collect(),
            Self::Text(includes) => includes.files.iter().collect(),
            Self::Binary(_) => Vec::new(),
        }
    }

    fn may_lack_bindings(&self, language: Language) -> bool {
        match language {
            Language::Wgsl | Language::Spirv | Language::Slang => false,
            Language::Glsl => self.files().into_iter().any(glsl::has_unplaced),
            Language::Hlsl | Language::Dxbc => true,
        }
    }

    /// Every name under which a def could make a difference.
    fn mentioned_names(&self) -> HashSet<&str> {
        let texts = self.files().into_iter().map(|file| &*file.text);
        match self {
            Self::Wgsl(_) => texts.flat_map(crate::front::wgsl::tested_defs).collect(),
            _ => texts.flat_map(tokens).map(|token| token.text).collect(),
        }
    }
}

fn unknown_language(path: &str) -> Diagnostic {
    let known = Vec::from_iter(Language::extensions()).join(", .");
    Diagnostic::error(Code::Language, path, "the file's extension names no shader language")
        .with_help(format!("use one of .{known}, or set `language` for this file in kiln.ron"))
}
