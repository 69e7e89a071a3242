//! Works out which shader ids to set in Bevy's cache, so that it takes the pipelines that are ready.
//!
//! A *slot* is an id under which the cache looks for a stage's shader. Setting one makes the cache
//! drop every pipeline that has used it, and lets every pipeline that waits for it through. So the
//! other slots of the dropped pipelines must be set too, and no pipeline may get through that we
//! have not finished. The one exception is made to keep an object on the screen: see [`CacheModel::plan`].

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use bevy::shader::Shader;

use super::variants;
use crate::{assets::ShaderId, jobs::Product, pipeline::Pipeline, tracker::PipelineId};

/// Bevy's pipelines and slots, as far as we have set them.
#[derive(Default)]
pub(super) struct CacheModel {
    pub pipelines: Vec<CachedPipeline>,
    slots: HashMap<ShaderId, Slot>,
}

pub(super) struct CachedPipeline {
    pub pipeline: Arc<Pipeline>,
    /// The slot of each stage.
    pub slots: Vec<ShaderId>,
    /// What it should draw with. It is `None` while we have nothing for it.
    pub offer: Option<Product>,
    /// Whether the offer is another pipeline's, to draw with until its own is built.
    pub has_stand_in: bool,
}

#[derive(Default)]
struct Slot {
    users: Vec<PipelineId>,
    /// How many stages need Bevy to compile the shader.
    left_to_bevy: usize,
    content: Content,
}

/// What a slot holds.
#[derive(Clone, Default)]
pub(super) enum Content {
    /// We have put nothing there.
    #[default]
    Empty,
    Stub,
    Shader(Arc<Shader>),
}

/// What the plan must know of the world.
pub(super) trait CacheView {
    /// Whether Bevy has a pipeline for this one now.
    fn is_built(&self, pipeline: PipelineId) -> bool;
    /// The asset that a slot stands for.
    fn shader(&self, slot: ShaderId) -> Option<Arc<Shader>>;
}

/// The slots to set together, and the pipelines that this delivers.
#[derive(Default)]
pub(super) struct Plan {
    pub slots: HashSet<ShaderId>,
    pub delivered: Vec<PipelineId>,
}

impl CachedPipeline {
    /// Whether we have something for it to draw with.
    pub fn is_usable(&self) -> bool {
        !matches!(self.offer, None | Some(Product::Refused))
    }

    /// The shader of each stage.
    pub fn shaders(&self) -> impl Iterator<Item = ShaderId> {
        self.slots.iter().copied().map(variants::source_of)
    }

    fn slots_left_to_bevy(&self) -> Vec<ShaderId> {
        let Some(Product::LeftToBevy(modules)) = &self.offer else { return Vec::new() };
        self.slots
            .iter()
            .zip(modules)
            .filter(|(_, ours)| ours.is_none())
            .map(|(slot, _)| *slot)
            .collect()
    }
}

impl CacheModel {
    pub fn add(&mut self, pipeline: Arc<Pipeline>, slots: Vec<ShaderId>) {
        for slot in &slots {
            self.slots.entry(*slot).or_default().users.push(self.pipelines.len());
        }
        self.pipelines.push(CachedPipeline { pipeline, slots, offer: None, has_stand_in: false });
    }

    pub fn set_offer(&mut self, id: PipelineId, offer: Option<Product>) {
        for slot in self.pipelines[id].slots_left_to_bevy() {
            self.slots.entry(slot).or_default().left_to_bevy -= 1;
        }
        (self.pipelines[id].offer, self.pipelines[id].has_stand_in) = (offer, false);
        for slot in self.pipelines[id].slots_left_to_bevy() {
            self.slots.entry(slot).or_default().left_to_bevy += 1;
        }
    }

    /// Lets a pipeline that has nothing yet draw with another's, and says whether that one fits. It
    /// must be of the same shaders, since others would misread the material's buffers.
    pub fn stand_in(&mut self, new: PipelineId, old: PipelineId) -> bool {
        let (Some(waiting), Some(working)) = (self.pipelines.get(new), self.pipelines.get(old))
        else {
            return false;
        };
        match (&waiting.offer, &working.offer) {
            (None, Some(Product::Pipeline(linked)))
                if waiting.shaders().eq(working.shaders())
                    && linked.key.state.fits_draws_of(&waiting.pipeline.state) =>
            {
                self.set_offer(new, Some(Product::Pipeline(linked.clone())));
                self.pipelines[new].has_stand_in = true;
                true
            }
            _ => false,
        }
    }

    pub fn set_content(&mut self, slot: ShaderId, content: Content) {
        self.slots.entry(slot).or_default().content = content;
    }

    pub fn has_stub(&self, slot: ShaderId) -> bool {
        matches!(self.slots[&slot].content, Content::Stub)
    }

    /// The pipelines with a stage that Bevy compiles.
    pub fn users_of_shaders(&self) -> impl Iterator<Item = PipelineId> {
        let slots = self.slots.values().filter(|slot| slot.left_to_bevy > 0);
        slots.flat_map(|slot| &slot.users).copied()
    }

    /// What a slot should be set to. It is `None` if the slot is left to Bevy and is right as it is.
    pub fn due_content(&self, id: ShaderId, view: &impl CacheView) -> Option<Content> {
        let slot = &self.slots[&id];
        if slot.left_to_bevy == 0 {
            return Some(Content::Stub);
        }
        match (view.shader(id), &slot.content) {
            (Some(wanted), Content::Shader(held)) if Arc::ptr_eq(&wanted, held) => None,
            (Some(wanted), _) => Some(Content::Shader(wanted)),
            // Another crate may have put a shader there itself.
            (None, Content::Empty) => None,
            (None, _) => Some(Content::Empty),
        }
    }

    /// A slot of this pipeline's that can be emptied, since no pipeline in it has anything to draw.
    pub fn unused_slot_of(&self, id: PipelineId) -> Option<ShaderId> {
        let is_unused = |slot: &&ShaderId| self.users(**slot).all(|(_, user)| !user.is_usable());
        self.pipelines[id].slots.iter().find(is_unused).copied()
    }

    /// Whether Bevy gets as far as asking the proxy for a pipeline while these slots are open.
    pub fn gets_through(&self, pipeline: &CachedPipeline, open: &HashSet<ShaderId>) -> bool {
        let is_bevys = |slot: &ShaderId| {
            let Slot { left_to_bevy, content, .. } = &self.slots[slot];
            *left_to_bevy > 0 || matches!(content, Content::Shader(_)) && !open.contains(slot)
        };
        !pipeline.slots.iter().all(is_bevys)
            && pipeline.slots.iter().all(|slot| is_bevys(slot) || open.contains(slot))
    }

    /// The plan that delivers as many of these pipelines as can be delivered now.
    ///
    /// Objects would vanish without the `urgent` ones, so those do not wait for other materials. An
    /// unfinished material that gets through with them draws nothing, just as if it were still waiting.
    pub fn plan(
        &self,
        undelivered: &BTreeSet<PipelineId>,
        urgent: &HashSet<PipelineId>,
        view: &impl CacheView,
    ) -> Plan {
        let (mut plan, mut blocked) = (Plan::default(), HashSet::new());
        for id in undelivered {
            let (own_slots, is_urgent) = (&self.pipelines[*id].slots, urgent.contains(id));
            if !is_urgent && blocked.contains(own_slots) {
                continue;
            }
            let added = self.add_with_consequences(own_slots, &mut plan.slots, view);
            let mut affected = added.iter().flat_map(|slot| self.users(*slot));
            let must_wait = |user: &CachedPipeline| {
                user.offer.is_none() && !(is_urgent && user.pipeline.material.is_some())
            };
            if affected.any(|(_, user)| must_wait(user) && self.gets_through(user, &plan.slots)) {
                added.iter().for_each(|slot| _ = plan.slots.remove(slot));
                blocked.insert(own_slots);
            } else {
                plan.delivered.push(*id);
            }
        }
        plan
    }

    /// Adds some slots to a set, with those of every pipeline that setting them would drop. It gives
    /// the slots that were new.
    fn add_with_consequences(
        &self,
        first: &[ShaderId],
        set: &mut HashSet<ShaderId>,
        view: &impl CacheView,
    ) -> Vec<ShaderId> {
        let (mut added, mut unvisited) = (Vec::new(), first.to_vec());
        while let Some(slot) = unvisited.pop() {
            if !set.contains(&slot) && self.due_content(slot, view).is_some() {
                set.insert(slot);
                added.push(slot);
                let dropped =
                    self.users(slot).filter(|(id, user)| user.is_usable() && view.is_built(*id));
                unvisited.extend(dropped.flat_map(|(_, user)| &user.slots));
            }
        }
        added
    }

    pub fn users(&self, slot: ShaderId) -> impl Iterator<Item = (PipelineId, &CachedPipeline)> {
        self.slots[&slot].users.iter().map(|id| (*id, &self.pipelines[*id]))
    }
}
