//! The state of one shader.

use super::{Domain, JobId};

/// Whose a shader is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// It is one of the game's files. It is read and compiled as soon as it loads.
    Game,
    /// It is Bevy's, another crate's, or made in code. It is read only once a pipeline uses it.
    Foreign,
}

pub(super) struct TrackedShader<D: Domain> {
    pub owner: Owner,
    pub reading: Reading,
    pub incoming: Incoming<D>,
    pub versions: Versions<D>,
    /// Whether the live version has changed since the shader was last announced.
    pub has_unannounced_version: bool,
}

/// How far the reading of a shader's files has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// It is a foreign shader that no pipeline has used.
    Unneeded,
    /// The last snapshot shows the files as they are.
    Done,
    /// The files may have changed, and a read is about to start.
    Due,
    Running(JobId),
    /// The files may have changed again since this read started, so another must follow it.
    Overtaken(JobId),
}

/// A version that has been read, and is not yet the saved one.
pub(super) enum Incoming<D: Domain> {
    None,
    /// It is being compiled for no pipeline.
    Compiling(Version<D>, JobId),
    /// It imports a module that may be about to load.
    AwaitingModules(Version<D>),
}

/// The versions that pipelines are built from.
pub(super) enum Versions<D: Domain> {
    /// The shader has not loaded yet.
    None,
    /// The last save is live.
    Current(Live<D>),
    /// The last save is still being checked, or `held_by` has errors that keep it back.
    Behind { live: Live<D>, saved: Version<D>, held_by: Option<D::ShaderId> },
}

pub(super) struct Live<D: Domain> {
    pub version: Version<D>,
    /// The version to go back to if this one fails at draw time.
    pub previous: Option<Version<D>>,
}

/// A snapshot, with a number that tells it from every other.
pub(super) struct Version<D: Domain> {
    pub number: u64,
    pub snapshot: D::Snapshot,
}

impl<D: Domain> Clone for Version<D> {
    fn clone(&self) -> Self {
        Self { number: self.number, snapshot: self.snapshot.clone() }
    }
}

impl<D: Domain> Versions<D> {
    pub fn live(&self) -> Option<&Version<D>> {
        match self {
            Self::None => None,
            Self::Current(live) | Self::Behind { live, .. } => Some(&live.version),
        }
    }

    pub fn saved(&self) -> Option<&Version<D>> {
        match self {
            Self::Behind { saved, .. } => Some(saved),
            _ => self.live(),
        }
    }

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::None)
    }
}

impl<D: Domain> Incoming<D> {
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::None)
    }
}

impl<D: Domain> TrackedShader<D> {
    pub fn new(owner: Owner) -> Self {
        Self {
            owner,
            reading: match owner {
                Owner::Game => Reading::Done,
                Owner::Foreign => Reading::Unneeded,
            },
            incoming: Incoming::None,
            versions: Versions::None,
            has_unannounced_version: false,
        }
    }

    /// The version that the files are compared with, to tell whether they have changed.
    pub fn last_read(&self) -> Option<&Version<D>> {
        match &self.incoming {
            Incoming::Compiling(version, _) | Incoming::AwaitingModules(version) => Some(version),
            Incoming::None => self.versions.saved(),
        }
    }

    pub fn is_behind(&self) -> bool {
        matches!(self.versions, Versions::Behind { .. })
    }

    pub fn is_loading(&self) -> bool {
        !matches!(self.reading, Reading::Unneeded | Reading::Done)
            || !matches!(self.incoming, Incoming::None)
    }

    /// Whether a job is reading its files now.
    #[cfg(feature = "hot_reload")]
    pub fn is_being_read(&self) -> bool {
        matches!(self.reading, Reading::Running(_) | Reading::Overtaken(_))
    }

    /// The jobs that are in flight for the shader alone.
    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        let read = match self.reading {
            Reading::Running(job) | Reading::Overtaken(job) => Some(job),
            _ => None,
        };
        let compile = match self.incoming {
            Incoming::Compiling(_, job) => Some(job),
            _ => None,
        };
        read.into_iter().chain(compile)
    }
}
