//! What all the variants of a shader share: its files, its settings, and which defs matter to it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};

use super::{Input, MATERIAL_BIND_GROUP, constants, glsl};
use crate::{
    Code, Context, DefValue, Diagnostic, Language, Request, Settings, Target,
    cache::CacheKey,
    defs::Defs,
    front::{self, external::Tool, wgsl},
    legalize::Remap,
    pack::Pack,
    settings::{ShaderSettings, at_value},
    source::{Includes, Reader, SourceFile, headers, tokens},
};

/// The bind group of a 3D material. It is `MATERIAL_BIND_GROUP` unless a pipeline or a def says otherwise.
const MESH_3D_GROUP: u32 = 3;

#[derive(Debug)]
pub(crate) struct Sources {
    pub language: Language,
    /// The project's, without those for single shaders.
    pub settings: Settings,
    pub own: ShaderSettings,
    pub input: Arc<Input>,
    pub tool: Option<Tool>,
    pub facts: Facts,
    /// The names of its specialization constants.
    pub constants: BTreeSet<String>,
    /// The part of every variant's key that stands for the files.
    pub key: CacheKey,
    /// What a pack knows this state of its files by. It is worked out when a pack is first asked.
    pub digest: OnceLock<[u8; 32]>,
    /// Its file is missing, and a pack stands in for it.
    pub is_packed: bool,
}

/// What must be known of a shader to tell its variants apart. Packs store this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Facts {
    /// Every name under which a def could make a difference.
    pub mentioned: BTreeSet<String>,
    /// For a number that is only ever compared: the values at which a comparison changes.
    pub steps: BTreeMap<String, BTreeSet<u32>>,
    /// Token pasting can make a name that no file spells out.
    pub pastes: bool,
    pub usual_group: u32,
    pub may_lack_bindings: bool,
    pub is_shadertoy: bool,
    /// It has no entry point: it exists to be included or imported.
    pub is_library: bool,
}

/// A shader's sources or the reason why they cannot be read, and the paths that were looked for.
pub(crate) type Loaded = (Result<Arc<Sources>, Diagnostic>, Vec<String>);

impl Sources {
    /// Reads a request's files. `in_code` is laid over the project's `kiln.ron`.
    pub fn gather<'a>(
        request: &Request,
        in_code: &Settings,
        context: impl Into<Context<'a>>,
    ) -> Loaded {
        let context = context.into();
        let read = || {
            let mut reader = Reader::new(context.files);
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
        let own = std::mem::take(&mut settings.shaders).remove(path).unwrap_or_default();
        let language = (request.language.or(own.language))
            .or_else(|| Language::of_path(path))
            .ok_or_else(|| unknown_language(path))?;

        let mut input = match (bytes, packed.map(|packed| &packed.wgsl)) {
            (Some(bytes), _) => read_input(path, bytes, language, &settings, reader, packs)?,
            (None, Some(Some(text))) => Input::Wgsl(wgsl::Imports::gather(
                SourceFile::decode(path, text.as_bytes())?,
                reader,
                packs,
            )?),
            (None, Some(None)) => Input::Sealed,
            (None, None) => return Err(Diagnostic::error(Code::Unreadable, path, "no such file")),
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
        let is_shadertoy = match &mut input {
            Input::Text(includes) if language == Language::Glsl && tool.is_none() => {
                glsl::complete(includes, stage, own.link.as_deref(), reader)?
            }
            _ => false,
        };
        let constants = constants::names(&input);
        let (facts, digest) = match (&input, packed) {
            (Input::Sealed, Some(packed)) => (packed.facts.clone(), packed.digest.into()),
            _ => (Facts::of(&input, language, &constants, is_shadertoy), OnceLock::new()),
        };
        Ok(Self {
            key: CacheKey::of_files(path, &input),
            input: Arc::new(input),
            is_packed: packed.is_some(),
            language,
            settings,
            own,
            tool,
            facts,
            constants,
            digest,
        })
    }

    /// The defs from the settings and the request, which win over a pipeline's.
    pub fn own_defs(&self, request: &Request) -> Defs {
        [&self.settings.defs, &self.own.defs, &*request.target_defs, &request.defs]
            .into_iter()
            .flat_map(Defs::clone)
            .collect()
    }

    /// The defs of a request that can make a difference, each with the plainest value that makes
    /// the same one.
    pub fn defs(&self, request: &Request) -> Defs {
        let usual = (MATERIAL_BIND_GROUP.to_owned(), DefValue::UInt(self.facts.usual_group));
        let brought = std::iter::once((&usual.0, &usual.1)).chain(&request.pipeline_defs);
        let own = [&self.settings.defs, &self.own.defs, &*request.target_defs, &request.defs]
            .into_iter()
            .flatten();
        let is_mentioned = |name: &String| self.facts.mentioned.contains(name);
        let brought = brought.filter(|(name, _)| is_mentioned(name));
        let own = own
            .filter(|(name, _)| is_mentioned(name) || self.facts.pastes && !Target::is_def(name));
        brought.chain(own).map(|(name, value)| (name.clone(), self.plainest(name, value))).collect()
    }

    fn plainest(&self, name: &str, value: &DefValue) -> DefValue {
        match (value, self.facts.steps.get(name)) {
            (DefValue::UInt(value), Some(steps)) => {
                DefValue::UInt(steps.range(..=*value).next_back().copied().unwrap_or(0))
            }
            _ => value.clone(),
        }
    }

    /// The defs that its WGSL modules bring along.
    pub fn module_defs(&self) -> Defs {
        let Input::Wgsl(imports) = &*self.input else { return Defs::new() };
        imports.modules.iter().flat_map(|module| module.defs.clone()).collect()
    }

    /// [`Sources::defs`], with those of its modules. This tells its variants in a pack apart.
    pub fn all_defs(&self, request: &Request) -> Defs {
        let mut defs = self.defs(request);
        let brought = self.module_defs();
        let brought = brought.iter().filter(|(name, _)| self.facts.mentioned.contains(*name));
        defs.extend(brought.map(|(name, value)| (name.clone(), self.plainest(name, value))));
        defs
    }

    pub fn remap(&self) -> Vec<Remap> {
        [&self.own.remap[..], &self.settings.remap].concat()
    }

    /// Whether a request finds no entry point here, and asks for none.
    pub fn is_library(&self, request: &Request) -> bool {
        let is_named = request.entry_point.is_some() || self.own.entry_point.is_some();
        self.facts.is_library && !is_named && request.stage.or(self.own.stage).is_none()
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
    } else if language == Language::Wgsl {
        wgsl::Imports::gather(root, reader, packs).map(Input::Wgsl)
    } else {
        let is_slang = language == Language::Slang;
        let includes = Includes::gather(root, &settings.include_paths, is_slang, reader)?;
        if is_slang {
            glsl::refuse_stage_pragmas(&includes)?;
        }
        Ok(Input::Text(includes))
    }
}

impl Facts {
    fn of(
        input: &Input,
        language: Language,
        constants: &BTreeSet<String>,
        is_shadertoy: bool,
    ) -> Self {
        let files = input.files();
        let texts = || files.iter().map(|file| &*file.text);
        let may_lack_bindings = match language {
            Language::Wgsl | Language::Spirv | Language::Slang => false,
            Language::Glsl => files.iter().copied().any(glsl::has_unplaced),
            Language::Hlsl | Language::Dxbc => true,
        };
        let (mut mentioned, steps): (BTreeSet<&str>, _) = match input {
            Input::Wgsl(_) => wgsl::def_uses(texts()),
            _ => {
                let words = texts().flat_map(tokens::tokens).map(|token| token.text);
                let words =
                    hashbrown::HashSet::<_>::from_iter(words.filter(|word| tokens::is_word(word)));
                (words.into_iter().collect(), BTreeMap::new())
            }
        };
        mentioned.extend(constants.iter().map(String::as_str));
        mentioned.extend(may_lack_bindings.then_some(MATERIAL_BIND_GROUP));
        let usual_group = files.iter().copied().find_map(headers::material_group);
        Self {
            mentioned: mentioned.into_iter().map(str::to_owned).collect(),
            steps,
            pastes: matches!(input, Input::Text(_)) && texts().any(|text| text.contains("##")),
            usual_group: usual_group.unwrap_or(MESH_3D_GROUP),
            may_lack_bindings,
            is_shadertoy,
            is_library: !is_shadertoy && front::lacks_entry_point(input, language),
        }
    }
}

fn unknown_language(path: &str) -> Diagnostic {
    let known = Vec::from_iter(Language::extensions()).join(", .");
    Diagnostic::error(Code::Language, path, "the file's extension names no shader language")
        .with_help(format!("use one of .{known}, or set `language` for this file in kiln.ron"))
}
