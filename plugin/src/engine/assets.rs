//! Sends every shader asset to the coordinator, and none to Bevy's pipeline cache.

use std::{collections::HashMap, sync::Arc};

use bevy::{
    asset::AssetLoadFailedEvent,
    ecs::schedule::SystemWithAccess,
    prelude::*,
    render::{Extract, render_asset::extract_render_asset_bytes_per_frame},
};

use super::{convert, loader::is_left_to_bevys_loader, version};
use crate::{
    assets::{ShaderId, path_text},
    coordinator::{Coordinator, Message},
};

/// Tells the coordinator of the shader assets that have come, changed and gone.
pub(super) fn read_assets(
    mut events: MessageReader<AssetEvent<Shader>>,
    mut failures: MessageReader<AssetLoadFailedEvent<Shader>>,
    assets: Res<Assets<Shader>>,
    server: Res<AssetServer>,
    coordinator: Res<Coordinator>,
) {
    #[cfg(feature = "bench")]
    let _time = crate::bench::Stopwatch::start();
    let mut messages = Vec::new();
    for event in events.read() {
        match *event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                let Some(shader) = assets.get(id) else { continue };
                if version::is_better_loaded_by_us(shader)
                    && let Some(path) = server.get_path(id)
                {
                    warn!(
                        "Bevy's own loader took {path}. Add ShaderKilnPlugin before the plugin that loads it."
                    );
                }
                let (fingerprint, shader) =
                    (convert::fingerprint(shader), convert::foreign_shader(shader));
                messages.push(Message::AssetSet { id, fingerprint, shader });
            }
            AssetEvent::Removed { id } | AssetEvent::Unused { id } => {
                messages.push(Message::AssetDropped(id))
            }
            AssetEvent::LoadedWithDependencies { .. } => {}
        }
    }
    for failure in failures.read().filter(|failure| !is_left_to_bevys_loader(&failure.path)) {
        messages.push(Message::LoadFailed { id: failure.id, path: path_text(&failure.path) });
    }
    if !messages.is_empty() {
        coordinator.send_all(messages);
    }
}

/// The render world's copy of the shader assets, for the pipelines that are left to Bevy.
#[derive(Resource, Default)]
pub(super) struct ExtractedShaders {
    pub shaders: HashMap<ShaderId, Arc<Shader>>,
    /// The shaders that have come, changed or gone since the feeder last looked.
    pub changed: Vec<ShaderId>,
}

/// Puts our system in the place of `PipelineCache::extract_shaders`.
///
/// That system is private, so it is found by its place: `RenderPlugin` adds it right after a public
/// one. Hiding the asset events from it instead would hide them from other crates too.
pub(super) fn withhold_shaders(render_app: &mut SubApp) {
    render_app.init_resource::<ExtractedShaders>().edit_schedule(ExtractSchedule, |schedule| {
        let systems = &mut schedule.graph_mut().systems;
        let neighbour = IntoSystem::into_system(extract_render_asset_bytes_per_frame).system_type();
        let after =
            systems.iter().skip_while(|(_, system, _)| system.system_type() != neighbour).nth(1);
        match after.map(|(key, ..)| key).and_then(|key| systems.get_mut(key)) {
            Some(bevys) => {
                *bevys = SystemWithAccess::new(Box::new(IntoSystem::into_system(extract_shaders)))
            }
            None => error!("ShaderKilnPlugin does not work with this version of Bevy's renderer."),
        }
    });
}

fn extract_shaders(
    mut extracted: ResMut<ExtractedShaders>,
    assets: Extract<Res<Assets<Shader>>>,
    mut events: Extract<MessageReader<AssetEvent<Shader>>>,
) {
    for event in events.read() {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id }) =
            *event
        else {
            continue;
        };
        match assets.get(id) {
            // A copy that held the handles of its imports would keep them loaded.
            Some(shader) => extracted
                .shaders
                .insert(id, Arc::new(Shader { file_dependencies: Vec::new(), ..shader.clone() })),
            None => extracted.shaders.remove(&id),
        };
        extracted.changed.push(id);
    }
}
