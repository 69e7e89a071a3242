//! Waits for a save, for `check --watch`.

use std::{
    io,
    path::{self, Path, PathBuf},
    sync::mpsc::{self, Receiver},
};

use notify::{Config, Event, RecommendedWatcher, RecursiveMode, Watcher};
use shader_kiln::{FolderWalk, Language, watch::debounce};

use crate::CliError;

pub struct Watch {
    events: Receiver<notify::Result<Event>>,
    recordings: Vec<PathBuf>,
    /// Each folder as an absolute path, and where its links lead.
    folders: Vec<(PathBuf, FolderWalk)>,
    _watcher: RecommendedWatcher,
}

fn watch_error(error: impl std::fmt::Display) -> CliError {
    CliError::Usage(format!("cannot watch for changes: {error}"))
}

impl Watch {
    pub fn new(
        folders: impl Iterator<Item = PathBuf>,
        recordings: &[PathBuf],
    ) -> Result<Self, CliError> {
        let (sender, events) = mpsc::channel();
        // notify would follow every route through the links, so it is told where they lead.
        let config = Config::default().with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(sender, config).map_err(watch_error)?;
        // The system reports a folder under one name, and an asset folder's is its real one.
        let in_real_folder = |file: &PathBuf| {
            let file = path::absolute(file)?;
            let folder = file.parent().unwrap_or(&file).canonicalize()?;
            Ok(folder.join(file.file_name().unwrap_or_default()))
        };
        let recordings: Vec<_> = recordings
            .iter()
            .map(in_real_folder)
            .collect::<io::Result<_>>()
            .map_err(watch_error)?;
        // A recording is replaced and not rewritten, so it is its folder that is watched.
        for folder in recordings.iter().filter_map(|file| file.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive).map_err(watch_error)?;
        }
        let mut walks = Vec::new();
        for folder in folders {
            folder.metadata().map_err(CliError::file(&folder))?;
            let walk = FolderWalk::of(&folder);
            for real in walk.real_folders() {
                watcher.watch(real, RecursiveMode::Recursive).map_err(watch_error)?;
            }
            walks.push((path::absolute(folder).map_err(watch_error)?, walk));
        }
        Ok(Self { events, recordings, folders: walks, _watcher: watcher })
    }

    /// A path that the system has reported, and every path to it through the watched folders.
    fn names_of(&self, reported: &Path) -> Vec<PathBuf> {
        let mut names = vec![reported.to_owned()];
        for (folder, walk) in &self.folders {
            names.extend(walk.paths_to(reported).map(|path| folder.join(path)));
        }
        names
    }

    /// Returns when a shader, a recording, or a file or folder that `was_read` knows has changed.
    pub fn wait(&self, was_read: impl Fn(&Path) -> bool) -> Result<(), CliError> {
        let matters = |file: &PathBuf| {
            Language::of_path(&file.to_string_lossy()).is_some()
                || self.recordings.contains(file)
                || was_read(file)
                || file.is_dir()
        };
        loop {
            let event = self.events.recv().map_err(watch_error)?.map_err(watch_error)?;
            if !event.kind.is_access()
                && (event.need_rescan()
                    || event
                        .paths
                        .iter()
                        .flat_map(|path| self.names_of(path))
                        .any(|name| matters(&name)))
            {
                // Everything is checked again, so the rest of the save only has to be waited for.
                debounce(Ok(event), |time| self.events.recv_timeout(time).ok());
                return Ok(());
            }
        }
    }
}
