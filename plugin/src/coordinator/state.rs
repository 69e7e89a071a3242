//! Routes each message, and each of the tracker's effects, to the part that it concerns.

use std::{collections::HashMap, sync::Arc};

use bevy::platform::time::Instant;
use shader_kiln::Defs;

use super::{
    Message, Offer, QueuedPipeline, Report, Shaders, ShortBuffer,
    housekeeping::Housekeeping,
    layouts::WantedLayouts,
    loads::Loads,
    modules::ModuleIndex,
    pipelines::Pipelines,
    prebuilds::Prebuilds,
    scheduler::{ScheduledJob, Scheduler},
    statuses::Statuses,
};
use crate::{
    assets::{Fingerprint, ForeignShader, ShaderAsset, ShaderId, ShaderSource, path_text},
    jobs::{Job, JobContext, JobResult, Priority},
    snapshot::Snapshot,
    status::ShaderState,
    tracker::{Effect, Event, JobId, Owner, PipelineId, Tracker},
};

pub(super) struct State {
    pub has_renderer: bool,
    tracker: Tracker<Shaders>,
    /// The events that the tracker has not seen yet.
    events: Vec<Event<Shaders>>,
    sources: HashMap<ShaderId, ShaderSource>,
    scheduler: Scheduler,
    loads: Loads,
    modules: ModuleIndex,
    pipelines: Pipelines,
    prebuilds: Prebuilds,
    statuses: Statuses,
    housekeeping: Housekeeping,
    layouts: WantedLayouts,
    reloads: Vec<ShaderId>,
    saved_manifests: Vec<String>,
    /// Whether nothing has happened since a report in which nothing was pending.
    is_at_rest: bool,
}

impl State {
    pub fn new(context: JobContext, has_renderer: bool) -> Self {
        Self {
            has_renderer,
            tracker: Tracker::default(),
            events: Vec::new(),
            sources: HashMap::new(),
            scheduler: Scheduler::new(context),
            loads: Loads::default(),
            modules: ModuleIndex::default(),
            pipelines: Pipelines::default(),
            prebuilds: Prebuilds::default(),
            statuses: Statuses::default(),
            housekeeping: Housekeeping::default(),
            layouts: WantedLayouts::default(),
            reloads: Vec::new(),
            saved_manifests: Vec::new(),
            is_at_rest: false,
        }
    }

    pub fn receive(&mut self, message: Message) {
        self.is_at_rest = false;
        match message {
            Message::LoadRequested { path, defs, reply } => {
                let server = &self.scheduler.context.files.server;
                let Some(id) = server.get_handle(&path).map(|handle| handle.id()) else { return };
                self.set_file(id, path_text(&path), defs);
                self.events.push(Event::ShaderChanged(id));
                self.loads.add(id, &self.sources[&id], reply);
            }
            Message::LoadFailed { id, path } => {
                if !self.is_file(id) && self.scheduler.context.files.server.is_managed(id) {
                    self.set_file(id, path, Defs::new());
                }
            }
            Message::AssetSet { id, fingerprint, shader } => {
                self.set_asset(id, fingerprint, shader)
            }
            Message::AssetDropped(id) => {
                self.remove(id);
                self.layouts.remove(id);
            }
            #[cfg(feature = "hot_reload")]
            Message::FilesChanged(paths) => self.files_changed(&paths),
            #[cfg(feature = "hot_reload")]
            Message::ShaderOutdated(id) => self.events.push(Event::ShaderChanged(id)),
            Message::DefsChanged(defs) => self.set_game_defs(defs),
            Message::LayoutWanted(key) => self.layouts.want(key),
            Message::DeviceReady(gpu) => {
                self.scheduler.context.gpu = Some(gpu);
                (self.pipelines, self.prebuilds) = (Pipelines::default(), Prebuilds::default());
                self.events.push(Event::DeviceChanged);
            }
            Message::PipelineQueued(pipeline) => self.add_pipeline(pipeline),
            Message::Delivered { pipeline, is_built } => {
                self.pipelines.set_delivered(pipeline, is_built, &self.tracker);
            }
            Message::JobEnded(result) => self.end_job(result),
        }
    }

    /// Has each shader read again to which a changed def can make a difference.
    fn set_game_defs(&mut self, defs: Defs) {
        let files = self.sources.iter().filter(|(_, source)| !source.is_foreign());
        let is_outdated = |id: &ShaderId| {
            self.tracker.is_loading(*id)
                || self.tracker.last_read(*id).is_some_and(|read| !read.has_game_defs(&defs))
        };
        self.events.extend(files.map(|(id, _)| *id).filter(is_outdated).map(Event::ShaderChanged));
        self.scheduler.context.game_defs = Arc::new(defs);
    }

    fn is_file(&self, id: ShaderId) -> bool {
        self.sources.get(&id).is_some_and(|source| !source.is_foreign())
    }

    /// Makes an asset one of the game's files, or changes its defs.
    fn set_file(&mut self, id: ShaderId, path: String, defs: Defs) {
        if !self.is_file(id) {
            self.remove(id);
            self.statuses.add_pending(id, path.clone());
        }
        self.set_source(id, ShaderSource::File { path, defs }, Owner::Game);
    }

    fn set_source(&mut self, id: ShaderId, source: ShaderSource, owner: Owner) {
        match self.sources.insert(id, source.clone()) {
            None => self.events.push(Event::ShaderAdded(id, owner)),
            Some(old) if old != source => self.events.push(Event::ShaderChanged(id)),
            Some(_) => {}
        }
    }

    fn set_asset(&mut self, id: ShaderId, fingerprint: Fingerprint, shader: ForeignShader) {
        if self.loads.is_ours(fingerprint) {
            // The game may have changed its defs in place, or have copied it to give it others.
            self.set_file(id, shader.path, shader.defs);
            self.loads.set_stored(id, fingerprint);
            return;
        }
        if self.is_file(id) {
            self.remove(id);
        }
        self.modules.add_foreign(id, &shader);
        self.set_source(id, ShaderSource::Foreign(Arc::new(shader)), Owner::Foreign);
    }

    fn remove(&mut self, id: ShaderId) {
        if self.sources.remove(&id).is_some() {
            self.loads.remove(id);
            self.modules.remove(id);
            self.statuses.remove(id);
            self.events.push(Event::ShaderRemoved(id));
        }
    }

    #[cfg(feature = "hot_reload")]
    fn files_changed(&mut self, paths: &[String]) {
        use std::path::Path;

        let changed: std::collections::HashSet<&Path> = paths.iter().map(Path::new).collect();
        for (id, source) in &self.sources {
            let last_read = self.tracker.last_read(*id);
            if self.tracker.is_being_read(*id)
                || last_read.is_some_and(|read| read.files.has_read(&changed))
            {
                self.events.push(Event::ShaderChanged(*id));
            }
            // Only Bevy can read a `.meta` file.
            if changed.contains(Path::new(&format!("{}.meta", source.path()))) {
                self.reloads.push(*id);
            }
        }
        self.modules.files_changed(paths);
        let is_manifest = |path: &&String| {
            shader_kiln::material::MaterialFile::is_named_by(path)
                || shader_kiln::shadertoy::ShadertoyProject::is_named_by(path)
        };
        self.saved_manifests.extend(paths.iter().filter(is_manifest).cloned());
    }

    fn add_pipeline(&mut self, queued: QueuedPipeline) {
        for id in &queued.shaders {
            // A shader that is no asset may have been put straight into Bevy's pipeline cache.
            let is_known = self.sources.contains_key(id) || *id == ShaderId::default();
            if !is_known && !self.scheduler.context.files.server.is_managed(*id) {
                let unknown = ForeignShader { path: id.to_string(), ..ForeignShader::default() };
                self.set_source(*id, ShaderSource::Foreign(Arc::new(unknown)), Owner::Foreign);
            }
        }
        let (shaders, has_variants) = (queued.shaders.clone(), queued.pipeline.has_variants);
        self.events.push(Event::PipelineQueued { shaders, has_variants });
        self.pipelines.add(queued);
    }

    fn end_job(&mut self, result: JobResult) {
        match result {
            JobResult::Read(job, snapshot) => self.end_read(job, snapshot),
            JobResult::Compiled(job) => {
                self.scheduler.finish(job);
                self.events.push(Event::CompileEnded(job));
            }
            JobResult::Built(job, build) => {
                self.scheduler.finish(job);
                self.events.push(Event::BuildEnded(job, build));
            }
            JobResult::Reflected(key, snapshot, layout) => {
                self.layouts.end_job(key, &snapshot, layout)
            }
            JobResult::ModulesFound(searched, modules) => {
                self.modules.end_search(&searched, modules)
            }
            JobResult::Predicted(predictions) => {
                self.prebuilds.take_predictions(predictions, &mut self.scheduler)
            }
            JobResult::PrebuiltRemembered(linked) => self.prebuilds.end_remembered(linked),
            JobResult::PrebuiltRecorded(linked) => self.prebuilds.end_recorded(linked),
            JobResult::RecordedMissesModule(recorded) => self.prebuilds.wait_for_modules(recorded),
            JobResult::ResultsWritten => self.housekeeping.results_written(),
            JobResult::Remembered => self.housekeeping.remembered(),
        }
    }

    fn end_read(&mut self, job: JobId, snapshot: Option<Arc<Snapshot>>) {
        let Some(id) = self.scheduler.finish(job) else { return };
        if let Some(snapshot) = &snapshot {
            // A module may have arrived while the shader was being read.
            if !snapshot.files.has_libraries_of(&self.scheduler.context.files) {
                self.events.push(Event::ShaderChanged(id));
            }
            self.modules.add_loaded(id, snapshot);
        }
        self.events.push(Event::ReadEnded(job, snapshot));
    }

    /// Does all that can be done without waiting, and gives the jobs to start.
    pub fn advance(&mut self) -> Vec<ScheduledJob> {
        if self.is_at_rest {
            return self.scheduler.take_scheduled();
        }
        self.reread_importers();
        let context = &self.scheduler.context;
        if (context.gpu.is_some() || !self.has_renderer) && !context.files.packs.are_opening() {
            self.events.push(Event::Started);
            self.prebuilds.start(&mut self.scheduler);
        }
        for effect in self.tracker.handle(std::mem::take(&mut self.events)) {
            self.perform(effect);
        }
        if let Some(paths) = self.modules.start_search() {
            self.scheduler.add(Job::SearchModules(paths), Priority::Needed);
        }
        self.layouts.start_jobs(&self.sources, &self.tracker, &mut self.scheduler);
        self.start_recorded();
        self.housekeeping.write_results_if_any(&mut self.scheduler);
        self.scheduler.take_scheduled()
    }

    /// Has every shader read again that looked for a module which has since changed.
    fn reread_importers(&mut self) {
        let changed = self.modules.take_changed();
        if changed.is_empty() {
            return;
        }
        self.scheduler.context.files.libraries = self.modules.libraries.clone();
        for (id, snapshot) in self.tracker.all_last_read() {
            if changed.iter().any(|name| snapshot.files.has_asked_for(name)) {
                self.events.push(Event::ShaderChanged(id));
            }
        }
    }

    fn start_recorded(&mut self) {
        if self.prebuilds.has_waiting() {
            self.prebuilds.start_recorded(
                &self.sources,
                self.modules.may_grow(),
                &mut self.scheduler,
            );
        }
    }

    fn perform(&mut self, effect: Effect<Shaders>) {
        match effect {
            Effect::Read { job: id, shader, known } => {
                let job = Job::Read { id, source: self.sources[&shader].clone(), known };
                self.scheduler.add_tracked(id, shader, job, Priority::Needed);
            }
            Effect::Compile { job: id, shader, snapshot } => {
                self.scheduler.add_tracked(
                    id,
                    shader,
                    Job::Compile { id, snapshot },
                    Priority::Needed,
                );
            }
            Effect::Build { job: id, pipeline, snapshots } => {
                let queued = self.pipelines.get(pipeline);
                let shader = queued.shaders.last().copied().unwrap_or_default();
                let job = Job::Build { id, pipeline: queued.pipeline.clone(), snapshots };
                self.scheduler.add_tracked(id, shader, job, queued.priority);
            }
            Effect::Cancel(job) => self.scheduler.cancel(job),
            Effect::Loaded(shader) => self.answer_loads(shader),
            // Its objects keep what they draw with until their material has the new layout.
            Effect::Serve(_, build) if build.is_superseded => {}
            Effect::Serve(pipeline, build) => {
                self.pipelines.offer(pipeline, Some(build.product.clone()));
                self.housekeeping.pipeline_served();
            }
            Effect::Withdraw(pipeline) => self.pipelines.offer(pipeline, None),
            Effect::Announce { shader, has_new_version } => {
                self.statuses.announce(shader, has_new_version, &self.tracker);
                if has_new_version && let Some(asset) = self.asset_of(shader) {
                    self.loads.set_wanted(shader, asset);
                }
            }
        }
    }

    /// What `Assets<Shader>` should hold for one of the game's files.
    fn asset_of(&self, id: ShaderId) -> Option<ShaderAsset> {
        let source = self.sources.get(&id).filter(|source| !source.is_foreign())?;
        let snapshot = self.tracker.live(id).or(self.tracker.last_read(id))?;
        let mut builds = self.tracker.builds_of_save(id).filter(|_| !self.tracker.is_behind(id));
        let module = builds.find_map(|(build, stage)| build.stages[stage].module());
        Some(ShaderAsset::new(source, snapshot.asset_code(module)))
    }

    fn answer_loads(&mut self, id: ShaderId) {
        if self.loads.is_awaited(id) {
            if let Some(asset) = self.asset_of(id) {
                self.loads.answer(id, asset);
            }
        } else if self.scheduler.context.files.server.load_state(id).is_failed()
            && self.tracker.last_read(id).is_some_and(|snapshot| snapshot.outline().is_some())
        {
            // The file was missing when Bevy looked for it.
            self.reloads.push(id);
        }
    }

    /// Does what waits for time to pass.
    pub fn tick(&mut self) {
        self.prebuilds.drop_unused(Instant::now());
        self.start_recorded();
        if self.housekeeping.is_list_due()
            && let Some(list) = self.prebuilds.next_list(self.pipelines.to_remember(&self.tracker))
        {
            self.housekeeping.remember(list, &mut self.scheduler);
        }
        if self.is_at_rest || !self.tracker.awaits_modules() || self.modules.may_grow() {
            return;
        }
        let is_unread = |id: &ShaderId| self.is_file(*id) && self.tracker.last_read(*id).is_none();
        if !self.sources.keys().any(is_unread) {
            self.events.push(Event::ModulesSettled);
        }
    }

    pub fn has_job_for(&self, pipeline: PipelineId) -> bool {
        self.tracker.has_job_for(pipeline)
    }

    pub fn take_offers(&mut self) -> Vec<Offer> {
        self.pipelines.take_offers()
    }

    pub fn take_report(&mut self) -> Option<Report> {
        if self.is_at_rest {
            return None;
        }
        let JobContext { toolchain, files, .. } = &self.scheduler.context;
        let (mut counters, mut progress) = (toolchain.tally.counters(), self.prebuilds.progress());
        counters.left_to_bevy = self.pipelines.count(&mut progress, &self.tracker, &files.server);
        for (id, state) in self.statuses.states() {
            counters.rejected += usize::from(state == ShaderState::Rejected);
            counters.failed += usize::from(state == ShaderState::Failed);
            match state {
                _ if self.tracker.is_busy(id) => progress.pending += 1,
                ShaderState::Pending => progress.pending += 1,
                ShaderState::Ready => progress.ready += 1,
                ShaderState::Rejected | ShaderState::Failed => progress.failed += 1,
            }
        }
        let is_working = !self.tracker.is_idle()
            || self.pipelines.has_offers()
            || self.modules.is_searching()
            || self.layouts.is_working()
            || self.housekeeping.is_writing_results();
        progress.pending = progress.pending.max(is_working.into());
        self.is_at_rest = progress.pending == 0;
        Some(Report {
            statuses: self.statuses.take_news(),
            assets: self.loads.take_replacements(),
            reloads: std::mem::take(&mut self.reloads),
            saved_manifests: std::mem::take(&mut self.saved_manifests),
            layouts: self.layouts.take_news(),
            variants: toolchain.tally.take_new_variants(),
            counters,
            progress,
        })
    }

    pub fn end_loading(&mut self) {
        self.pipelines.end_start_up();
        self.scheduler.context.toolchain.tally.log_engine_misses();
    }

    pub fn blame(&mut self, buffer: &ShortBuffer) -> bool {
        let Some((id, error)) = self.pipelines.culprit(buffer, &self.tracker) else { return false };
        if let Some(live) = self.tracker.live(id) {
            live.draw_error.get_or_init(|| error);
        }
        self.is_at_rest = false;
        self.events.push(Event::LiveVersionFailed(id));
        true
    }

    #[cfg(feature = "hot_reload")]
    pub fn snapshots(&self) -> Vec<(ShaderId, Arc<Snapshot>)> {
        self.tracker.all_last_read().map(|(id, snapshot)| (id, snapshot.clone())).collect()
    }

    #[cfg(feature = "bench")]
    pub fn is_quiet(&self) -> bool {
        self.is_at_rest && self.prebuilds.is_quiet() && !self.housekeeping.is_list_outdated()
    }

    #[cfg(feature = "bench")]
    pub fn gpu(&self) -> Option<Arc<crate::gpu::Gpu>> {
        self.scheduler.context.gpu.clone()
    }

    #[cfg(feature = "bench")]
    pub fn drop_unused_prebuilds(&mut self, now: Instant) {
        self.prebuilds.drop_unused(now);
    }

    /// Cancels every job, and gives those that must still run before the app ends.
    pub fn stop(mut self) -> (Vec<Job>, JobContext) {
        self.scheduler.cancel_all();
        let list = self.prebuilds.next_list(self.pipelines.to_remember(&self.tracker));
        let remember = list.filter(|_| self.housekeeping.is_list_outdated()).map(Job::Remember);
        ([Job::WriteResults].into_iter().chain(remember).collect(), self.scheduler.context)
    }
}
