//! Takes in the pipelines that Bevy has queued, and hands it those that we have built.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    sync::{Arc, Mutex},
};

use bevy::{
    prelude::*,
    render::render_resource::{CachedPipelineState, CachedRenderPipelineId, PipelineCache},
};
use shader_kiln::Defs;

use super::{
    assets::ExtractedShaders,
    convert,
    imports::Imports,
    patience::{self, Patience, is_blit},
    plan::{CacheModel, CacheView, Content},
    proxy::{Answers, Expected},
    stubs::Stubs,
    variants,
};
use crate::{
    assets::ShaderId,
    coordinator::{Coordinator, Message, QueuedPipeline},
    jobs::{Priority, Product},
    pipeline::MaterialKind,
    sync::lock,
    tracker::PipelineId,
};

/// The state of one pipeline cache. A recovery of the renderer replaces both.
#[derive(Resource)]
pub(super) struct Feeder {
    pub model: CacheModel,
    has_taken_eager: bool,
    patience: Patience,
    /// The pipelines whose last offer Bevy does not have yet.
    undelivered: BTreeSet<PipelineId>,
    /// The changes of pipeline that objects have made in this frame.
    pub moves: BTreeSet<Move>,
    stubs: Stubs,
    imports: Imports,
    answers: Arc<Mutex<Answers>>,
}

/// An object's change from one pipeline to another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub old: PipelineId,
    pub new: PipelineId,
}

/// Takes in the pipelines that were queued while the renderer started. No view has asked for those.
pub(super) fn take_eager_pipelines(
    mut feeder: If<ResMut<Feeder>>,
    mut cache: ResMut<PipelineCache>,
    coordinator: Res<Coordinator>,
) {
    if !std::mem::replace(&mut feeder.has_taken_eager, true) {
        feeder.take_queued(&mut cache, &coordinator, Priority::Eager);
        // A second turn takes the waiting pipelines from an error back to `Queued`.
        cache.process_queue();
    }
}

/// Takes in this frame's new pipelines, and hands Bevy those that are ready.
pub(super) fn serve_pipelines(
    mut feeder: If<ResMut<Feeder>>,
    mut cache: ResMut<PipelineCache>,
    mut extracted: ResMut<ExtractedShaders>,
    coordinator: Res<Coordinator>,
) {
    #[cfg(feature = "bench")]
    let _time = crate::bench::Stopwatch::start();
    let feeder = &mut **feeder;
    // A changed module makes the cache drop its importers, which may have stubs to get through.
    if feeder.imports.update(&mut cache, &mut feeder.stubs, &mut extracted) {
        let has_offer = |id: &PipelineId| feeder.model.pipelines[*id].offer.is_some();
        feeder.undelivered.extend(feeder.model.users_of_shaders().filter(has_offer));
    }
    feeder.take_queued(&mut cache, &coordinator, Priority::Needed);
    feeder.patience.wait(&feeder.model, &coordinator);
    let moves = feeder.moves.iter().filter(|moved| is_built(&cache, moved.old));
    patience::wait_for_new_layouts(
        moves.map(|moved| (moved.old, moved.new)),
        &feeder.model,
        &coordinator,
    );
    for (id, offer) in coordinator.take_offers() {
        if matches!(offer, Some(Product::LeftToBevy(_))) {
            feeder.imports.copy_modules(&mut cache, &mut feeder.stubs, &extracted);
        }
        feeder.model.set_offer(id, offer);
        feeder.undelivered.insert(id);
        lock(&feeder.answers).forget(id);
    }
    let mut urgent = HashSet::new();
    for Move { old, new } in std::mem::take(&mut feeder.moves) {
        if is_built(&cache, old) {
            urgent.insert(new);
        }
        if feeder.model.stand_in(new, old) {
            feeder.undelivered.insert(new);
        }
    }
    if !feeder.undelivered.is_empty() {
        let delivered = feeder.deliver(&mut cache, &extracted, &urgent);
        let answers = lock(&feeder.answers);
        coordinator.send_all(delivered.into_iter().map(|pipeline| {
            let is_built = is_built(&cache, pipeline) && !answers.has_failed_to_join(pipeline);
            Message::Delivered { pipeline, is_built }
        }));
    }
    feeder.hide_closed_gates(&mut cache);
}

/// This does not look at the kind of pipeline, so it serves for compute pipelines too.
fn state_of(cache: &PipelineCache, id: PipelineId) -> &CachedPipelineState {
    cache.get_render_pipeline_state(CachedRenderPipelineId::new(id))
}

fn is_built(cache: &PipelineCache, id: PipelineId) -> bool {
    matches!(state_of(cache, id), CachedPipelineState::Ok(_))
}

impl CacheView for (&PipelineCache, &ExtractedShaders) {
    fn is_built(&self, pipeline: PipelineId) -> bool {
        is_built(self.0, pipeline)
    }

    fn shader(&self, slot: ShaderId) -> Option<Arc<Shader>> {
        self.1.shaders.get(&variants::source_of(slot)).cloned()
    }
}

impl Feeder {
    pub fn new(answers: Arc<Mutex<Answers>>, global_defs: &Defs, is_synchronous: bool) -> Self {
        Self {
            model: CacheModel::default(),
            has_taken_eager: false,
            patience: Patience::new(is_synchronous),
            undelivered: BTreeSet::new(),
            moves: BTreeSet::new(),
            stubs: Stubs::default(),
            imports: Imports::new(convert::to_bevy_defs(global_defs)),
            answers,
        }
    }

    /// Whether Bevy draws with any pipeline that is a stand-in, or that is about to be replaced.
    pub fn has_outdated_pipelines(&self, cache: &PipelineCache) -> bool {
        self.model.pipelines.iter().enumerate().any(|(id, cached)| {
            let is_current =
                cached.offer.is_some() && !cached.has_stand_in && !self.undelivered.contains(&id);
            !is_current && is_built(cache, id)
        })
    }

    /// Keeps other systems from seeing the error that a closed gate gives a compute pipeline. Code that
    /// follows Bevy's own example panics on it.
    ///
    /// Each turn of the cache takes a waiting pipeline from `Queued` to that error, or back. Bevy's
    /// own turn comes next, so the pipelines must be left in the error.
    fn hide_closed_gates(&self, cache: &mut PipelineCache) {
        let is_gated = |id: &PipelineId| {
            let cached = self.model.pipelines.get(*id);
            cached.is_some_and(|cached| {
                cached.pipeline.state.draw.is_none() && self.model.has_stub(cached.slots[0])
            })
        };
        let is_queued = |id| matches!(state_of(cache, id), CachedPipelineState::Queued);
        if cache.waiting_pipelines().filter(is_gated).any(is_queued) {
            cache.process_queue();
        }
    }

    /// The cache lists a new pipeline only once it has tried it, which the closed gates make fail.
    fn take_queued(
        &mut self,
        cache: &mut PipelineCache,
        coordinator: &Coordinator,
        priority: Priority,
    ) {
        cache.process_queue();
        let mut messages = Vec::new();
        for cached in cache.pipelines().skip(self.model.pipelines.len()) {
            let (pipeline, slots) = convert::pipeline(&cached.descriptor);
            let (pipeline, shaders) =
                (Arc::new(pipeline), slots.iter().copied().map(variants::source_of).collect());
            self.model.add(pipeline.clone(), slots);
            let priority = match pipeline.material {
                _ if is_blit(&pipeline) => Priority::Blocking,
                Some(MaterialKind::Mesh3d) => priority.max(Priority::NeededForMeshes),
                _ => priority,
            };
            messages.push(Message::PipelineQueued(QueuedPipeline { pipeline, shaders, priority }));
        }
        if !messages.is_empty() {
            coordinator.send_all(messages);
        }
    }

    /// Brings Bevy's pipelines in line with their offers where it can, and says which it has.
    /// The `urgent` ones have objects that were drawn in the last frame.
    fn deliver(
        &mut self,
        cache: &mut PipelineCache,
        extracted: &ExtractedShaders,
        urgent: &HashSet<PipelineId>,
    ) -> Vec<PipelineId> {
        let mut delivered = self.withdraw(cache);
        let plan = self.model.plan(&self.undelivered, urgent, &(&*cache, extracted));
        for id in plan.delivered {
            self.undelivered.remove(&id);
            delivered.push(id);
        }
        // A pipeline whose own shader Bevy fails to compile never reaches the proxy, and those behind
        // it get the wrong answers. So once such a one is known, all is done again without it.
        let mut failing = HashSet::new();
        while !plan.slots.is_empty() {
            let known = failing.len();
            self.set_slots(cache, extracted, &plan.slots);
            // A waiting pipeline is tried in every other turn.
            for _ in 0..2 {
                self.take_turn(cache, &plan.slots, &mut failing);
            }
            self.stubs.close_all(cache);
            if failing.len() == known {
                break;
            }
        }
        delivered
    }

    /// Deals with the pipelines that have nothing to draw with, as far as that needs no open gate.
    fn withdraw(&mut self, cache: &mut PipelineCache) -> Vec<PipelineId> {
        let mut done = Vec::new();
        for id in self.undelivered.iter().copied() {
            let pipeline = &self.model.pipelines[id];
            if pipeline.is_usable() {
                continue;
            }
            if is_built(cache, id) {
                match self.model.unused_slot_of(id) {
                    Some(slot) => {
                        cache.remove_shader(slot);
                        self.model.set_content(slot, Content::Empty);
                    }
                    // Others need its slots, so they are opened and the proxy refuses it.
                    None if pipeline.offer.is_some() => continue,
                    None => {}
                }
            }
            done.push(id);
        }
        done.iter().for_each(|id| _ = self.undelivered.remove(id));
        done
    }

    fn set_slots(
        &mut self,
        cache: &mut PipelineCache,
        extracted: &ExtractedShaders,
        slots: &HashSet<ShaderId>,
    ) {
        for slot in slots.iter().copied() {
            let Some(content) = self.model.due_content(slot, &(&*cache, extracted)) else {
                continue;
            };
            match &content {
                Content::Empty => cache.remove_shader(slot),
                Content::Stub => self.stubs.open(cache, slot),
                Content::Shader(shader) => {
                    self.imports.set_shader(cache, &mut self.stubs, slot, shader)
                }
            }
            self.model.set_content(slot, content);
        }
    }

    /// Has the cache try its queued pipelines, with the proxy ready for each that will get through.
    fn take_turn(
        &mut self,
        cache: &mut PipelineCache,
        open: &HashSet<ShaderId>,
        failing: &mut HashSet<PipelineId>,
    ) {
        let (mut expected, mut mixed, mut is_order_certain) = (VecDeque::new(), Vec::new(), true);
        let is_queued = |id: &_| matches!(state_of(cache, *id), CachedPipelineState::Queued);
        for id in cache.waiting_pipelines().filter(is_queued) {
            let cached = &self.model.pipelines[id];
            if self.model.gets_through(cached, open) {
                let is_stub: Vec<_> =
                    cached.slots.iter().map(|slot| self.model.has_stub(*slot)).collect();
                if is_stub.contains(&false) {
                    mixed.push(id);
                }
                if !failing.contains(&id) {
                    let (pipeline, product) = (cached.pipeline.clone(), cached.offer.clone());
                    expected.push_back(Expected { id, pipeline, product, is_stub });
                }
            } else if open.contains(&cached.slots[0]) {
                // Bevy compiles its first stub before it finds that the second is held back.
                is_order_certain = false;
            }
        }
        lock(&self.answers).expect(expected, is_order_certain && mixed.is_empty());
        cache.process_queue();
        lock(&self.answers).expect(VecDeque::new(), false);
        failing.extend(mixed.into_iter().filter(|id| !is_built(cache, *id)));
    }
}
