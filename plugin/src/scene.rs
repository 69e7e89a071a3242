//! Keeps `shaders_settled` false until the scene has had the chance to ask for its pipelines.
//!
//! Bevy asks for a pipeline only once an object's mesh, material and textures have loaded, and then
//! a few frames later. It does not say whether anything is loading. So this watches each component
//! that is just a handle, as `Mesh3d`, `MeshMaterial3d` and the root of a scene are.

use std::any::TypeId;

use bevy::{
    asset::{ReflectAsset, ReflectHandle, UntypedAssetId},
    ecs::world::DeferredWorld,
    platform::collections::HashSet,
    prelude::*,
    reflect::{ReflectRef, TypeRegistration, TypeRegistry},
};

use crate::engine::OnInsert;

/// With pipelined rendering, the main world has learnt of an object's pipelines this many frames
/// after the object's assets have loaded.
const CALM_FRAMES: u8 = 6;
/// A material's textures lie at most this deep in it: in an option, in the base of an extension.
const DEEPEST_HANDLE: usize = 3;

#[derive(Resource)]
pub(crate) struct SceneWatch {
    /// The assets that components have named since the last frame.
    named: HashSet<UntypedAssetId>,
    loading: HashSet<UntypedAssetId>,
    /// How many more frames must pass with nothing pending.
    frames_to_go: u8,
}

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(SceneWatch {
        named: default(),
        loading: default(),
        frames_to_go: CALM_FRAMES,
    })
    .add_observer(
        |event: OnInsert<Mesh3d>, meshes: Query<&Mesh3d>, mut watch: ResMut<SceneWatch>| {
            watch.named.extend(meshes.get(event.entity).map(|mesh| mesh.id().untyped()));
        },
    )
    .add_observer(
        |event: OnInsert<Mesh2d>, meshes: Query<&Mesh2d>, mut watch: ResMut<SceneWatch>| {
            watch.named.extend(meshes.get(event.entity).map(|mesh| mesh.id().untyped()));
        },
    );
}

/// Watches every reflected component that is just a handle. Call it once all plugins are built.
pub(crate) fn watch_reflected_components(world: &mut World) {
    let Some(registry) = world.get_resource::<AppTypeRegistry>().cloned() else { return };
    let registry = registry.read();
    let watched = [TypeId::of::<Mesh3d>(), TypeId::of::<Mesh2d>()];
    let others = registry.iter().filter(|registration| !watched.contains(&registration.type_id()));
    for (component, handle) in
        others.filter_map(|registration| handle_component(registration, &registry))
    {
        let id = component.register_component(world);
        let observer = Observer::new(move |event: OnInsert<()>, mut world: DeferredWorld| {
            let read = || {
                let value = component.reflect(world.get_entity(event.entity).ok()?)?;
                let field = value.reflect_ref().as_tuple_struct().ok()?.field(0)?;
                handle.downcast_handle_untyped(field.try_as_reflect()?.as_any())
            };
            let named = read().map(|handle| handle.id());
            world.resource_mut::<SceneWatch>().named.extend(named);
        });
        world.spawn(observer.with_component(id));
    }
}

fn handle_component(
    registration: &TypeRegistration,
    registry: &TypeRegistry,
) -> Option<(ReflectComponent, ReflectHandle)> {
    let fields =
        registration.type_info().as_tuple_struct().ok().filter(|fields| fields.field_len() == 1)?;
    let handle = registry.get_type_data::<ReflectHandle>(fields.field_at(0)?.type_id())?;
    Some((registration.data::<ReflectComponent>()?.clone(), handle.clone()))
}

impl SceneWatch {
    /// Notes that something is about to ask for pipelines, as a material with a new layout does.
    pub fn expect_pipelines(&mut self) {
        self.frames_to_go = CALM_FRAMES;
    }

    /// Lets a frame pass, and says whether pipelines may still be asked for.
    pub fn is_waiting(world: &mut World, has_pending_work: bool) -> bool {
        let mut watch = world.resource_mut::<Self>();
        if watch.frames_to_go == 0 && watch.named.is_empty() {
            return false;
        }
        let (named, mut loading) =
            (std::mem::take(&mut watch.named), std::mem::take(&mut watch.loading));
        loading.extend(named.iter().flat_map(|asset| dependencies_made_in_code(*asset, world)));
        loading.extend(named);
        let server = world.resource::<AssetServer>();
        loading.retain(|asset| {
            server.get_load_states(*asset).is_some_and(|(own, _, dependencies)| {
                own.is_loading() || own.is_loaded() && dependencies.is_loading()
            })
        });

        let mut watch = world.resource_mut::<Self>();
        // One pipeline may lead to the next, so the wait starts again while anything is pending.
        watch.frames_to_go = match !loading.is_empty() || watch.frames_to_go > 0 && has_pending_work
        {
            true => CALM_FRAMES,
            false => watch.frames_to_go.saturating_sub(1),
        };
        watch.loading = loading;
        watch.frames_to_go > 0
    }
}

/// The assets that an asset which was made in code refers to. The asset server knows nothing of them.
fn dependencies_made_in_code(asset: UntypedAssetId, world: &World) -> Vec<UntypedAssetId> {
    let mut found = Vec::new();
    if let Some(registry) = world.get_resource::<AppTypeRegistry>().map(|registry| registry.read())
        && !world.resource::<AssetServer>().is_managed(asset)
        && let Some(assets) = registry.get_type_data::<ReflectAsset>(asset.type_id())
        && let Some(value) = assets.get(world, asset)
    {
        find_handles(value.as_partial_reflect(), DEEPEST_HANDLE, &registry, &mut found);
    }
    found
}

fn find_handles(
    value: &dyn PartialReflect,
    depth: usize,
    registry: &TypeRegistry,
    found: &mut Vec<UntypedAssetId>,
) {
    let fields: Vec<&dyn PartialReflect> = match value.reflect_ref() {
        ReflectRef::Struct(value) => {
            (0..value.field_len()).filter_map(|index| value.field_at(index)).collect()
        }
        ReflectRef::Enum(variant) => {
            if let Some(any) = value.try_as_reflect().map(Reflect::as_any)
                && let Some(handle) = registry.get_type_data::<ReflectHandle>(any.type_id())
            {
                return found.extend(handle.downcast_handle_untyped(any).map(|handle| handle.id()));
            }
            variant.iter_fields().map(|field| field.value()).collect()
        }
        _ => return,
    };
    for field in fields.into_iter().filter(|_| depth > 0) {
        find_handles(field, depth - 1, registry, found);
    }
}
