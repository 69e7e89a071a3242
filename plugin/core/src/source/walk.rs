//! Walks an asset folder. The game, the command and their file watchers all use these rules:
//!
//! - Hidden files and folders are left out.
//! - Folders may nest to any depth.
//! - A symbolic link is followed, unless it leads to a folder that the link is reached through, or
//!   to one above that.
//! - Links give one folder only so many names, since links between sibling folders would otherwise
//!   give it a name for every route through them.

use std::{
    collections::{HashMap, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use super::path;
use crate::limits;

/// What a walk of an asset folder has found.
#[derive(Debug, Default)]
pub struct FolderWalk {
    /// The paths of the files from the root, sorted.
    pub files: Vec<String>,
    /// The root and each folder that a link leads to: where it really is, and its path from the root.
    entrances: Vec<(PathBuf, String)>,
}

/// A file or folder that has yet to be looked at.
struct Visit {
    path: String,
    /// Where it really is, if it is on disk.
    real: Option<PathBuf>,
    /// Where the folders really are in which a link was followed on the way here.
    left: Vec<PathBuf>,
    is_link: bool,
}

impl FolderWalk {
    /// Walks a folder on disk.
    pub fn of(root: &Path) -> Self {
        Self::with_lister(Some(root), "", |folder| {
            let entries = fs::read_dir(root.join(folder)).ok()?.flatten();
            Some(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
        })
    }

    /// Walks what is at or under the path `start`. `list` gives the names in a folder, or `None`
    /// for a file. `root` is where the files are on disk, if they are, and tells where links lead.
    pub fn with_lister(
        root: Option<&Path>,
        start: &str,
        list: impl Fn(&str) -> Option<Vec<String>>,
    ) -> Self {
        let real = root.and_then(|root| root.canonicalize().ok());
        let mut walk = Self::default();
        walk.entrances.extend(real.clone().map(|real| (real, String::new())));
        let top = Visit { path: String::new(), real, left: Vec::new(), is_link: false };
        let mut names = start.split('/').filter(|name| !name.is_empty());
        let mut open: VecDeque<Visit> =
            names.try_fold(top, |folder, name| folder.child(name)).into_iter().collect();

        let mut linked_names = HashMap::<PathBuf, usize>::new();
        while let Some(visit) = open.pop_front() {
            let Some(mut names) = list(&visit.path) else {
                walk.files.push(visit.path);
                continue;
            };
            if let Some(real) = visit.real.as_ref().filter(|_| !visit.left.is_empty()) {
                let count = linked_names.entry(real.clone()).or_default();
                *count += 1;
                if *count > limits::LINKED_NAMES {
                    continue;
                }
                if visit.is_link {
                    walk.entrances.push((real.clone(), visit.path.clone()));
                }
            }
            names.sort();
            for child in names.iter().filter_map(|name| visit.child(name)) {
                // Links wait their turn, so that the names with the fewest links are the ones kept.
                if child.is_link { open.push_back(child) } else { open.push_front(child) }
            }
        }
        walk.files.sort();
        walk
    }

    /// The folders that hold all that was found, none inside another, with the root's first. A
    /// file watcher that follows no links needs to watch just these.
    pub fn real_folders(&self) -> Vec<&Path> {
        let mut all: Vec<&Path> = self.entrances.iter().map(|(real, _)| real.as_path()).collect();
        let root = all.first().copied();
        all.sort();
        all.dedup_by(|inner, outer| inner.starts_with(outer));
        all.sort_by_key(|folder| Some(*folder) != root);
        all
    }

    /// Every path from the root that leads to a place in one of [`FolderWalk::real_folders`].
    pub fn paths_to(&self, real: &Path) -> impl Iterator<Item = String> {
        self.entrances.iter().filter_map(move |(entrance, name)| {
            path::join(name, real.strip_prefix(entrance).ok()?.to_str()?)
        })
    }
}

impl Visit {
    /// Something in this folder, unless the rules leave it out.
    fn child(&self, name: &str) -> Option<Self> {
        if name.starts_with('.') {
            return None;
        }
        let path = path::join(&self.path, name)?;
        let mut child = Self { path, real: None, left: self.left.clone(), is_link: false };
        let Some(folder) = &self.real else { return Some(child) };
        let mut real = folder.join(name);
        let Ok(mut metadata) = real.symlink_metadata() else { return Some(child) };
        if metadata.is_symlink() {
            real = real.canonicalize().ok()?;
            metadata = real.metadata().ok()?;
            child.left.push(folder.clone());
            child.is_link = true;
            if child.left.iter().any(|left| left.starts_with(&real)) {
                return None;
            }
        }
        child.real = Some(real);
        // Reading a pipe or a device may never end.
        (metadata.is_dir() || metadata.is_file()).then_some(child)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn folder_with(files: &[&str], links: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        for (link, target) in links {
            symlink(target, folder.path().join(link)).unwrap();
        }
        folder
    }

    #[test]
    fn links_are_followed_unless_they_lead_back() {
        let folder = folder_with(
            &["assets/lib/a", "assets/.hidden/b", "shared/c", "beside"],
            &[
                ("assets/lib/up", ".."),
                ("assets/lib/above", "../.."),
                ("assets/lib/here", "."),
                ("assets/lib/broken", "nowhere"),
                ("assets/alias", "lib"),
                ("assets/out", "../shared"),
                ("shared/back", "../assets"),
            ],
        );
        let real = folder.path().canonicalize().unwrap();
        let walk = FolderWalk::of(&real.join("assets"));
        assert_eq!(walk.files, ["alias/a", "lib/a", "out/c"]);
        assert_eq!(walk.real_folders(), [real.join("assets"), real.join("shared")]);
        let paths_to = |path| walk.paths_to(&real.join(path)).collect::<Vec<_>>();
        assert_eq!(paths_to("assets/lib/new"), ["lib/new", "alias/new"]);
        assert_eq!(paths_to("shared/c"), ["out/c"]);
    }

    #[test]
    fn folders_that_all_link_to_each_other_get_a_bounded_number_of_names() {
        let folder = folder_with(&[], &[]);
        for from in 0..20 {
            let inner = folder.path().join(format!("d{from}"));
            fs::create_dir(&inner).unwrap();
            fs::write(inner.join("file"), "").unwrap();
            for to in 0..20 {
                symlink(format!("../d{to}"), inner.join(format!("to{to}"))).unwrap();
            }
        }
        let files = FolderWalk::of(folder.path()).files;
        assert_eq!(files.len(), 20 * (1 + limits::LINKED_NAMES));
        assert!((0..20).all(|number| files.contains(&format!("d{number}/file"))));
    }
}
