//! Everything that touches Bevy's render internals.
//!
//! Bevy gives no way to look at a pipeline before it is created, but it does retry one whose shader
//! is missing. So the game's shaders are kept from the pipeline cache until a pipeline has asked
//! for one and the two have been checked together.

#[cfg(any(target_arch = "wasm32", feature = "bench"))]
mod browser;
mod errors;
mod gpu;
#[cfg(feature = "pbr")]
pub(crate) mod materials;
mod pipeline;
mod recorded;
mod spirv_path;
mod trial;
mod variant;

use bevy::{
    ecs::message::MessageCursor,
    prelude::*,
    render::{
        Render, RenderStartup, RenderSystems,
        render_resource::{CachedPipelineState, CachedRenderPipelineId, PipelineCache},
    },
};
use shader_kiln::Target;

#[cfg(feature = "bench")]
pub use browser::BrowserTexts;
pub(crate) use errors::take_over_errors;
pub(crate) use gpu::Gpu;
pub(crate) use pipeline::{MaterialKind, Pipeline, PipelineStage};
pub(crate) use spirv_path::SpirvPath;
#[cfg(feature = "bench")]
pub(crate) use variant::name_entry_points;
pub use variant::{AnyPipelineDescriptor, use_variants};

use crate::{
    defs,
    frame::{self, AssetNews},
    kiln::{Kiln, Order, State},
};

/// The pipelines that Bevy has not built.
#[derive(Default, PartialEq)]
pub(crate) struct Backlog {
    /// It is still trying these. Sorted.
    pub unbuilt: Vec<usize>,
    /// It has given up on these.
    pub broken: Vec<usize>,
}

/// What the render world and the step between frames tell each other.
#[derive(Resource, Default)]
struct Handover {
    /// The renderer has started with a new device and a new pipeline cache.
    is_fresh: bool,
    has_new_shaders: bool,
    /// Pipelines that were working until their shaders were replaced.
    dropped: Vec<usize>,
}

/// Wraps the step in which both worlds stand still.
pub(crate) fn install(
    render_app: &mut SubApp,
    narrow_to: Option<Target>,
    allows_passthrough: bool,
) {
    let start = move |world: &mut World| {
        #[cfg(any(target_arch = "wasm32", feature = "bench"))]
        browser::install(world);
        world.insert_resource(SpirvPath::of(
            world.resource(),
            world.resource(),
            allows_passthrough,
        ));
        world.resource_mut::<Handover>().is_fresh = true;
    };
    render_app
        .init_resource::<Handover>()
        .add_systems(RenderStartup, start)
        .add_systems(Render, rebuild.in_set(RenderSystems::ExtractCommands));

    let mut extract = render_app.take_extract();
    let (mut news, mut backlog) = (AssetNews::default(), Backlog::default());
    render_app.set_extract(move |main, render| {
        #[cfg(feature = "bench")]
        let before = crate::bench::Stopwatch::start();
        let hidden = main.resource::<Kiln>().with(|state| {
            news.tell(main, state);
            own_events(main, state)
        });
        let hidden = swap_events(main, hidden);
        #[cfg(feature = "bench")]
        drop(before);
        if let Some(extract) = &mut extract {
            extract(main, render);
        }
        #[cfg(feature = "bench")]
        let _after = crate::bench::Stopwatch::start();
        swap_events(main, hidden);

        let is_fresh = std::mem::take(&mut render.resource_mut::<Handover>().is_fresh);
        let Some(cache) = render.get_resource::<PipelineCache>() else { return };
        let added = main.resource::<Kiln>().with(|state| {
            if is_fresh {
                state.start_over(Gpu::new(
                    render.resource(),
                    render.resource(),
                    *render.resource(),
                    narrow_to.as_ref(),
                ));
            }
            survey(cache, state)
        });
        let is_new_backlog = backlog.update(cache) || added;
        let orders = frame::report(main, &backlog, is_new_backlog);
        deliver(render, orders, &backlog);
    });
}

/// For each event that would send one of the game's shaders to the pipeline cache: its place, and
/// an event that does nothing there.
fn own_events(world: &World, state: &State) -> Vec<(usize, AssetEvent<Shader>)> {
    let mut cursor = MessageCursor::<AssetEvent<Shader>>::default();
    let harmless = |(place, event): (usize, &AssetEvent<Shader>)| match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } if state.owns(id) => {
            Some((place, AssetEvent::LoadedWithDependencies { id }))
        }
        _ => None,
    };
    cursor.read(world.resource()).enumerate().filter_map(harmless).collect()
}

/// Puts events in their places, and gives those that were there.
fn swap_events(
    world: &mut World,
    mut events: Vec<(usize, AssetEvent<Shader>)>,
) -> Vec<(usize, AssetEvent<Shader>)> {
    if !events.is_empty() {
        let mut messages = world.resource_mut::<Messages<AssetEvent<Shader>>>();
        let mut cursor = MessageCursor::default();
        let mut all: Vec<_> = cursor.read_mut(messages.bypass_change_detection()).collect();
        for (place, event) in &mut events {
            std::mem::swap(all[*place], event);
        }
    }
    events
}

/// Tells the kiln of new pipelines. Says whether there were any.
fn survey(cache: &PipelineCache, state: &mut State) -> bool {
    let known = state.pipeline_count();
    for (index, cached) in cache.pipelines().enumerate().skip(known) {
        state.add_pipeline(Pipeline::new(index, &cached.descriptor));
    }
    state.pipeline_count() > known
}

impl Backlog {
    /// Says whether anything changed.
    fn update(&mut self, cache: &PipelineCache) -> bool {
        let mut unbuilt: Vec<usize> = cache.waiting_pipelines().collect();
        unbuilt.sort_unstable();
        if unbuilt == self.unbuilt {
            return false;
        }
        let is_broken = |index: &usize, state: &CachedPipelineState| {
            matches!(state, CachedPipelineState::Err(_)) && unbuilt.binary_search(index).is_err()
        };
        let states = cache.pipelines().map(|cached| &cached.state).enumerate();
        self.broken = states
            .filter(|(index, state)| is_broken(index, state))
            .map(|(index, _)| index)
            .collect();
        self.unbuilt = unbuilt;
        true
    }
}

fn deliver(render: &mut World, orders: Vec<Order>, backlog: &Backlog) {
    if orders.is_empty() {
        return;
    }
    let global_defs = defs::to_bevy(&gpu::bevy_defs(render.resource(), render.resource()));
    let mut cache = render.resource_mut::<PipelineCache>();
    for order in orders {
        match order {
            Order::Set(id, mut shader) => {
                shader.shader_defs.extend_from_slice(&global_defs);
                cache.set_shader(id, *shader);
            }
            Order::Remove(id) => cache.remove_shader(id),
        }
    }
    let dropped =
        cache.waiting_pipelines().filter(|index| backlog.unbuilt.binary_search(index).is_err());
    let dropped: Vec<usize> = dropped.collect();
    let mut handover = render.resource_mut::<Handover>();
    handover.has_new_shaders = true;
    handover.dropped.extend(dropped);
}

/// Bevy drops a working pipeline as soon as its shader changes, and its objects would blink until
/// the new one is built. The trial has just built the same pipeline, so the wait is short.
fn rebuild(mut handover: ResMut<Handover>, mut cache: ResMut<PipelineCache>) {
    if !std::mem::take(&mut handover.has_new_shaders) {
        return;
    }
    // A pipeline that lacked its shader takes up to three turns to be tried again.
    cache.process_queue();
    cache.process_queue();
    let count = cache.pipelines().count();
    for index in handover.dropped.drain(..).filter(|index| *index < count) {
        // This does not look at the kind of pipeline, so it serves for compute too.
        cache.block_on_render_pipeline(CachedRenderPipelineId::new(index));
    }
}
