//! Answers Bevy's loads, and keeps each asset of the game's in step with its live version.

use std::collections::{HashMap, HashSet};

use crate::assets::{AssetCode, Fingerprint, ShaderAsset, ShaderId, ShaderSource};

/// Bevy keeps a file open while its loader waits. Past this many, a load is answered at once with
/// an empty asset, which is replaced when the shader has been compiled.
const MOST_WAITING: usize = 64;

#[derive(Default)]
pub(super) struct Loads {
    /// The loads that wait for their shader to be read.
    waiting: Vec<(ShaderId, async_channel::Sender<ShaderAsset>)>,
    assets: HashMap<ShaderId, AssetState>,
    /// The fingerprint of every asset that we have made.
    ours: HashSet<Fingerprint>,
    replacements: Vec<(ShaderId, ShaderAsset)>,
}

#[derive(Default)]
struct AssetState {
    /// The asset of the live version.
    wanted: Option<ShaderAsset>,
    /// What `Assets<Shader>` holds. It is `None` while that is nothing, or while an asset of ours is
    /// on its way there, which could land on top of a replacement.
    stored: Option<Fingerprint>,
}

impl Loads {
    pub fn add(
        &mut self,
        id: ShaderId,
        source: &ShaderSource,
        reply: async_channel::Sender<ShaderAsset>,
    ) {
        if self.waiting.len() < MOST_WAITING {
            self.waiting.push((id, reply));
        } else {
            let empty = self.hand_out(id, ShaderAsset::new(source, AssetCode::Empty));
            let _ = reply.try_send(empty);
        }
    }

    pub fn is_awaited(&self, id: ShaderId) -> bool {
        self.waiting.iter().any(|(waiting, _)| *waiting == id)
    }

    /// Answers the loads of a shader.
    ///
    /// A shader with errors loads all the same, as it does in stock Bevy. A failed asset would be
    /// loaded again by every material that names it, on every change to that material.
    pub fn answer(&mut self, id: ShaderId, asset: ShaderAsset) {
        let asset = self.hand_out(id, asset);
        for (_, reply) in self.waiting.extract_if(.., |(waiting, _)| *waiting == id) {
            let _ = reply.try_send(asset.clone());
        }
        self.assets.entry(id).or_default().wanted = Some(asset);
    }

    /// Whether an asset is one that we made, or a copy of one.
    pub fn is_ours(&self, fingerprint: Fingerprint) -> bool {
        self.ours.contains(&fingerprint)
    }

    /// Notes what `Assets<Shader>` now holds.
    pub fn set_stored(&mut self, id: ShaderId, fingerprint: Fingerprint) {
        self.assets.entry(id).or_default().stored = Some(fingerprint);
        self.replace_if_outdated(id);
    }

    /// Notes the asset of a shader's live version.
    pub fn set_wanted(&mut self, id: ShaderId, asset: ShaderAsset) {
        self.assets.entry(id).or_default().wanted = Some(asset);
        self.replace_if_outdated(id);
    }

    pub fn remove(&mut self, id: ShaderId) {
        self.waiting.retain(|(waiting, _)| *waiting != id);
        self.replacements.retain(|(replaced, _)| *replaced != id);
        self.assets.remove(&id);
    }

    pub fn take_replacements(&mut self) -> Vec<(ShaderId, ShaderAsset)> {
        std::mem::take(&mut self.replacements)
    }

    fn replace_if_outdated(&mut self, id: ShaderId) {
        if let Some(AssetState { wanted: Some(wanted), stored: Some(stored) }) =
            self.assets.get(&id)
            && wanted.fingerprint() != *stored
        {
            let asset = self.hand_out(id, wanted.clone());
            self.replacements.push((id, asset));
        }
    }

    fn hand_out(&mut self, id: ShaderId, asset: ShaderAsset) -> ShaderAsset {
        self.ours.insert(asset.fingerprint());
        self.assets.entry(id).or_default().stored = None;
        asset
    }
}
