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
    engine::{MATERIAL_BIND_GROUP, WEBGL2_MARK, webgl2_mesh_defs, wgsl::with_module_defs},
    key::CacheKey,
    settings::{Remap, ShaderSettings},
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
    /// Whether the shader's file is missing, and a pack stands in for it.
    pub is_packed: bool,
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

    /// The defs that its WGSL modules bring along.
    pub fn module_defs(&self) -> Defs {
        let Input::Wgsl(imports) = &*self.input else { return Defs::new() };
        imports.modules.iter().flat_map(|module| module.defs.clone()).collect()
    }

    /// [`Sources::defs`], with those of its modules. This tells its variants in a pack apart.
    pub fn all_defs(&self, request: &Request) -> Defs {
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
