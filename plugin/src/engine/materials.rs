//! Gives every 3D material [`use_variants`], by wrapping the `specialize` that Bevy stores with it.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use bevy::{
    material::{key::ErasedMaterialPipelineKey, specialize::UserSpecializeFn},
    mesh::MeshVertexBufferLayoutRef,
    pbr::PreparedMaterial,
    prelude::*,
    render::{
        Render, RenderSystems,
        erased_render_asset::ErasedRenderAssets,
        render_resource::{RenderPipelineDescriptor, SpecializedMeshPipelineError},
    },
};

use super::use_variants;
use crate::sync::lock;

/// Each material type's own `specialize`. It is static because Bevy stores a bare function pointer.
static ORIGINALS: Mutex<BTreeMap<TypeId, Option<UserSpecializeFn>>> = Mutex::new(BTreeMap::new());

/// A function can have several addresses. This is the one that is stored and compared.
static WRAPPER: UserSpecializeFn = specialize;

pub(crate) fn give_materials_variants(render_app: &mut SubApp) {
    // The prepass specializes as early as `PrepareMeshes`.
    let wrap = wrap.after(RenderSystems::PrepareAssets).before(RenderSystems::PrepareMeshes);
    render_app.add_systems(
        Render,
        wrap.run_if(resource_exists_and_changed::<ErasedRenderAssets<PreparedMaterial>>),
    );
}

fn wrap(mut materials: ResMut<ErasedRenderAssets<PreparedMaterial>>) {
    #[cfg(feature = "bench")]
    let _time = crate::bench::Stopwatch::start();
    for (id, material) in materials.bypass_change_detection().iter_mut() {
        let original = material.properties.user_specialize;
        // Nothing else holds the properties of a material that has just been prepared.
        if original.is_none_or(|original| !std::ptr::fn_addr_eq(original, WRAPPER))
            && let Some(properties) = Arc::get_mut(&mut material.properties)
        {
            lock(&ORIGINALS).entry(id.type_id()).or_insert(original);
            properties.user_specialize = Some(WRAPPER);
        }
    }
}

fn specialize(
    pipeline: &dyn Any,
    descriptor: &mut RenderPipelineDescriptor,
    layout: &MeshVertexBufferLayoutRef,
    key: ErasedMaterialPipelineKey,
) -> Result<(), SpecializedMeshPipelineError> {
    let original = lock(&ORIGINALS).get(&key.type_id).copied().flatten();
    if let Some(original) = original {
        original(pipeline, descriptor, layout, key)?;
    }
    use_variants(descriptor);
    Ok(())
}
