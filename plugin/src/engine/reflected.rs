//! Lets a material choose the layout of its own bind group, which `AsBindGroup` fixes for a whole type.
//!
//! The type declares an empty layout, and refuses to be bound by Bevy. Bevy then asks it for a finished
//! bind group, and its `specialize` puts the real layout in each pipeline.

use bevy::prelude::*;

/// Implements `AsBindGroup` for a material that has the methods `key` and `parts`.
macro_rules! bind_by_reflection {
    ($material:ty, $key:ty, $sources:ty) => {
        const _: () = {
            use bevy::{
                ecs::system::SystemParamItem,
                render::{render_resource::*, renderer::RenderDevice},
            };

            impl AsBindGroup for $material {
                type Data = $key;
                type Param = $sources;

                fn label() -> &'static str {
                    "shader_material"
                }

                fn bind_group_data(&self) -> $key {
                    self.key()
                }

                fn bind_group_layout_entries(
                    _: &RenderDevice,
                    _: bool,
                ) -> Vec<BindGroupLayoutEntry> {
                    Vec::new()
                }

                #[cfg(not(bevy_0_20))]
                fn unprepared_bind_group(
                    &self,
                    _: &BindGroupLayout,
                    _: &RenderDevice,
                    _: &mut SystemParamItem<'_, '_, Self::Param>,
                    _: bool,
                ) -> Result<UnpreparedBindGroup, AsBindGroupError> {
                    Err(AsBindGroupError::CreateBindGroupDirectly)
                }

                #[cfg(bevy_0_20)]
                fn build_bind_group(
                    &self,
                    _: &BindGroupLayout,
                    _: &RenderDevice,
                    _: &mut SystemParamItem<'_, '_, Self::Param>,
                    _: bool,
                    _: &mut BindGroupBuilder,
                ) -> Result<(), AsBindGroupError> {
                    Err(AsBindGroupError::CreateBindGroupDirectly)
                }

                fn as_bind_group(
                    &self,
                    _: &BindGroupLayoutDescriptor,
                    _: &RenderDevice,
                    cache: &PipelineCache,
                    #[cfg(bevy_0_20)] _: &bevy::render::material_bind_groups::FallbackBuffer,
                    #[cfg(bevy_0_20)] _: &bevy::render::render_asset::RenderAssets<
                        bevy::render::storage::GpuShaderBuffer,
                    >,
                    sources: &mut SystemParamItem<'_, '_, Self::Param>,
                ) -> Result<PreparedBindGroup, AsBindGroupError> {
                    let (.., bound) = self.parts();
                    let bind_group = bound.and_then(|bound| sources.bind_group(bound, cache));
                    let bind_group = bind_group.ok_or(AsBindGroupError::RetryNextUpdate)?;
                    Ok(PreparedBindGroup { bindings: BindingResources(Vec::new()), bind_group })
                }
            }
        };
    };
}
pub(crate) use bind_by_reflection;

/// Frees the bind group that a material had before it changed. Bevy forgets to, for one that it did
/// not make itself, so an animated parameter would leak one in every frame.
#[cfg(any(feature = "pbr", bevy_0_20))]
pub(crate) fn free_replaced_bind_groups<M: Asset>(render_app: &mut SubApp) {
    use std::collections::HashMap;

    #[cfg(not(bevy_0_20))]
    use bevy::pbr::{MaterialBindGroupAllocators, MaterialBindingId, RenderMaterialBindings};
    #[cfg(bevy_0_20)]
    use bevy::render::material_bind_groups::{
        MaterialBindGroupAllocators, MaterialBindingId, RenderMaterialBindings,
    };
    use bevy::{
        asset::UntypedAssetId,
        render::{Render, RenderStartup, RenderSystems},
    };

    #[derive(Resource)]
    struct Held<M>(HashMap<UntypedAssetId, MaterialBindingId>, std::marker::PhantomData<M>);

    let free = |mut held: ResMut<Held<M>>,
                bindings: If<Res<RenderMaterialBindings>>,
                mut allocators: If<ResMut<MaterialBindGroupAllocators>>| {
        let material = std::any::TypeId::of::<M>();
        let Some(allocator) = allocators.get_mut(&material).filter(|_| bindings.0.is_changed())
        else {
            return;
        };
        // Bevy does free the last bind group of a material that is dropped.
        held.0.retain(|id, _| bindings.contains_key(id));
        for (id, binding) in bindings.iter().filter(|(id, _)| id.type_id() == material) {
            if let Some(old) = held.0.insert(*id, *binding).filter(|old| old.group != binding.group)
            {
                allocator.free(old);
            }
        }
    };
    let start =
        |mut commands: Commands| commands.insert_resource(Held::<M>(HashMap::new(), default()));
    render_app.add_systems(RenderStartup, start).add_systems(
        Render,
        free.after(RenderSystems::PrepareAssets).before(RenderSystems::PrepareMeshes),
    );
}

/// In this version a 2D material owns its bind group.
#[cfg(not(any(feature = "pbr", bevy_0_20)))]
pub(crate) fn free_replaced_bind_groups<M: Asset>(_: &mut SubApp) {}
