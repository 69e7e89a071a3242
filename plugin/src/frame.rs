//! The kiln's dealings with the main world, once a frame.

use bevy::{
    asset::{AssetId, AssetLoadFailedEvent},
    ecs::message::MessageCursor,
    prelude::*,
    shader::Source,
};
use shader_kiln::Severity;

use crate::{
    ShaderChanged, ShaderKiln, ShaderState, ShaderStatus,
    kiln::{Kiln, Order, State},
    loader::is_stock,
    render::Backlog,
};

/// How far the asset messages have been read.
#[derive(Default)]
pub(crate) struct AssetNews {
    events: MessageCursor<AssetEvent<Shader>>,
    failures: MessageCursor<AssetLoadFailedEvent<Shader>>,
}

impl AssetNews {
    pub fn tell(&mut self, world: &World, state: &mut State) {
        let assets = world.resource::<Assets<Shader>>();
        for event in self.events.read(world.resource()) {
            match *event {
                AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                    let Some(shader) = assets.get(id) else { continue };
                    warn_if_missed(world, id, shader);
                    state.asset_set(id, shader);
                }
                AssetEvent::Removed { id } | AssetEvent::Unused { id } => state.forget(id),
                AssetEvent::LoadedWithDependencies { .. } => {}
            }
        }
        for failure in
            self.failures.read(world.resource()).filter(|failure| !is_stock(&failure.path))
        {
            state.load_failed(failure.id, &failure.path);
        }
        state.give_up_on_modules();
    }
}

fn warn_if_missed(world: &World, id: AssetId<Shader>, shader: &Shader) {
    if let Source::Glsl(..) = &shader.source
        && let Some(path) = world.resource::<AssetServer>().get_path(id)
    {
        warn!(
            "Bevy's own loader took {path}. Add ShaderKilnPlugin before the plugin that loads it."
        );
    }
}

/// The whole of a frame's dealings, for an app that has no renderer.
pub(crate) fn without_renderer(world: &mut World, mut news: Local<AssetNews>) {
    world.resource::<Kiln>().with(|state| news.tell(world, state));
    report(world, &Backlog::default(), true);
}

/// Tells the game what has changed, and gives the orders for the pipeline cache.
pub(crate) fn report(world: &mut World, backlog: &Backlog, is_new_backlog: bool) -> Vec<Order> {
    let was_settled = world.resource::<ShaderKiln>().is_settled();
    let (output, figures) = world.resource::<Kiln>().with(|state| {
        let output = state.take_output();
        let is_working = state.is_working() || !output.orders.is_empty();
        let is_quiet = was_settled
            && !is_working
            && !is_new_backlog
            && output.statuses.is_empty()
            && output.gone.is_empty();
        let figures = (!is_quiet).then(|| {
            let mut progress = state.progress(&backlog.unbuilt, &backlog.broken);
            progress.pending = progress.pending.max(is_working.into());
            (state.counters(), progress)
        });
        (output, figures)
    });
    for (id, shader) in output.assets {
        // If the id is stale, the asset is gone, and the event that says so is on its way.
        let _ = world.resource_mut::<Assets<Shader>>().insert(id, shader);
    }
    let server = world.resource::<AssetServer>();
    output
        .reloads
        .into_iter()
        .filter_map(|id| server.get_path(id))
        .for_each(|path| server.reload(path));
    let mut public = world.resource_mut::<ShaderKiln>();
    // Writing only on a difference keeps change detection useful to the game.
    if let Some(figures) = figures.filter(|figures| *figures != (public.counters, public.progress))
    {
        (public.counters, public.progress) = figures;
    }
    if !output.gone.is_empty() {
        public.shaders.retain(|_, status| !output.gone.contains(&status.id));
    }
    for status in &output.statuses {
        log(&public, status);
        public.shaders.insert(status.path.clone(), status.clone());
    }
    let verdicts =
        output.statuses.into_iter().filter(|status| status.state != ShaderState::Pending);
    for status in verdicts {
        world.write_message(ShaderChanged { status });
    }
    output.orders
}

fn log(public: &ShaderKiln, new: &ShaderStatus) {
    // A fault in an include is logged once, not once for every shader that includes it.
    let is_new =
        |diagnostic| !public.shaders().any(|status| status.diagnostics.contains(diagnostic));
    for diagnostic in new.diagnostics.iter().filter(|diagnostic| is_new(diagnostic)) {
        match diagnostic.severity {
            Severity::Error => error!("\n{diagnostic}"),
            _ => warn!("\n{diagnostic}"),
        }
    }
    let Some(old) = public.status(&new.path) else { return };
    let had_errors = matches!(old.state, ShaderState::Failed | ShaderState::Rejected);
    match new.state {
        ShaderState::Ready if old.in_use || had_errors => info!("Reloaded {}", new.path),
        ShaderState::Failed | ShaderState::Rejected if new.in_use && old.in_use => {
            info!("Keeping the last good version of {}", new.path);
        }
        _ => {}
    }
}
