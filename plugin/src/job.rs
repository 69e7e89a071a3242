//! The work that runs on worker threads: reading a shader, and building a pipeline from drafts.

mod build;
mod content;
mod part;
mod recorder;
mod supervisor;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::AtomicUsize},
};

use bevy::log::info_span;
use shader_kiln::{Cancellation, Code, Compiler, Diagnostic};

pub(crate) use build::{Build, Ingredient, Recipe, misfit};
pub(crate) use content::{Content, Import, WgslSource};
pub(crate) use part::Part;
pub(crate) use recorder::Recorder;
pub(crate) use supervisor::{CancelOnDrop, Supervisor};

use crate::{
    ErrorLook,
    draft::{Draft, Subject},
    files::AssetFiles,
    render::Gpu,
    struct_check::StructCheck,
};

/// What stays the same while the app runs.
pub(crate) struct Toolchain {
    pub compiler: Compiler,
    pub recorder: Option<Recorder>,
    pub error_look: ErrorLook,
    pub struct_checks: Vec<StructCheck>,
    pub tally: Tally,
    pub supervisor: Arc<Supervisor>,
}

/// How much work was done.
#[derive(Default)]
pub(crate) struct Tally {
    pub compiled: AtomicUsize,
    pub cache_hits: AtomicUsize,
    pub pack_hits: AtomicUsize,
    pub pack_misses: AtomicUsize,
    pub composed_by_bevy: AtomicUsize,
}

/// All that a job works with.
#[derive(Clone)]
pub(crate) struct Workshop {
    pub toolchain: Arc<Toolchain>,
    pub files: AssetFiles,
    /// `None` if the app has no renderer.
    pub gpu: Option<Arc<Gpu>>,
    /// Set once the job's result is no longer wanted.
    pub cancellation: Cancellation,
}

impl Workshop {
    /// Reads a shader, unless it is still as in `known`.
    pub fn read(&self, subject: Subject, known: Option<&Draft>) -> Option<Draft> {
        let _span = info_span!("shader_kiln.read", path = subject.path()).entered();
        if known.is_some_and(|known| {
            known.subject.is_same(&subject) && known.files.is_current(&self.files)
        }) {
            return None;
        }
        Some(Draft::read(subject, self))
    }

    /// Does some work on the shaders that `label` names, and stops waiting for it once it is
    /// cancelled.
    pub fn supervised<T: Send + 'static>(
        &self,
        label: &str,
        cancellation: Cancellation,
        work: impl FnOnce(&Self) -> T + Clone + Send + 'static,
    ) -> Option<T> {
        let workshop = Self { cancellation: cancellation.clone(), ..self.clone() };
        self.toolchain.supervisor.run(label, &cancellation, move || work(&workshop))
    }
}

/// Turns a panic, in wgpu for one, into an error about a shader.
fn contained<T>(path: &str, work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        Diagnostic::error(Code::Internal, path, "internal error: checking this shader panicked")
            .with_help("please report this, with the shader and the message logged above")
    })
}
