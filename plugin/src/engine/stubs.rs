//! The stubs that Bevy's pipeline cache holds in place of shaders, and the gate on each.
//!
//! A stub must let the pipelines that we have built through, and then hold back any that are queued
//! later. Removing it would drop the pipelines that came through. But the cache treats a shader as
//! not loaded unless it has exactly as many path imports as have ever been resolved for its id, and
//! resolving one more drops nothing. So a stub is set with the right number of imports, one of which
//! does not exist yet. That opens its gate. Adding the missing import closes it.

use std::collections::HashMap;

use bevy::{
    asset::uuid::Uuid, prelude::*, render::render_resource::PipelineCache, shader::ShaderImport,
};

use crate::assets::ShaderId;

/// The whole of a stub. Bevy checks only that SPIR-V starts with its magic number.
pub(super) const STUB_WORDS: [u32; 3] =
    [0x0723_0203, u32::from_le_bytes(*b"kiln"), u32::from_le_bytes(*b"stub")];

/// The upper half of the id of every shader that we add to the cache for our own purposes.
const ID_PREFIX: u64 = u64::from_be_bytes(*b"kiln.lib");
/// The path of an empty module that always exists, with which a list of imports is filled up.
const FILLER: &str = "shader_kiln#filler";

#[derive(Default)]
pub(super) struct Stubs {
    /// How many path imports the cache has resolved for each id.
    resolved_imports: HashMap<ShaderId, usize>,
    /// The stubs whose gates are open.
    open: Vec<ShaderId>,
    /// How often gates have been closed. It makes the path of the next missing import.
    closings: u64,
    id_count: u64,
    has_filler: bool,
}

impl Stubs {
    /// Sets a stub with its gate open. The cache drops every pipeline that has used this id.
    pub fn open(&mut self, cache: &mut PipelineCache, id: ShaderId) {
        let stub = |imports| {
            let bytes: Vec<u8> = STUB_WORDS.into_iter().flat_map(u32::to_le_bytes).collect();
            Shader { imports, ..Shader::from_spirv(bytes, private_path(id)) }
        };
        if !std::mem::replace(&mut self.has_filler, true) {
            self.add_empty_module(cache, FILLER);
        }
        self.resolved_imports.entry(id).or_insert_with(|| {
            cache.set_shader(id, stub(vec![ShaderImport::AssetPath(FILLER.to_owned())]));
            1
        });
        let mut imports = self.filler_imports(id);
        imports[0] = ShaderImport::AssetPath(self.missing_path());
        cache.set_shader(id, stub(imports));
        self.open.push(id);
    }

    /// Closes every open gate. The pipelines that came through stay as they are.
    pub fn close_all(&mut self, cache: &mut PipelineCache) {
        if self.open.is_empty() {
            return;
        }
        self.add_empty_module(cache, &self.missing_path());
        self.closings += 1;
        for id in self.open.drain(..) {
            *self.resolved_imports.entry(id).or_default() += 1;
        }
    }

    /// The path imports that a shader must have to count as loaded under an id.
    pub fn filler_imports(&self, id: ShaderId) -> Vec<ShaderImport> {
        let count = self.resolved_imports.get(&id).copied().unwrap_or(0);
        vec![ShaderImport::AssetPath(FILLER.to_owned()); count]
    }

    /// An id that no asset has.
    pub fn new_id(&mut self) -> ShaderId {
        self.id_count += 1;
        ShaderId::Uuid { uuid: Uuid::from_u64_pair(ID_PREFIX, self.id_count) }
    }

    fn missing_path(&self) -> String {
        format!("shader_kiln#gate{}", self.closings)
    }

    fn add_empty_module(&mut self, cache: &mut PipelineCache, path: &str) {
        let empty = Shader {
            source: bevy::shader::Source::Wgsl("".into()),
            ..Shader::from_spirv(Vec::new(), path)
        };
        cache.set_shader(self.new_id(), empty);
    }
}

/// A path that nothing imports. Bevy lets any shader be imported by its path, and panics on SPIR-V.
pub(super) fn private_path(id: ShaderId) -> String {
    format!("shader_kiln#{id}")
}
