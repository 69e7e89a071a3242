//! Learns of saves: from the system for the asset folder, and by looking for all other files.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use bevy::{
    asset::{AssetMode, io::file::FileAssetReader},
    prelude::*,
};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use file_id::FileId;
use notify::{Config, ErrorKind, Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use shader_kiln::{FolderWalk, watch::debounce};

use crate::coordinator::{Coordinator, Message};

/// How often the files that the system does not report on are looked at.
const POLL: Duration = Duration::from_millis(250);

type Events = Receiver<notify::Result<Event>>;

struct Watch {
    coordinator: Coordinator,
    /// The asset folder as the game names it.
    folder: PathBuf,
    /// The same with links resolved, and its watcher, while the system reports on it.
    watched: Option<(PathBuf, RecommendedWatcher)>,
    /// Which folder was at that path when watching began.
    identity: Option<Identity>,
    /// Where its links led when watching began.
    walk: FolderWalk,
    events: Events,
    /// Whether watching has failed in a way that trying again would too.
    has_given_up: bool,
    /// Files may come from the folder of sources as well, which is not the one that is watched.
    is_processed: bool,
    /// Whether the system reports on each path. Behind a link it may not.
    is_covered: HashMap<String, bool>,
}

/// Tells a folder from one that has taken its place. On Windows, notify stops watching a folder that
/// is deleted, and sends no event.
#[derive(Debug, PartialEq)]
struct Identity(FileId);

impl Identity {
    fn of(folder: &Path) -> Option<Self> {
        file_id::get_file_id(folder).ok().map(Self)
    }
}

pub(crate) fn install(app: &App, coordinator: Coordinator) {
    let Some(assets) = app.get_added_plugins::<AssetPlugin>().pop() else { return };
    let folder = FileAssetReader::get_base_path().join(match assets.mode {
        AssetMode::Unprocessed => &assets.file_path,
        AssetMode::Processed => &assets.processed_file_path,
    });
    let events = crossbeam_channel::never();
    let mut watch = Watch {
        coordinator,
        folder,
        watched: None,
        identity: None,
        walk: FolderWalk::default(),
        events,
        has_given_up: false,
        is_processed: matches!(assets.mode, AssetMode::Processed),
        is_covered: HashMap::new(),
    };
    watch.start();
    if let Err(error) =
        thread::Builder::new().name("shader watcher".to_owned()).spawn(move || watch.run())
    {
        warn!("Shaders will not reload: {error}");
    }
}

impl Watch {
    /// Watches the folder, if it exists. A game whose assets are elsewhere has none.
    fn start(&mut self) {
        (self.watched, self.events) = (None, crossbeam_channel::never());
        self.identity = Identity::of(&self.folder);
        let Some(root) = self.folder.canonicalize().ok().filter(|_| !self.has_given_up) else {
            return;
        };
        let (sender, events) = crossbeam_channel::unbounded();
        let send = move |event: notify::Result<Event>| {
            if !event.as_ref().is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.send(event);
            }
        };
        // notify would follow every route through the links, so it is told where they lead.
        self.walk = FolderWalk::of(&root);
        self.walk.files = Vec::new();
        let watcher = RecommendedWatcher::new(send, Config::default().with_follow_symlinks(false));
        match watcher.and_then(|mut watcher| {
            watcher.watch(&root, RecursiveMode::Recursive)?;
            for linked in self.walk.real_folders().into_iter().skip(1) {
                // The files behind a link are polled as well, so they can do without this.
                let _ = watcher.watch(linked, RecursiveMode::Recursive);
            }
            Ok(watcher)
        }) {
            Ok(watcher) => (self.watched, self.events) = (Some((root, watcher)), events),
            Err(error) => self.give_up(&error),
        }
    }

    fn give_up(&mut self, error: &notify::Error) {
        // A folder that is removed while it is being walked is no reason to give up.
        if matches!(&error.kind, ErrorKind::PathNotFound)
            || matches!(&error.kind, ErrorKind::Io(error) if error.kind() == std::io::ErrorKind::NotFound)
        {
            return;
        }
        warn!("{}", trouble(&self.folder, error));
        (self.watched, self.events, self.has_given_up) = (None, crossbeam_channel::never(), true);
    }

    /// Returns once the app has ended.
    fn run(mut self) -> Option<()> {
        let mut next_poll = Instant::now() + POLL;
        loop {
            match self.events.recv_deadline(next_poll) {
                Ok(first) => {
                    let paths = self.batch(first);
                    self.is_covered.clear();
                    self.coordinator.send(Message::FilesChanged(paths));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    (self.watched, self.events) = (None, crossbeam_channel::never())
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if Instant::now() >= next_poll {
                self.poll()?;
                next_poll = Instant::now() + POLL;
            }
        }
    }

    /// The asset paths of an event and of those that follow hard on it. The root's is empty.
    fn batch(&mut self, first: notify::Result<Event>) -> Vec<String> {
        let events = debounce(first, |time| self.events.recv_timeout(time).ok());
        let mut paths = BTreeSet::new();
        let mut is_root_lost = false;
        for event in events {
            match (event, &self.watched) {
                (Err(error), _) => self.give_up(&error),
                // Events were lost, so anything may have changed.
                (Ok(event), _) if event.need_rescan() => is_root_lost = true,
                (Ok(event), Some((root, _))) => {
                    is_root_lost |= event.paths.contains(root);
                    paths.extend(event.paths.iter().flat_map(|path| self.walk.paths_to(path)));
                }
                (Ok(_), None) => {}
            }
        }
        if is_root_lost {
            self.start();
            paths.insert(String::new());
        }
        paths.into_iter().collect()
    }

    /// Looks at the files that the system does not report on. It gives `None` once the app has ended.
    fn poll(&mut self) -> Option<()> {
        // The folder may have appeared, have been made anew, or be a link that now leads elsewhere.
        let root = self.watched.as_ref().map(|(root, _)| root);
        let is_another = self.folder.canonicalize().ok().as_ref() != root
            || Identity::of(&self.folder) != self.identity;
        if !self.has_given_up && is_another {
            self.start();
            self.coordinator.send(Message::FilesChanged(vec![String::new()]));
        }
        for (id, snapshot) in self.coordinator.snapshots()? {
            if !snapshot.files.has_files(|path| self.must_poll(path)) {
                self.coordinator.send(Message::ShaderOutdated(id));
            }
        }
        Some(())
    }

    fn must_poll(&mut self, path: &str) -> bool {
        match (path.split_once("://"), &self.watched) {
            (Some((source, _)), _) => !["embedded", "http", "https"].contains(&source),
            _ if self.is_processed => true,
            (None, None) => self.has_given_up,
            (None, Some((root, _))) => {
                !*self.is_covered.entry(path.to_owned()).or_insert_with(|| {
                    !Path::new(path).ancestors().any(|ancestor| root.join(ancestor).is_symlink())
                })
            }
        }
    }
}

fn trouble(folder: &Path, error: &notify::Error) -> String {
    let cause = match error.kind {
        ErrorKind::MaxFilesWatch => {
            "the system's limit on watched folders is reached (on Linux, raise fs.inotify.max_user_watches)".to_owned()
        }
        _ => error.to_string(),
    };
    let every = POLL.as_millis();
    format!(
        "Cannot watch {}: {cause}. Shaders are looked at every {every} ms instead.",
        folder.display()
    )
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_folder_keeps_its_identity_until_another_takes_its_place() {
        let parent = tempfile::tempdir().unwrap();
        let assets = parent.path().join("assets");
        fs::create_dir(&assets).unwrap();
        let first = Identity::of(&assets);
        fs::write(assets.join("a.wgsl"), "").unwrap();
        assert!(first.is_some() && Identity::of(&assets) == first);
        fs::rename(&assets, parent.path().join("old")).unwrap();
        fs::create_dir(&assets).unwrap();
        assert_ne!(Identity::of(&assets), first);
    }
}
