//! Tells the game, once a frame, what has become of its shaders.

use bevy::prelude::*;
use shader_kiln::Severity;

use crate::{
    assets::SharedPacks,
    coordinator::{Coordinator, Report},
    engine,
    layouts::Layouts,
    scene::SceneWatch,
    status::{Progress, ShaderChanged, ShaderKiln, ShaderState, ShaderStatus},
};

/// Applies the coordinator's report. `reported` is the progress in the last one.
pub(crate) fn update_status(world: &mut World, mut reported: Local<Progress>) {
    #[cfg(feature = "bench")]
    let _time = crate::bench::Stopwatch::start();
    let coordinator = world.resource::<Coordinator>().clone();
    if let Some(report) = coordinator.take_report() {
        *reported = report.progress;
        apply(world, report);
    }
    let mut progress = *reported;
    if SceneWatch::is_waiting(world, progress.pending > 0) {
        progress.pending = progress.pending.max(1);
    }
    // Writing only on a difference keeps change detection useful to the game.
    let mut kiln = world.resource_mut::<ShaderKiln>();
    if kiln.progress != progress {
        kiln.progress = progress;
        if kiln.is_settled() {
            coordinator.end_loading();
        }
    }
}

fn apply(world: &mut World, report: Report) {
    let server = world.resource::<AssetServer>().clone();
    for (id, asset) in report.assets {
        let shader = engine::to_bevy_shader(asset, |path| server.load(path.to_owned()));
        // If the id is stale, the asset is gone, and the event that says so is on its way.
        let _ = world.resource_mut::<Assets<Shader>>().insert(id, shader);
    }
    for path in report.reloads.into_iter().filter_map(|id| server.get_path(id)) {
        server.reload(path);
    }

    for path in report.saved_manifests {
        server.reload(std::path::PathBuf::from(path));
    }
    for (key, layout) in report.layouts {
        let layouts = &mut world.resource_mut::<Layouts>().0;
        match layout {
            Some(layout) => layouts.insert(key, Some(layout)),
            None => layouts.remove(&key),
        };
        world.resource_mut::<SceneWatch>().expect_pipelines();
    }

    let packs = world.resource::<SharedPacks>().clone();
    let mut kiln = world.resource_mut::<ShaderKiln>();
    if kiln.counters != report.counters {
        kiln.counters = report.counters;
    }
    if !report.variants.is_empty() {
        kiln.variants.extend(report.variants);
    }
    if let Some(packs) = packs.get().filter(|packs| packs.errors != kiln.pack_errors) {
        kiln.pack_errors.clone_from(&packs.errors);
    }
    let mut changes = Vec::new();
    for (id, status) in report.statuses {
        let Some(status) = status else {
            kiln.remove(id);
            continue;
        };
        log(&kiln, &status);
        kiln.insert(status.clone());
        if status.state != ShaderState::Pending {
            changes.push(ShaderChanged { status });
        }
    }
    world.write_message_batch(changes);
}

fn log(kiln: &ShaderKiln, new: &ShaderStatus) {
    // A fault in an include is logged once, not once for every shader that includes it.
    let is_new = |diagnostic| !kiln.shaders().any(|status| status.diagnostics.contains(diagnostic));
    for diagnostic in new.diagnostics.iter().filter(|diagnostic| is_new(diagnostic)) {
        match diagnostic.severity {
            Severity::Error => error!("\n{diagnostic}"),
            _ => warn!("\n{diagnostic}"),
        }
    }
    let Some(old) = kiln.status_of(new.id) else { return };
    let had_errors = matches!(old.state, ShaderState::Failed | ShaderState::Rejected);
    match new.state {
        ShaderState::Ready if old.in_use || had_errors => info!("Reloaded {}", new.path),
        ShaderState::Failed | ShaderState::Rejected if new.in_use && old.in_use => {
            info!("Keeping the last good version of {}", new.path);
        }
        _ => {}
    }
}
