//! Waits for a save, for `check --watch`.

use std::{
    path::{self, Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::Duration,
};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use shader_kiln::Language;

use crate::Trouble;

/// A save is often several writes and renames. Files are read once all has been quiet this long.
const QUIET: Duration = Duration::from_millis(30);

pub struct Watch {
    events: Receiver<notify::Result<Event>>,
    recordings: Vec<PathBuf>,
    _watcher: RecommendedWatcher,
}

fn trouble(error: impl std::fmt::Display) -> Trouble {
    Trouble::Usage(format!("cannot watch for changes: {error}"))
}

impl Watch {
    pub fn new(
        folders: impl Iterator<Item = PathBuf>,
        recordings: &[PathBuf],
    ) -> Result<Self, Trouble> {
        let (sender, events) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(sender).map_err(trouble)?;
        let recordings: Vec<_> =
            recordings.iter().map(path::absolute).collect::<Result<_, _>>().map_err(trouble)?;
        // A recording is replaced and not rewritten, so it is its folder that is watched.
        for folder in recordings.iter().filter_map(|file| file.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive).map_err(trouble)?;
        }
        for folder in folders {
            watcher
                .watch(&path::absolute(folder).map_err(trouble)?, RecursiveMode::Recursive)
                .map_err(trouble)?;
        }
        Ok(Self { events, recordings, _watcher: watcher })
    }

    /// Returns when a shader, a recording, or a file or folder that `was_read` knows has changed.
    pub fn wait(&self, was_read: impl Fn(&Path) -> bool) -> Result<(), Trouble> {
        let matters = |file: &PathBuf| {
            Language::of_path(&file.to_string_lossy()).is_some()
                || self.recordings.contains(file)
                || was_read(file)
                || file.is_dir()
        };
        loop {
            let event = self.events.recv().map_err(trouble)?.map_err(trouble)?;
            if !event.kind.is_access() && (event.need_rescan() || event.paths.iter().any(matters)) {
                while self.events.recv_timeout(QUIET).is_ok() {}
                return Ok(());
            }
        }
    }
}
