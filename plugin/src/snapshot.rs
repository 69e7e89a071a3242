//! One saved state of a shader: the file with all that it includes and imports.

mod files;

use std::sync::{Arc, Mutex, OnceLock};

use shader_kiln::{
    Compiler, Defs, Diagnostic, Module, Outline, Request, Severity, Target, WgslOutline,
    cache::CacheKey,
};

use crate::{
    assets::{AssetCode, AssetFiles, ShaderSource},
    gpu::Gpu,
    layouts::Layout,
    platform::IS_WEB,
};
use files::FrozenFiles;

/// A shader as it was at one moment. Its files never change, and every variant is made from it.
pub(crate) struct Snapshot {
    pub source: ShaderSource,
    /// The request that every variant starts from.
    pub request: Request,
    pub files: FrozenFiles,
    /// The defs that the game gave all its shaders when this one was read.
    game_defs: Arc<Defs>,
    /// Its layout for a material in bind group 1, 2 or 3, once one has asked for it.
    pub layouts: [OnceLock<LayoutResult>; 3],
    /// This is `None` for a foreign shader that only Bevy can read.
    pub outline: Option<Result<Outline, Diagnostic>>,
    /// The targets that the settings say the game ships to.
    pub ship_targets: Result<Vec<Target>, Diagnostic>,
    /// What came of compiling it for no pipeline, if that was tried.
    pub alone: OnceLock<CompiledShader>,
    /// The modules that were made from it. Holding them keeps one that the GPU cannot run from being
    /// made again for every pipeline.
    pub modules: Mutex<Vec<Arc<Module>>>,
    /// The error that it caused at draw time, which no later build may repeat.
    pub draw_error: OnceLock<Diagnostic>,
}

pub(crate) type LayoutResult = Result<Arc<Layout>, Vec<Diagnostic>>;

/// What came of compiling a snapshot with one set of defs.
#[derive(Clone, Default)]
pub(crate) struct CompiledShader {
    /// The module and its key. There is none after an error, or if there was nothing to compile.
    pub module: Option<(CacheKey, Arc<Module>)>,
    pub diagnostics: Vec<Diagnostic>,
}

impl CompiledShader {
    pub fn failed(diagnostics: impl Into<Vec<Diagnostic>>) -> Self {
        Self { module: None, diagnostics: diagnostics.into() }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn module(&self) -> Option<&Arc<Module>> {
        self.module.as_ref().map(|(_, module)| module)
    }
}

impl Snapshot {
    /// Reads the shader without compiling it.
    pub fn read(mut self, compiler: &Compiler) -> Self {
        if !matches!(&self.source, ShaderSource::Foreign(shader) if shader.text.is_none()) {
            self.outline = Some(compiler.outline(&self.request, self.files.context()));
        }
        // With packs, or in a browser, it is too late for advice on the targets that the game ships to.
        if !IS_WEB && !self.source.is_foreign() && !self.files.has_packs() {
            self.ship_targets = compiler.ship_targets(&self.files);
        }
        self
    }

    /// A snapshot with no outline, of which no file has been read.
    pub fn unread(
        source: ShaderSource,
        files: AssetFiles,
        game_defs: Arc<Defs>,
        gpu: Option<&Gpu>,
    ) -> Self {
        let (request, own_text) = match &source {
            ShaderSource::File { path, .. } => (Request::new(path).with_defs(&game_defs), None),
            ShaderSource::Foreign(shader) => {
                let request = Request::foreign(&shader.path);
                match shader.text.clone() {
                    Some((text, language)) => {
                        (request.with_language(language), Some((shader.path.clone(), text)))
                    }
                    None => (request, None),
                }
            }
        };
        let mut request = request.with_defs(source.defs());
        if let Some(gpu) = gpu {
            request = request.with_defs(&gpu.global_defs.defs);
            if !gpu.global_defs.win_over_own {
                request = request.with_defs(source.defs());
            }
            if !source.is_foreign() {
                request = request.for_target(&gpu.target);
            }
        }
        Self {
            source,
            request,
            files: FrozenFiles::new(files, own_text),
            game_defs,
            layouts: Default::default(),
            outline: None,
            ship_targets: Ok(Vec::new()),
            alone: OnceLock::new(),
            modules: Mutex::default(),
            draw_error: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &str {
        self.source.path()
    }

    /// The outline, if the shader could be read.
    pub fn outline(&self) -> Option<&Outline> {
        self.outline.as_ref()?.as_ref().ok()
    }

    pub fn wgsl(&self) -> Option<&WgslOutline> {
        self.outline()?.wgsl.as_ref()
    }

    /// The name and text of every WGSL module that it imports, directly or not.
    pub fn imports(&self) -> &[(String, Arc<str>)] {
        self.wgsl().map_or(&[], |wgsl| &wgsl.modules)
    }

    /// Whether it imports a module that is not known, and that the game may yet load.
    pub fn misses_a_module(&self) -> bool {
        self.outline().is_some_and(|outline| outline.misses_a_module)
    }

    /// Those of the game's defs that it was read with, and that can make a difference to it.
    pub fn game_defs(&self) -> Defs {
        self.that_matter(&self.game_defs)
    }

    /// Whether it would be the same if it had been read with these defs of the game's.
    pub fn has_game_defs(&self, defs: &Defs) -> bool {
        self.game_defs() == self.that_matter(defs)
    }

    fn that_matter(&self, game_defs: &Defs) -> Defs {
        let matters = |name: &str| {
            !self.source.is_foreign()
                && self.outline().is_none_or(|outline| outline.depends_on(name))
        };
        let defs = game_defs.iter().filter(|(name, _)| matters(name));
        defs.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// The code for its asset. `module` is any module of it, for when it was not compiled alone.
    pub fn asset_code(&self, module: Option<&Arc<Module>>) -> AssetCode {
        let Some(wgsl) = self.wgsl() else {
            let module = self.alone.get().and_then(CompiledShader::module).or(module);
            return module.cloned().map_or(AssetCode::Empty, AssetCode::Spirv);
        };
        // A pack holds the text of a shader's imports, but cannot stand in for them as assets.
        let is_packed = self.outline().is_some_and(|outline| outline.is_packed);
        let imported_files = if is_packed { Vec::new() } else { wgsl.imported_files.clone() };
        AssetCode::Wgsl { text: wgsl.text.clone(), language: wgsl.language, imported_files }
    }
}
