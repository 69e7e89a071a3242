//! The work that runs on worker threads: reading a shader, and building a pipeline from drafts.

mod build;
mod content;
mod part;
mod recorder;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::AtomicUsize},
};

use bevy::log::info_span;
use shader_kiln::{Code, Compiler, Diagnostic};

pub(crate) use build::{Build, Ingredient, Recipe, misfit};
pub(crate) use content::{Content, Import, WgslSource};
pub(crate) use part::Part;
pub(crate) use recorder::Recorder;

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
}

impl Workshop {
    /// Reads a shader, unless it is still as in `known`. With `alone`, also compiles it if it has a
    /// meaning without a pipeline.
    pub fn read(&self, subject: Subject, known: Option<&Draft>, alone: bool) -> Option<Draft> {
        let _span = info_span!("shader_kiln.read", path = subject.path()).entered();
        if known.is_some_and(|known| {
            known.subject.is_same(&subject) && known.files.is_current(&self.files)
        }) {
            return None;
        }
        let mut draft = Draft::read(subject, self);
        if alone && !draft.subject.is_foreign() {
            draft.alone = Some(self.part_alone(&draft));
        }
        Some(draft)
    }
}

/// Turns a panic, in wgpu for one, into an error about a shader.
fn contained<T>(path: &str, work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        Diagnostic::error(Code::Internal, path, "internal error: checking this shader panicked")
            .with_help("please report this, with the shader and the message logged above")
    })
}
