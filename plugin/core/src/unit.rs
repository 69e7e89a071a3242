//! A request with its settings applied and its files read: all that decides the output.

use std::{collections::HashSet, sync::Arc, sync::LazyLock};

use regex::Regex;

use crate::{
    Code, DefValue, Diagnostic, Language, Request, Settings, Stage,
    defs::{self, Defs},
    front::wgsl::Imports,
    legalize::Remap,
    source::{Includes, Reader, SourceFile},
};

/// The bind group of a 3D material. It is `MATERIAL_BIND_GROUP` unless a pipeline or a def says otherwise.
const MATERIAL_BIND_GROUP: u32 = 3;

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+").unwrap());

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
        let input = Input::gather(path, bytes, language, &settings, reader)?;

        let mut own_defs = settings.defs;
        own_defs.extend(own.defs.into_iter().chain(request.defs.clone()));
        if let Some(fault) = own_defs.iter().find_map(|(name, value)| defs::fault(name, value)) {
            return Err(Diagnostic::error(Code::Settings, path, fault));
        }
        let mut defs =
            Defs::from([("MATERIAL_BIND_GROUP".to_owned(), DefValue::UInt(MATERIAL_BIND_GROUP))]);
        defs.extend(request.pipeline_defs.clone().into_iter().chain(own_defs.clone()));
        let mentioned = input.mentioned_names();
        // Token pasting can make a name that no file spells out.
        let pastes = matches!(&input, Input::Text(text) if text.files.iter().any(|file| file.text.contains("##")));
        defs.retain(|name, _| {
            mentioned.contains(name.as_str()) || pastes && own_defs.contains_key(name)
        });

        let options = Options {
            language,
            stage: request.stage.or(own.stage),
            entry_point: request.entry_point.clone().or(own.entry_point),
            defs,
            remap: [own.remap, settings.remap].concat(),
            constants: settings.constants.into_iter().chain(own.constants).collect(),
        };
        let path = path.clone();
        Ok((Self { path, options, input }, own_defs))
    }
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
        if language == Language::Spirv {
            return if bytes.is_empty() { Err(empty()) } else { Ok(Self::Binary(bytes)) };
        }
        let root = SourceFile::decode(path, &bytes)?;
        if root.text.trim().is_empty() {
            Err(empty())
        } else if language == Language::Wgsl {
            Imports::gather(root, reader).map(Self::Wgsl)
        } else {
            Includes::gather(root, &settings.include_paths, reader).map(Self::Text)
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

    /// Every name under which a def could make a difference.
    fn mentioned_names(&self) -> HashSet<&str> {
        let texts = self.files().into_iter().map(|file| &*file.text);
        match self {
            Self::Wgsl(_) => texts.flat_map(crate::front::wgsl::tested_defs).collect(),
            _ => texts.flat_map(|text| WORD.find_iter(text)).map(|word| word.as_str()).collect(),
        }
    }
}

fn unknown_language(path: &str) -> Diagnostic {
    let known = Vec::from_iter(Language::extensions()).join(", .");
    Diagnostic::error(Code::Language, path, "the file's extension names no shader language")
        .with_help(format!("use one of .{known}, or set `language` for this file in kiln.ron"))
}
