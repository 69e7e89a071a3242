//! Counts the modules that the app has needed, by who needed each and where it came from.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy::log::{debug, error, warn};
use shader_kiln::{Defs, Diagnostic, Origin, Severity, cache::CacheKey};

use crate::{
    pipeline::Pipeline,
    snapshot::Snapshot,
    status::{Counters, ShaderVariant},
    sync::lock,
};

/// Who wants a module. That decides how it is counted, and whether a pack must have it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    /// A 3D material, a pipeline that went through `use_variants`, or one with a shader of the game's.
    Game,
    /// Any other pipeline of Bevy's or another crate's. A pack need not have its shaders.
    Engine,
    /// Nobody yet. It is made ahead of need.
    Prediction,
}

impl Demand {
    /// Who wants the modules of a pipeline that is needed now.
    pub fn of(pipeline: &Pipeline, snapshots: &[Arc<Snapshot>]) -> Self {
        let has_own_shader = snapshots.iter().any(|snapshot| !snapshot.source.is_foreign());
        if pipeline.has_variants || has_own_shader { Self::Game } else { Self::Engine }
    }
}

/// A module that is made ahead of need counts only once a pipeline asks for it, so that the
/// counters do not depend on how far prebuilding has come.
#[derive(Default)]
pub(crate) struct Tally(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    counters: Counters,
    modules: HashMap<CacheKey, CountedModule>,
    /// The variants that the game has not been told of, each with its shader's path and its defs.
    unreported: Vec<(CacheKey, String, Defs)>,
    /// The variants of Bevy's own shaders that no pack has, since they were last logged.
    engine_misses: Vec<Diagnostic>,
}

#[derive(Default)]
struct CountedModule {
    /// This is `None` until the job that made the module has said where it came from. Another job
    /// may find it in memory before that.
    origin: Option<Origin>,
    /// How long that job took to get it.
    duration: Duration,
    is_listed: bool,
    by_game: Use,
    by_engine: Use,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Use {
    #[default]
    Unwanted,
    Wanted,
    Counted,
}

impl Tally {
    pub fn counters(&self) -> Counters {
        lock(&self.0).counters
    }

    pub(super) fn add(&self, change: impl FnOnce(&mut Counters)) {
        change(&mut lock(&self.0).counters);
    }

    /// Notes which variant a module is that a pipeline has needed, unless that is known.
    pub(super) fn list(&self, key: CacheKey, path: &str, defs: impl FnOnce() -> Defs) {
        let is_listed =
            std::mem::replace(&mut lock(&self.0).modules.entry(key).or_default().is_listed, true);
        if !is_listed {
            let variant = (key, path.to_owned(), defs());
            lock(&self.0).unreported.push(variant);
        }
    }

    /// The variants that have been listed since the last call, and whose origin is known.
    pub fn take_new_variants(&self) -> Vec<ShaderVariant> {
        let Counts { modules, unreported, .. } = &mut *lock(&self.0);
        let made = |key: &CacheKey| {
            modules.get(key).and_then(|module| Some((module.origin?, module.duration)))
        };
        let known = unreported.extract_if(.., |(key, ..)| made(key).is_some());
        let variant = |(key, path, defs)| {
            made(&key).map(|(origin, duration)| ShaderVariant { path, defs, origin, duration })
        };
        known.filter_map(variant).collect()
    }

    pub(super) fn add_engine_miss(&self, miss: Diagnostic) {
        debug!("\n{miss}");
        lock(&self.0).engine_misses.push(miss);
    }

    /// Logs the misses in Bevy's own shaders as one message, since one recording mends them all.
    pub fn log_engine_misses(&self) {
        let misses = std::mem::take(&mut lock(&self.0).engine_misses);
        let Some(first) = misses.first() else { return };
        let names = misses.iter().filter_map(|miss| miss.file.rsplit('/').next());
        let names = Vec::from_iter(names.collect::<BTreeSet<_>>()).join(", ");
        let (count, help) = (misses.len(), first.help.as_deref().unwrap_or_default());
        let summary = format!(
            "[pack-miss] No pack has {count} of the variants of Bevy's own shaders ({names}): {help}. The log lists each at the debug level."
        );
        match first.severity {
            Severity::Error => error!("{summary}"),
            _ => warn!("{summary}"),
        }
    }

    /// Notes that a job has got a module, and says whether it is the first to want it for the game.
    pub(super) fn count(
        &self,
        key: CacheKey,
        origin: Origin,
        duration: Duration,
        demand: Demand,
    ) -> bool {
        let Counts { counters, modules, .. } = &mut *lock(&self.0);
        let module = modules.entry(key).or_default();
        if origin != Origin::Memory {
            module.duration = duration;
        }
        // A module that was dropped and has been made again counts again.
        if origin != Origin::Memory && module.origin.replace(origin).is_some() {
            (module.by_game, module.by_engine) = (Use::Unwanted, Use::Unwanted);
        }
        let is_first = demand == Demand::Game && module.by_game == Use::Unwanted;
        match demand {
            Demand::Game if is_first => module.by_game = Use::Wanted,
            Demand::Engine if module.by_engine == Use::Unwanted => module.by_engine = Use::Wanted,
            _ => {}
        }
        let (for_game, for_engine) = match module.origin {
            None => return is_first,
            Some(Origin::Cache) => (&mut counters.cache_hits, &mut counters.engine_cache_hits),
            Some(Origin::Pack) => (&mut counters.pack_hits, &mut counters.engine_pack_hits),
            Some(_) => (&mut counters.compiled, &mut counters.engine_compiled),
        };
        for (usage, counter) in
            [(&mut module.by_game, for_game), (&mut module.by_engine, for_engine)]
        {
            if *usage == Use::Wanted {
                *usage = Use::Counted;
                *counter += 1;
            }
        }
        is_first
    }
}
