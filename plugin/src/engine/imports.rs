//! Gives Bevy's pipeline cache what it needs to compile a shader by itself: the shader, and a copy of
//! every module that it might import.

use std::collections::{HashMap, HashSet};

use bevy::{
    prelude::*,
    render::render_resource::PipelineCache,
    shader::{ShaderDefVal, ShaderImport, Source},
};

use super::{assets::ExtractedShaders, stubs::Stubs, version};
use crate::assets::ShaderId;

pub(super) struct Imports {
    /// The defs that Bevy would have added to every shader.
    global_defs: Vec<ShaderDefVal>,
    /// Whether the modules have been copied. That waits until a shader is left to Bevy.
    has_copies: bool,
    /// The id of the copy of each module. A shader's own id may hold a stub, so it cannot be used.
    copy_ids: HashMap<ShaderImport, ShaderId>,
    bundle_ids: HashMap<ShaderId, (ShaderId, usize)>,
    /// Every import among the modules that Bevy has seen. It never forgets one.
    edges: HashMap<ShaderImport, HashSet<ShaderImport>>,
}

impl Imports {
    pub fn new(global_defs: Vec<ShaderDefVal>) -> Self {
        Self {
            global_defs,
            has_copies: false,
            copy_ids: HashMap::new(),
            bundle_ids: HashMap::new(),
            edges: HashMap::new(),
        }
    }

    /// Brings the copies up to date, and says whether any was set.
    pub fn update(
        &mut self,
        cache: &mut PipelineCache,
        stubs: &mut Stubs,
        extracted: &mut ExtractedShaders,
    ) -> bool {
        let changed = std::mem::take(&mut extracted.changed);
        if !self.has_copies || changed.is_empty() {
            return false;
        }
        for shader in changed.iter().filter_map(|id| extracted.shaders.get(id)) {
            self.copy(cache, stubs, shader);
        }
        true
    }

    /// Makes the copies, unless that has been done.
    pub fn copy_modules(
        &mut self,
        cache: &mut PipelineCache,
        stubs: &mut Stubs,
        extracted: &ExtractedShaders,
    ) {
        if !std::mem::replace(&mut self.has_copies, true) {
            for module in extracted.shaders.values() {
                self.copy(cache, stubs, module);
            }
        }
    }

    /// Sets a shader under an id, for Bevy to compile.
    pub fn set_shader(
        &mut self,
        cache: &mut PipelineCache,
        stubs: &mut Stubs,
        id: ShaderId,
        shader: &Shader,
    ) {
        // The number of a shader's path imports is not ours to choose, so its real imports are those
        // of an empty module, which it imports by name.
        let count = self.bundle_ids.len();
        let (bundle_id, number) =
            *self.bundle_ids.entry(id).or_insert_with(|| (stubs.new_id(), count));
        let name = format!("shader_kiln::imports_{number}");
        let bundle = version::empty_module(&name);
        cache.set_shader(bundle_id, Shader { imports: shader.imports.clone(), ..bundle });

        let mut shader = self.with_global_defs(shader);
        shader.imports = stubs.filler_imports(id);
        shader.imports.push(ShaderImport::Custom(name));
        shader.import_path = version::import_path_in_slot(&shader, id);
        cache.set_shader(id, shader);
    }

    fn copy(&mut self, cache: &mut PipelineCache, stubs: &mut Stubs, module: &Shader) {
        if matches!(module.source, Source::SpirV(_)) {
            return;
        }
        let mut copy = self.with_global_defs(module);
        // The loop may even be one of imports that never stood together.
        if version::LOOPS_ON_IMPORT_CYCLES {
            copy.imports.retain(|import| !self.reaches(import, &module.import_path));
        }
        self.edges
            .entry(module.import_path.clone())
            .or_default()
            .extend(copy.imports.iter().cloned());
        let id = *self.copy_ids.entry(module.import_path.clone()).or_insert_with(|| stubs.new_id());
        cache.set_shader(id, copy);
    }

    fn with_global_defs(&self, shader: &Shader) -> Shader {
        let mut shader = shader.clone();
        let place = if version::GLOBAL_DEFS_WIN { shader.shader_defs.len() } else { 0 };
        shader.shader_defs.splice(place..place, self.global_defs.iter().cloned());
        shader
    }

    fn reaches(&self, from: &ShaderImport, to: &ShaderImport) -> bool {
        let (mut seen, mut unvisited) = (HashSet::from([from]), vec![from]);
        while let Some(import) = unvisited.pop() {
            unvisited.extend(
                self.edges.get(import).into_iter().flatten().filter(|next| seen.insert(next)),
            );
        }
        seen.contains(to)
    }
}
