//! Gives a pipeline shader ids of its own.
//!
//! Bevy's pipeline cache can only be told about a shader, never about one pipeline. So pipelines
//! that share a shader id are handed over together, and one with ids of its own is independent of
//! all others. Each such id says which shader it stands for.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex},
};

use bevy::{
    asset::{AssetId, uuid::Uuid},
    prelude::*,
    render::render_resource::{ComputePipelineDescriptor, RenderPipelineDescriptor},
};

use super::version::constants_of;
use crate::sync::lock;

/// The first four bytes of every variant's id. The next four are a place in [`SOURCES`].
const PREFIX: u32 = u32::from_be_bytes(*b"kiln");

/// The handles that were taken out of descriptors, kept alive as Bevy's pipeline cache would have.
/// It is static because a material's `specialize` has no access to the world.
static SOURCES: Mutex<Vec<Handle<Shader>>> = Mutex::new(Vec::new());

/// Makes a pipeline independent of the others that use its shaders.
///
/// Every pipeline is compiled with its own defs, cached and checked, with or without this. But new
/// pipelines that share a shader reach Bevy together, so one that is slow to compile delays the
/// rest. A pipeline that went through this call waits for no other, and delays none.
///
/// 3D materials get this without asking. For anything else, call it last in `specialize`, or just
/// before you queue the descriptor. The pipeline then needs `ShaderKilnPlugin`.
///
/// ```
/// # use bevy::render::render_resource::{ComputePipelineDescriptor, PipelineCache};
/// fn queue(cache: &PipelineCache, mut descriptor: ComputePipelineDescriptor) {
///     descriptor.shader_defs.push("HIGH_QUALITY".into());
///     bevy_shader_kiln::use_variants(&mut descriptor);
///     cache.queue_compute_pipeline(descriptor);
/// }
/// ```
pub fn use_variants(descriptor: &mut impl AnyPipelineDescriptor) {
    let mut hasher = DefaultHasher::new();
    let mut shaders = descriptor.shaders(&mut hasher);
    for shader in &mut shaders {
        **shader = source_handle(shader.id()).unwrap_or_else(|| shader.clone());
        shader.id().hash(&mut hasher);
    }
    for shader in shaders {
        // Each stage gets another id.
        hasher.write_u8(0);
        let upper = u64::from(PREFIX) << 32 | place_of(shader) as u64;
        *shader = Uuid::from_u64_pair(upper, hasher.finish()).into();
    }
}

/// A [`RenderPipelineDescriptor`] or a [`ComputePipelineDescriptor`].
pub trait AnyPipelineDescriptor: sealed::Stages {}

impl AnyPipelineDescriptor for RenderPipelineDescriptor {}
impl AnyPipelineDescriptor for ComputePipelineDescriptor {}

mod sealed {
    use super::{DefaultHasher, Handle, Shader};

    pub trait Stages {
        /// Gives each stage's shader, and hashes the rest of the descriptor.
        fn shaders(&mut self, hasher: &mut DefaultHasher) -> Vec<&mut Handle<Shader>>;
    }
}

impl sealed::Stages for RenderPipelineDescriptor {
    fn shaders(&mut self, hasher: &mut DefaultHasher) -> Vec<&mut Handle<Shader>> {
        let Self {
            layout,
            immediate_size,
            vertex,
            fragment,
            depth_stencil,
            primitive,
            multisample,
            ..
        } = self;
        (&layout, &immediate_size, &depth_stencil, &multisample, &primitive).hash(hasher);
        (&vertex.shader_defs, &vertex.entry_point, &vertex.buffers).hash(hasher);
        constants_of(vertex).hash(hasher);
        if let Some(fragment) = fragment {
            (&fragment.shader_defs, &fragment.entry_point, &fragment.targets).hash(hasher);
            constants_of(fragment).hash(hasher);
        }
        [&mut vertex.shader]
            .into_iter()
            .chain(fragment.as_mut().map(|fragment| &mut fragment.shader))
            .collect()
    }
}

impl sealed::Stages for ComputePipelineDescriptor {
    fn shaders(&mut self, hasher: &mut DefaultHasher) -> Vec<&mut Handle<Shader>> {
        (&self.layout, self.immediate_size, &self.shader_defs, &self.entry_point).hash(hasher);
        constants_of(self).hash(hasher);
        vec![&mut self.shader]
    }
}

fn place_of(shader: &Handle<Shader>) -> usize {
    // Two apps in one process use the same ids for different assets.
    let is_same = |known: &Handle<Shader>| match (known, shader) {
        (Handle::Strong(known), Handle::Strong(shader)) => Arc::ptr_eq(known, shader),
        _ => known == shader,
    };
    let mut sources = lock(&SOURCES);
    sources.iter().rposition(is_same).unwrap_or_else(|| {
        sources.push(shader.clone());
        sources.len() - 1
    })
}

fn source_handle(id: AssetId<Shader>) -> Option<Handle<Shader>> {
    let AssetId::Uuid { uuid } = id else { return None };
    let (upper, _) = uuid.as_u64_pair();
    let place = (upper >> 32 == u64::from(PREFIX)).then_some(upper as u32)?;
    lock(&SOURCES).get(place as usize).cloned()
}

/// The shader that an id stands for. Unless it is a variant's, that is the id itself.
pub(super) fn source_of(id: AssetId<Shader>) -> AssetId<Shader> {
    source_handle(id).map_or(id, |source| source.id())
}
