//! Finds a compiler's program, and tells its versions apart.

use std::{
    collections::HashMap,
    env, fs,
    path::{self, Path, PathBuf},
    sync::{LazyLock, Mutex, PoisonError},
    time::{Duration, SystemTime},
};

use super::process;
use crate::cancellation::Cancellation;

/// Where a program is, and which version, unless it is missing.
pub(super) fn find(
    program: &str,
    version_args: Option<Vec<String>>,
    timeout: Duration,
) -> Option<(PathBuf, blake3::Hash)> {
    let file = locate(program)?;
    let version = version(&file, version_args, timeout)?;
    Some((file, version))
}

/// Finds a program as a shell would. The answer is absolute, since it runs in another folder.
fn locate(program: &str) -> Option<PathBuf> {
    let folders = if program.contains(path::is_separator) {
        vec![PathBuf::new()]
    } else {
        env::split_paths(&env::var_os("PATH")?).filter(|folder| folder.is_absolute()).collect()
    };
    let names = [format!("{program}{}", env::consts::EXE_SUFFIX), program.to_owned()];
    let mut candidates =
        folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    path::absolute(candidates.find(|file| file.is_file())?).ok()
}

/// A hash of what a program says its version is or, with no way to ask, of the program.
///
/// It is asked once, and again when its file changes, so a start from the cache runs it only once.
fn version(file: &Path, args: Option<Vec<String>>, timeout: Duration) -> Option<blake3::Hash> {
    type Stamp = (PathBuf, Option<Vec<String>>, u64, Option<SystemTime>);
    static KNOWN: LazyLock<Mutex<HashMap<Stamp, blake3::Hash>>> = LazyLock::new(Mutex::default);

    let metadata = fs::metadata(file).ok()?;
    let stamp = (file.to_owned(), args, metadata.len(), metadata.modified().ok());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(version) = known.get(&stamp) {
        return Some(*version);
    }
    let finished = stamp.1.as_ref().and_then(|args| {
        process::run(file, args, &env::temp_dir(), timeout, &Cancellation::default()).ok()
    });
    let version = match finished.filter(|finished| {
        finished.status.is_some_and(|status| status.success()) && !finished.log.is_empty()
    }) {
        Some(finished) => blake3::hash(finished.log.as_bytes()),
        None => blake3::hash(&fs::read(file).ok()?),
    };
    known.insert(stamp, version);
    Some(version)
}
