//! What a caller asks for.

use std::sync::Arc;

use crate::{DefValue, Language, Stage, Target, defs::Defs};

/// One shader to compile. Whatever is set here wins over `kiln.ron`, which wins over the file name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub(crate) path: String,
    pub(crate) language: Option<Language>,
    pub(crate) stage: Option<Stage>,
    pub(crate) entry_point: Option<String>,
    pub(crate) defs: Defs,
    pub(crate) pipeline_defs: Defs,
    /// The shader is Bevy's or another crate's, so the project's settings are not for it.
    pub(crate) is_foreign: bool,
    /// It asks for a surface shader's own functions, whatever pass its defs are those of.
    pub(crate) is_unjoined: bool,
    /// The defs that describe the target. They win over the settings, and `defs` win over them.
    pub(crate) target_defs: Arc<Defs>,
}

impl Request {
    /// Asks for the shader at an asset path, such as `shaders/water.frag`.
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            language: None,
            stage: None,
            entry_point: None,
            defs: Defs::new(),
            pipeline_defs: Defs::new(),
            is_foreign: false,
            is_unjoined: false,
            target_defs: Arc::default(),
        }
    }

    /// Asks for a shader that is not the project's, and so takes none of its settings. It is WGSL,
    /// unless its extension is that of WESL.
    pub fn foreign(path: impl Into<String>) -> Self {
        let request = Self::new(path);
        let language = Language::of_path(&request.path).filter(|language| language.is_wgsl());
        Self { is_foreign: true, ..request.with_language(language.unwrap_or(Language::Wgsl)) }
    }

    /// The same request for a surface shader's own functions, which every pass shares.
    pub(crate) fn unjoined(&self) -> Self {
        Self { is_unjoined: true, stage: None, entry_point: None, ..self.clone() }
    }

    /// The asset path of the shader.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Sets the language, whatever the extension says.
    #[must_use]
    pub fn with_language(mut self, language: Language) -> Self {
        self.language = Some(language);
        self
    }

    /// Sets the stage. Of a file with several entry points, only those of this stage are kept.
    #[must_use]
    pub fn with_stage(mut self, stage: Stage) -> Self {
        self.stage = Some(stage);
        self
    }

    /// Names the entry point. Of a file with several, only this one is kept.
    #[must_use]
    pub fn with_entry_point(mut self, name: impl Into<String>) -> Self {
        self.entry_point = Some(name.into());
        self
    }

    /// Adds a shader def.
    #[must_use]
    pub fn with_def(mut self, name: impl Into<String>, value: impl Into<DefValue>) -> Self {
        self.defs.insert(name.into(), value.into());
        self
    }

    /// Adds several shader defs.
    #[must_use]
    pub fn with_defs(mut self, defs: &Defs) -> Self {
        self.defs.extend(defs.clone());
        self
    }

    /// Sets the defs that a pipeline brings. As in Bevy, every other def wins over them.
    #[must_use]
    pub fn with_pipeline_defs(mut self, defs: Defs) -> Self {
        self.pipeline_defs = defs;
        self
    }

    /// Sets the defs that describe a target, in place of any other target's: `GPU_HAS_SHADER_F16`
    /// for each feature, and `GPU_MAX_BIND_GROUPS` for each limit. The request's own defs win.
    #[must_use]
    pub fn for_target(mut self, target: &Target) -> Self {
        self.target_defs = target.defs().clone();
        self
    }
}
