//! A request with its settings applied and its files read: all that decides the output.

mod key;
mod sources;

use std::sync::Arc;

pub(crate) use sources::{LoadedSources, SourceScan, Sources};

use crate::{
    Code, DefValue, Diagnostic, Language, Request, Stage,
    cancellation::Cancellation,
    defs::{self, CONSTANT_PREFIX, Defs},
    engine::{MATERIAL_BIND_GROUP, wgsl::Imports},
    settings::Remap,
    shadertoy::TabRole,
    source::{Includes, SourceFile, tokens::tokens},
    tool::Tool,
};

/// One compile's whole input. The key is a hash of it, and front ends see nothing else.
#[derive(Debug)]
pub(crate) struct Unit {
    pub path: String,
    pub options: Options,
    pub input: Arc<Input>,
    /// The flag can end the compile, but is no part of the key.
    pub cancellation: Cancellation,
    /// The time that glslang's worker has spent on it, over all its calls.
    #[cfg(has_glslang)]
    pub glslang_time: std::sync::Mutex<std::time::Duration>,
}

/// Whatever decides the output besides the files. Its `Debug` text goes into the cache key, so a
/// new field is keyed without further work. It must never hold an absolute path or a time.
#[derive(Clone, Debug)]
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
    /// The values that the pipeline sets, which win over those. Only these reach a WGSL `override`.
    pub pipeline_constants: Defs,
    /// Where resources with no binding go, outside compute shaders.
    pub material_group: u32,
    pub is_shadertoy: bool,
    pub tab: Option<TabRole>,
    pub is_surface: bool,
    /// Whether the shader is Bevy's or another crate's.
    pub is_foreign: bool,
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
    /// The shader has no files: it exists only as the modules in a pack.
    Sealed,
}

impl Unit {
    /// Applies a request to a shader's sources, which gives one variant.
    pub fn new(sources: &Sources, request: &Request) -> Result<Self, Diagnostic> {
        let Sources { settings, own, scan, .. } = sources;
        let own_defs = [&settings.defs, &own.defs, &request.defs];
        let mut all = own_defs.into_iter().flatten();
        if let Some(fault) = all.find_map(|(name, value)| defs::check_def(name, value).err()) {
            return Err(Diagnostic::error(Code::Settings, &request.path, fault));
        }
        let mut defs = sources.defs(request);
        let material_group = match defs.get(MATERIAL_BIND_GROUP) {
            Some(DefValue::UInt(group)) if scan.may_lack_bindings => *group,
            Some(DefValue::Int(group)) if scan.may_lack_bindings => group.unsigned_abs(),
            _ => scan.usual_group,
        };

        let of_pipeline = defs.extract_if(.., |name, _| name.starts_with(CONSTANT_PREFIX));
        let pipeline_constants: Defs = of_pipeline
            .map(|(name, value)| (name[CONSTANT_PREFIX.len()..].to_owned(), value))
            .collect();

        // A macro of a constant's name would wreck its declaration, so such a def sets its value.
        defs.retain(|name, _| !sources.constants.contains(name));
        let of_constants = |defs: &Defs| {
            let named = defs.iter().filter(|(name, _)| sources.constants.contains(*name));
            named.map(|(name, value)| (name.clone(), value.clone())).collect::<Defs>()
        };
        let constants = [
            of_constants(&request.pipeline_defs),
            of_constants(&settings.defs),
            settings.constants.clone(),
            of_constants(&own.defs),
            own.constants.clone(),
            of_constants(&request.target_defs),
            of_constants(&request.defs),
        ];

        let (stage, entry_point) = match sources.glue {
            // A surface shader's functions are compiled as one fragment shader that calls both.
            Some(_) => (Some(Stage::Fragment), Some("main".to_owned())),
            None => (
                request.stage.or(own.stage),
                request.entry_point.clone().or(own.entry_point.clone()),
            ),
        };
        let options = Options {
            language: sources.language,
            stage,
            entry_point,
            defs,
            remap: sources.remap(),
            constants: constants.into_iter().flatten().collect(),
            pipeline_constants,
            material_group,
            is_shadertoy: scan.is_shadertoy,
            tab: sources.tab.clone(),
            is_surface: scan.is_surface(),
            is_foreign: request.is_foreign,
            tool: sources.tool.clone(),
        };
        Ok(Self {
            path: request.path.clone(),
            options,
            input: sources.input.clone(),
            cancellation: Cancellation::default(),
            #[cfg(has_glslang)]
            glslang_time: Default::default(),
        })
    }

    /// The same variant, made from other files.
    pub fn with_input(&self, input: Input) -> Self {
        Self {
            path: self.path.clone(),
            options: self.options.clone(),
            input: Arc::new(input),
            cancellation: self.cancellation.clone(),
            #[cfg(has_glslang)]
            glslang_time: Default::default(),
        }
    }

    /// Whether it is the part of a surface shader that its author wrote, in a language other than WGSL.
    pub fn is_surface_functions(&self) -> bool {
        self.options.is_surface && !self.options.language.is_wgsl()
    }

    /// The stage that the request, the settings, a `#pragma shader_stage` or the file name gives.
    pub fn stated_stage(&self) -> Option<Stage> {
        let root = self.input.files().into_iter().next();
        stated_stage(self.options.stage, &self.path, root.map_or("", |root| &root.text))
    }
}

/// The error for a shader whose stage nothing states.
pub(crate) fn unknown_stage(unit: &Unit) -> Diagnostic {
    Diagnostic::error(Code::Stage, &unit.path, "nothing says which stage this shader is for").with_help(format!(
        "name it like `a.frag.{}`, add `#pragma shader_stage(fragment)`, or set `stage` for it in kiln.ron",
        unit.options.language
    ))
}

pub(crate) fn stated_stage(set: Option<Stage>, path: &str, text: &str) -> Option<Stage> {
    let pragma = || {
        let words = tokens(text).filter(|token| token.directive.is_some()).map(|token| token.text);
        words.skip_while(|word| *word != "shader_stage").nth(2)?.parse().ok()
    };
    set.or_else(|| text.contains("shader_stage").then(pragma)?).or_else(|| Stage::of_path(path))
}

impl Input {
    /// The text files, the shader itself first.
    pub fn files(&self) -> Vec<&SourceFile> {
        match self {
            Self::Wgsl(imports) => imports.files().collect(),
            Self::Text(includes) => includes.files.iter().collect(),
            Self::Binary(_) | Self::Sealed => Vec::new(),
        }
    }
}
