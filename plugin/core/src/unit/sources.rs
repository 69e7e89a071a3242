//! What all the variants of a shader share: its files, its settings, and which defs matter to it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};

use super::Input;
use crate::{
    DefValue, Diagnostic, Language, Request, Settings, Target,
    defs::{CONSTANT_PREFIX, Defs},
    engine::{
        MATERIAL_BIND_GROUP, WEBGL2_MARK, surface, webgl2_mesh_defs,
        wgsl::{Imports, with_module_defs},
    },
    key::CacheKey,
    settings::{Remap, ShaderSettings},
    shadertoy::TabRole,
    tool::Tool,
};

/// A shader's files and settings, as they were when they were read.
#[derive(Debug)]
pub(crate) struct Sources {
    pub language: Language,
    /// The project's settings, without those for single shaders.
    pub settings: Settings,
    /// The settings for this shader alone.
    pub own: ShaderSettings,
    pub input: Arc<Input>,
    pub tool: Option<Tool>,
    pub scan: SourceScan,
    /// The names of its specialization constants.
    pub constants: BTreeSet<String>,
    /// The part of every variant's key that stands for the files.
    pub key: CacheKey,
    /// What a pack knows this state of its files by. It is worked out when a pack is first asked.
    pub digest: OnceLock<[u8; 32]>,
    /// Whether a pack stands in for the shader's file, which is missing or needs another compiler.
    pub is_packed: bool,
    /// For a surface shader that is not WGSL: the WGSL that its functions are joined to in each pass.
    pub glue: Option<Box<Sources>>,
    /// Its role, if it is a tab of a Shadertoy project.
    pub tab: Option<TabRole>,
}

/// What must be known of a shader to tell its variants apart. Packs store this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceScan {
    /// Every name under which a def could make a difference.
    pub mentioned: BTreeSet<String>,
    /// For a number that is only ever compared: the values at which a comparison changes.
    pub steps: BTreeMap<String, BTreeSet<u32>>,
    /// Whether the text pastes tokens, which can make a name that no file spells out.
    pub pastes: bool,
    /// The material's bind group, unless a def says otherwise.
    pub usual_group: u32,
    /// Whether some resource may have no binding, and so be placed in that group.
    pub may_lack_bindings: bool,
    pub is_shadertoy: bool,
    /// Whether the shader has no entry point, and exists to be included or imported.
    pub is_library: bool,
}

impl SourceScan {
    /// What a surface shader has among its mentions. No def has this name, and a pack has no other
    /// room for the fact.
    pub const SURFACE_MARK: &str = "surface shader";

    pub fn is_surface(&self) -> bool {
        self.mentioned.contains(Self::SURFACE_MARK)
    }

    /// Whether a def of this name could make a difference.
    pub fn mentions(&self, def: &str) -> bool {
        self.mentioned.contains(if def.starts_with(CONSTANT_PREFIX) {
            CONSTANT_PREFIX
        } else {
            def
        })
    }
}

/// A shader's sources or the reason why they cannot be read, and the paths that were looked for.
pub(crate) type LoadedSources = (Result<Arc<Sources>, Diagnostic>, Vec<String>);

impl Sources {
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
        let usual = (MATERIAL_BIND_GROUP.to_owned(), DefValue::UInt(self.scan.usual_group));
        // WGSL gets these from Bevy's modules, and other languages have only the built-in headers.
        let is_webgl2 = [&request.pipeline_defs, &request.defs]
            .iter()
            .any(|defs| defs.contains_key(WEBGL2_MARK));
        let of_meshes = (is_webgl2 && !self.language.is_wgsl())
            .then(|| webgl2_mesh_defs(request.pipeline_defs.get(&usual.0).or(Some(&usual.1))));
        let brought = std::iter::once((&usual.0, &usual.1))
            .chain(of_meshes.iter().flatten())
            .chain(&request.pipeline_defs);
        let own = [&self.settings.defs, &self.own.defs, &*request.target_defs, &request.defs]
            .into_iter()
            .flatten();
        let is_mentioned = |name: &String| self.scan.mentions(name);
        let brought = brought.filter(|(name, _)| is_mentioned(name));
        let own =
            own.filter(|(name, _)| is_mentioned(name) || self.scan.pastes && !Target::is_def(name));
        brought.chain(own).map(|(name, value)| (name.clone(), self.plainest(name, value))).collect()
    }

    fn plainest(&self, name: &str, value: &DefValue) -> DefValue {
        match (value, self.scan.steps.get(name)) {
            (DefValue::UInt(value), Some(steps)) => {
                DefValue::UInt(steps.range(..=*value).next_back().copied().unwrap_or(0))
            }
            _ => value.clone(),
        }
    }

    /// The WGSL that it is composed from: its own, or that of its glue.
    pub fn imports(&self) -> Option<&Imports> {
        match &*self.input {
            Input::Wgsl(imports) => Some(imports),
            _ => self.glue.as_ref()?.imports(),
        }
    }

    /// The glue, if a request is for a surface shader's functions joined to it.
    pub fn glue_for(&self, request: &Request) -> Option<&Sources> {
        let is_joined = !request.is_unjoined && surface::is_mesh_pass(&request.pipeline_defs);
        self.glue.as_deref().filter(|_| is_joined)
    }

    /// Whether a def of this name could make a difference to any variant.
    pub fn mentions(&self, def: &str) -> bool {
        self.scan.mentions(def) || self.glue.as_ref().is_some_and(|glue| glue.mentions(def))
    }

    /// The defs that its WGSL modules bring along.
    pub fn module_defs(&self) -> Defs {
        let Some(imports) = self.imports() else { return Defs::new() };
        imports.modules.iter().flat_map(|module| module.defs.clone()).collect()
    }

    /// [`Sources::defs`], with those of its modules. This tells its variants in a pack apart.
    pub fn all_defs(&self, request: &Request) -> Defs {
        if self.glue.is_some() {
            let of_glue = self.glue_for(request).map(|glue| glue.all_defs(request));
            return of_glue.into_iter().flatten().chain(self.defs(request)).collect();
        }
        let brought = self.module_defs();
        let brought = brought.iter().filter(|(name, _)| self.scan.mentioned.contains(*name));
        let brought = brought.map(|(name, value)| (name.clone(), self.plainest(name, value)));
        with_module_defs(self.defs(request), brought.collect())
    }

    pub fn remap(&self) -> Vec<Remap> {
        [&self.own.remap[..], &self.settings.remap].concat()
    }

    /// Whether a request finds no entry point here, and asks for none.
    pub fn is_library(&self, request: &Request) -> bool {
        let is_named = request.entry_point.is_some() || self.own.entry_point.is_some();
        self.scan.is_library && !is_named && request.stage.or(self.own.stage).is_none()
    }
}
