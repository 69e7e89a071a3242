//! One saved state of a shader: the file with all that it includes and imports.

mod frozen;

use std::sync::{Arc, Mutex, OnceLock};

use bevy::shader::{Shader, Source, ValidateShader};
use shader_kiln::{Defs, Diagnostic, Module, Outline, Request, Target, WgslOutline};

pub(crate) use frozen::Frozen;

use crate::{
    defs,
    job::{Part, Workshop},
};

/// Where a shader's text comes from.
#[derive(Clone)]
pub(crate) enum Subject {
    /// One of the game's files, with the defs that it was loaded with.
    File { path: String, defs: Defs },
    /// An asset that did not come through our loader: Bevy's, another crate's, or made in code.
    Foreign(Arc<Shader>),
}

/// A shader as it was at one moment. Its files never change, and every variant is made from it.
pub(crate) struct Draft {
    pub subject: Subject,
    pub request: Request,
    pub files: Frozen,
    /// `None` for a foreign shader that is not WGSL, which only Bevy can read.
    pub outline: Option<Result<Outline, Diagnostic>>,
    /// What came of compiling it for no pipeline, if that was tried.
    pub alone: OnceLock<Part>,
    /// What was made from it. Holding these keeps refused ones from being made for every pipeline.
    pub modules: Mutex<Vec<Arc<Module>>>,
    /// The targets that the settings say the game ships to.
    pub ship_to: Result<Vec<Target>, Diagnostic>,
    /// Set if it caused an error at draw time.
    pub condemned: OnceLock<Diagnostic>,
}

impl Subject {
    pub fn path(&self) -> &str {
        match self {
            Self::File { path, .. } => path,
            Self::Foreign(shader) => &shader.path,
        }
    }

    /// The defs that win over a pipeline's.
    pub fn defs(&self) -> Defs {
        match self {
            Self::File { defs, .. } => defs.clone(),
            Self::Foreign(shader) => defs::from_bevy(&shader.shader_defs),
        }
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self, Self::Foreign(_))
    }

    /// With its passthrough feature, Bevy panics on SPIR-V that asks to be validated.
    pub fn must_stay_text(&self) -> bool {
        matches!(self, Self::Foreign(it) if matches!(it.validate_shader, ValidateShader::Enabled))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { defs, .. }, Self::File { defs: others, .. }) => defs == others,
            (Self::Foreign(shader), Self::Foreign(other)) => Arc::ptr_eq(shader, other),
            _ => false,
        }
    }
}

impl Draft {
    /// Reads a shader without compiling it.
    pub fn read(subject: Subject, workshop: &Workshop) -> Self {
        let (request, own) = match &subject {
            Subject::File { path, .. } => (Request::new(path), None),
            Subject::Foreign(shader) => (
                Request::foreign(&shader.path),
                match &shader.source {
                    Source::Wgsl(text) => Some((shader.path.clone(), text.as_ref().into())),
                    _ => None,
                },
            ),
        };
        let request = request.with_defs(&subject.defs());
        let request =
            workshop.gpu.iter().fold(request, |request, gpu| request.with_defs(&gpu.global_defs));
        let gate = workshop.gpu.iter().filter(|_| !subject.is_foreign());
        let request = gate.fold(request, |request, gpu| request.for_target(&gpu.target));
        let is_readable = own.is_some() || !subject.is_foreign();
        let files = Frozen::new(workshop.files.clone(), own);
        let compiler = &workshop.toolchain.compiler;
        let outline = is_readable.then(|| compiler.outline(&request, files.context()));
        // With packs it is too late for that advice.
        let is_in_the_works = !subject.is_foreign() && workshop.files.packs.all().is_empty();
        let ship_to = if is_in_the_works { compiler.ship_targets(&files) } else { Ok(Vec::new()) };
        Self {
            subject,
            request,
            files,
            outline,
            ship_to,
            alone: OnceLock::new(),
            modules: Mutex::default(),
            condemned: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &str {
        self.subject.path()
    }

    /// The outline, if the shader could be read.
    pub fn outlined(&self) -> Option<&Outline> {
        self.outline.as_ref()?.as_ref().ok()
    }

    pub fn wgsl(&self) -> Option<&WgslOutline> {
        self.outlined()?.wgsl.as_ref()
    }

    /// Whether it is WGSL that Bevy can be left to compose for each pipeline.
    pub fn is_composable(&self) -> bool {
        self.wgsl().is_some_and(|wgsl| !wgsl.stalls_bevy || self.subject.is_foreign())
    }

    /// Whether it imports a module that is not known, and that the game may yet load.
    pub fn misses_a_module(&self) -> bool {
        self.wgsl().is_some_and(|wgsl| !wgsl.unknown_modules.is_empty())
    }
}
