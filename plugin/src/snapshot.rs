//! One saved state of a shader: the file with all that it includes and imports.

mod files;

use std::sync::{Arc, Mutex, OnceLock};

use shader_kiln::{
    Compiler, Diagnostic, Module, Outline, Request, Severity, Target, WgslOutline, cache::CacheKey,
};

use crate::{
    assets::{AssetCode, AssetFiles, ShaderSource},
    gpu::Gpu,
    platform::IS_WEB,
};
use files::FrozenFiles;

/// A shader as it was at one moment. Its files never change, and every variant is made from it.
pub(crate) struct Snapshot {
    pub source: ShaderSource,
    /// The request that every variant starts from.
    pub request: Request,
    pub files: FrozenFiles,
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
    /// Reads a shader without compiling it.
    pub fn read(
        source: ShaderSource,
        files: AssetFiles,
        compiler: &Compiler,
        gpu: Option<&Gpu>,
    ) -> Self {
        // With packs, or in a browser, it is too late for advice on the targets that the game ships to.
        let wants_ship_targets = !IS_WEB && !source.is_foreign() && files.packs.all().is_empty();
        let is_readable =
            !matches!(&source, ShaderSource::Foreign(shader) if shader.text.is_none());
        let mut snapshot = Self::unread(source, files, gpu);
        if is_readable {
            snapshot.outline = Some(compiler.outline(&snapshot.request, snapshot.files.context()));
        }
        if wants_ship_targets {
            snapshot.ship_targets = compiler.ship_targets(&snapshot.files);
        }
        snapshot
    }

    /// A snapshot with no outline, of which no file has been read.
    pub fn unread(source: ShaderSource, files: AssetFiles, gpu: Option<&Gpu>) -> Self {
        let (request, own_text) = match &source {
            ShaderSource::File { path, .. } => (Request::new(path), None),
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
        self.wgsl().is_some_and(|wgsl| !wgsl.unknown_modules.is_empty())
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
