//! The slow work, which runs on worker threads. A [`Job`] always gives a [`JobResult`], even if it
//! panics, so nothing waits for ever.

mod build;
mod compile;
mod layout;
mod prebuild;
mod recorder;
mod tally;
mod workers;

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use bevy::log::{info_span, warn_once};
use shader_kiln::{
    Cancellation, Code, Compiler, Defs, Diagnostic, Language, PendingWrites, Stage, WgslOutline,
};

use crate::{
    assets::{AssetFiles, ShaderSource},
    gpu::{Gpu, LinkedPipeline},
    layouts::{Layout, LayoutKey},
    pipeline::{MaterialKind, Pipeline},
    platform::IS_WEB,
    snapshot::{CompiledShader, Snapshot},
    struct_check::StructCheck,
    tracker::JobId,
};
pub(crate) use build::{Build, Product, misfit_error};
pub(crate) use prebuild::{Predictions, RecordedPrediction, RecordedSnapshots, RememberedPipeline};
pub(crate) use recorder::Recorder;
pub(crate) use tally::Tally;
pub(crate) use workers::{Priority, Task, Workers};

/// Writes the WGSL of the error look for one stage of a material. It gives `None` if there is none.
pub(crate) type ErrorLookWriter =
    Box<dyn Fn(MaterialKind, Stage) -> Option<(Arc<str>, Language)> + Send + Sync>;

/// The tools that stay the same while the app runs.
pub(crate) struct Toolchain {
    pub compiler: Compiler,
    /// The results that have been served, and that wait to be written to the disk cache.
    pub pending_writes: PendingWrites,
    pub recorder: Option<Recorder>,
    pub error_look: ErrorLookWriter,
    pub struct_checks: Vec<StructCheck>,
    pub tally: Tally,
}

/// All that a job works with.
#[derive(Clone)]
pub(crate) struct JobContext {
    pub toolchain: Arc<Toolchain>,
    pub files: AssetFiles,
    /// The defs that the game gives all its shaders as it runs.
    pub game_defs: Arc<Defs>,
    /// There is none if the app has no renderer.
    pub gpu: Option<Arc<Gpu>>,
    /// This is set once the job's result is no longer wanted.
    pub cancellation: Cancellation,
}

/// A piece of slow work.
pub(crate) enum Job {
    /// Reads a shader, unless it is still as in `known`.
    Read { id: JobId, source: ShaderSource, known: Option<Arc<Snapshot>> },
    /// Compiles a snapshot for no pipeline.
    Compile { id: JobId, snapshot: Arc<Snapshot> },
    /// Compiles, checks and links a pipeline, from a snapshot for each stage.
    Build { id: JobId, pipeline: Arc<Pipeline>, snapshots: Vec<Arc<Snapshot>> },
    /// Works out what a snapshot asks of a material that has no Rust struct.
    Reflect { key: LayoutKey, snapshot: Arc<Snapshot> },
    /// Looks for WGSL modules at and under some paths of the asset folder.
    SearchModules(BTreeSet<String>),
    /// Reads the lists of the pipelines that the game is likely to ask for.
    Predict,
    /// Links a pipeline of an earlier run from the disk cache.
    PrebuildRemembered(RememberedPipeline),
    /// Builds a pipeline of a pack's recording, from a source for each stage.
    PrebuildRecorded(RecordedPrediction, Vec<ShaderSource>, Arc<RecordedSnapshots>),
    /// Writes the new modules to the disk cache, and the new pipelines to the recording.
    WriteResults,
    /// Writes the pipelines to prebuild in the next run, and the driver's cache.
    Remember(Vec<RememberedPipeline>),
}

/// What came of a [`Job`] of the same name.
pub(crate) enum JobResult {
    Read(JobId, Option<Arc<Snapshot>>),
    Compiled(JobId),
    Built(JobId, Arc<Build>),
    Reflected(LayoutKey, Arc<Snapshot>, Arc<Layout>),
    /// The paths that were searched, and the path and name of each module that was found.
    ModulesFound(BTreeSet<String>, Vec<(String, String)>),
    Predicted(Predictions),
    /// A remembered pipeline has been linked, unless that failed.
    PrebuiltRemembered(Option<Arc<LinkedPipeline>>),
    /// A recorded pipeline has been built, unless that failed.
    PrebuiltRecorded(Option<Arc<LinkedPipeline>>),
    /// A recorded pipeline imports a module that has not loaded yet.
    RecordedMissesModule(RecordedPrediction),
    ResultsWritten,
    Remembered,
}

impl Job {
    /// Does the work. A panic gives the result that a failure would.
    pub fn run(&self, context: &JobContext) -> JobResult {
        catch_unwind(AssertUnwindSafe(|| self.work(context)))
            .unwrap_or_else(|_| self.result_of_panic(context))
    }

    fn work(&self, context: &JobContext) -> JobResult {
        match self {
            Self::Read { id, source, known } => {
                let _span = info_span!("shader_kiln.read", path = source.path()).entered();
                let is_current = known.as_ref().is_some_and(|known| {
                    known.source == *source
                        && known.has_game_defs(&context.game_defs)
                        && known.files.is_current(&context.files)
                });
                JobResult::Read(*id, (!is_current).then(|| context.read(source.clone())))
            }
            Self::Compile { id, snapshot } => {
                snapshot.alone.get_or_init(|| context.compile_alone(snapshot));
                JobResult::Compiled(*id)
            }
            Self::Build { id, pipeline, snapshots } => {
                JobResult::Built(*id, Arc::new(context.build(pipeline, snapshots)))
            }
            Self::Reflect { key: key @ (_, group), snapshot } => {
                let layout = context
                    .layout(snapshot, *group)
                    .unwrap_or_else(|_| Arc::new(Layout::new(None)));
                JobResult::Reflected(*key, snapshot.clone(), layout)
            }
            Self::SearchModules(paths) => {
                JobResult::ModulesFound(paths.clone(), context.search_modules(paths))
            }
            Self::Predict => JobResult::Predicted(context.predict()),
            // A browser has no disk to remember anything on, and need not download the code for it.
            Self::PrebuildRemembered(_) if IS_WEB => JobResult::PrebuiltRemembered(None),
            Self::Remember(_) if IS_WEB => JobResult::Remembered,
            Self::PrebuildRemembered(pipeline) => {
                JobResult::PrebuiltRemembered(context.prebuild_remembered(pipeline))
            }
            Self::PrebuildRecorded(prediction, sources, snapshots) => {
                match context.read_recorded(sources, snapshots) {
                    Some(read) => {
                        JobResult::PrebuiltRecorded(context.prebuild_recorded(prediction, &read))
                    }
                    None => JobResult::RecordedMissesModule(prediction.clone()),
                }
            }
            Self::WriteResults => {
                context.toolchain.write_results();
                JobResult::ResultsWritten
            }
            Self::Remember(pipelines) => {
                context.remember(pipelines);
                JobResult::Remembered
            }
        }
    }

    fn result_of_panic(&self, context: &JobContext) -> JobResult {
        let error = |path: &str| {
            Diagnostic::error(Code::Internal, path, "internal error: checking this shader panicked")
                .with_help("please report this, with the shader and the message logged above")
        };
        match self {
            Self::Read { id, source, .. } => {
                let mut snapshot = context.unread(source.clone());
                snapshot.outline = Some(Err(error(source.path())));
                JobResult::Read(*id, Some(Arc::new(snapshot)))
            }
            Self::Compile { id, snapshot } => {
                snapshot.alone.get_or_init(|| CompiledShader::failed(error(snapshot.path())));
                JobResult::Compiled(*id)
            }
            Self::Build { id, snapshots, .. } => {
                JobResult::Built(*id, Arc::new(Build::failed(snapshots, error)))
            }
            Self::Reflect { key, snapshot } => {
                JobResult::Reflected(*key, snapshot.clone(), Arc::new(Layout::new(None)))
            }
            Self::SearchModules(paths) => JobResult::ModulesFound(paths.clone(), Vec::new()),
            Self::Predict => JobResult::Predicted(Predictions::default()),
            Self::PrebuildRemembered(_) => JobResult::PrebuiltRemembered(None),
            Self::PrebuildRecorded(..) => JobResult::PrebuiltRecorded(None),
            Self::WriteResults => JobResult::ResultsWritten,
            Self::Remember(_) => JobResult::Remembered,
        }
    }

    /// The shaders that the log names if the job is slow: the game's, or else all of them.
    pub fn shader_names(&self) -> Option<String> {
        let snapshots = match self {
            Self::Compile { snapshot, .. } => std::slice::from_ref(snapshot),
            Self::Build { snapshots, .. } => snapshots,
            _ => return None,
        };
        let is_all_foreign = snapshots.iter().all(|snapshot| snapshot.source.is_foreign());
        let named =
            snapshots.iter().filter(|snapshot| is_all_foreign || !snapshot.source.is_foreign());
        let mut paths: Vec<&str> = named.map(|snapshot| snapshot.path()).collect();
        paths.dedup();
        Some(paths.join(" and "))
    }
}

impl JobResult {
    /// The pipeline that the job has linked or found, if it has one.
    pub fn pipeline(&self) -> Option<&Arc<LinkedPipeline>> {
        match self {
            Self::Built(_, build) => match &build.product {
                Product::Pipeline(linked) | Product::ErrorLook(linked) => Some(linked),
                Product::Refused | Product::LeftToBevy(_) => None,
            },
            Self::PrebuiltRemembered(linked) | Self::PrebuiltRecorded(linked) => linked.as_ref(),
            _ => None,
        }
    }
}

impl Toolchain {
    pub fn has_results_to_write(&self) -> bool {
        !self.pending_writes.is_empty() || self.recorder.as_ref().is_some_and(Recorder::is_unsaved)
    }

    pub fn write_results(&self) {
        for warning in self.compiler.write_pending(&self.pending_writes) {
            warn_once!("{warning}");
        }
        if let Some(recorder) = &self.recorder {
            recorder.save();
        }
    }
}

impl JobContext {
    fn read(&self, source: ShaderSource) -> Arc<Snapshot> {
        Arc::new(self.unread(source).read(&self.toolchain.compiler))
    }

    fn unread(&self, source: ShaderSource) -> Snapshot {
        Snapshot::unread(source, self.files.clone(), self.game_defs.clone(), self.gpu.as_deref())
    }

    /// The path and name of each module at or under some paths.
    fn search_modules(&self, paths: &BTreeSet<String>) -> Vec<(String, String)> {
        let files = paths.iter().flat_map(|path| self.files.wgsl_under(path));
        let named = |path: String| {
            let name = WgslOutline::module_name_in(&path, &self.files)?;
            Some((path, name))
        };
        files.filter_map(named).collect()
    }
}
