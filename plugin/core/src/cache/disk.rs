//! Entries on disk, one file each: a checksum, and then the bytes.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, SystemTime},
};

use super::CacheKey;
use crate::{Code, Diagnostic, limits};

/// How many bytes a cache folder holds unless it is told otherwise.
pub const DEFAULT_CACHE_LIMIT: u64 = 512 << 20;

const ENTRY: &str = ".kiln";
const UNFINISHED: &str = ".kiln-tmp";
/// A hit renews an entry's time only if that is older than this, so most hits write nothing.
const FRESH: Duration = Duration::from_secs(60);
/// An unfinished entry this old was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(600);

/// `shader-kiln` in the platform's cache folder, if the platform has one.
pub fn default_cache_dir() -> Option<PathBuf> {
    // Android 13 and later make an app's own cache folder its temporary one.
    let of_app = cfg!(target_os = "android").then(std::env::temp_dir);
    Some(of_app.or_else(dirs::cache_dir)?.join("shader-kiln"))
}

/// A cache folder, which any number of processes may share.
#[derive(Debug)]
pub struct DiskCache {
    folder: PathBuf,
    /// What the folder held when it was last measured, with what this process has written since.
    size: Mutex<Option<u64>>,
}

/// How much some entries take.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// How many there are.
    pub entries: usize,
    /// Their size together.
    pub bytes: u64,
}

/// A file in the cache folder that this crate wrote.
struct CacheFile {
    used: SystemTime,
    path: PathBuf,
    size: u64,
    is_finished: bool,
}

/// The checksum is keyed, so that an intact entry under the wrong name fails it too.
pub(super) fn checksum(key: CacheKey, payload: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(&key.0, payload)
}

pub(super) fn file_name(key: CacheKey) -> String {
    format!("{}{ENTRY}", blake3::Hash::from(key.0))
}

fn is_older(time: SystemTime, age: Duration) -> bool {
    time.elapsed().is_ok_and(|elapsed| elapsed > age)
}

impl DiskCache {
    /// Names a cache folder. The folder is made when it is first written to.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), size: Mutex::new(None) }
    }

    fn entry(&self, key: CacheKey) -> PathBuf {
        self.folder.join(file_name(key))
    }

    /// The stored bytes. An entry that is missing or damaged in any way is a miss.
    pub(crate) fn get(&self, key: CacheKey) -> Option<Vec<u8>> {
        let path = self.entry(key);
        let mut file = File::open(&path).ok()?;
        let metadata = file.metadata().ok()?;
        let size =
            usize::try_from(metadata.len()).ok().filter(|size| *size <= limits::ENTRY_SIZE)?;
        let (mut stored, mut payload) = ([0; blake3::OUT_LEN], Vec::with_capacity(size));
        file.read_exact(&mut stored).and_then(|()| file.read_to_end(&mut payload)).ok()?;
        if metadata.modified().is_ok_and(|used| is_older(used, FRESH)) {
            // A cache that cannot be written still gives hits.
            let file = File::options().write(true).open(&path);
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
        (checksum(key, &payload) == stored).then_some(payload)
    }

    /// Stores bytes, or gives a warning for `shader` that says why it could not.
    pub(crate) fn put(
        &self,
        key: CacheKey,
        payload: &[u8],
        limit: u64,
        shader: &str,
    ) -> Result<(), Diagnostic> {
        self.write(key, payload).map_err(|error| {
            let message =
                format!("cannot write to the cache in {}: {error}", self.folder.display());
            Diagnostic::warning(Code::Cache, shader, message)
                .with_help("shaders will compile again at the next start")
        })?;
        let mut size = self.size.lock().unwrap_or_else(PoisonError::into_inner);
        let grown = size.map(|size| size + (blake3::OUT_LEN + payload.len()) as u64);
        *size = Some(grown.filter(|size| *size <= limit).unwrap_or_else(|| self.trim(limit)));
        Ok(())
    }

    /// The rename is atomic, so a reader sees a whole entry or none.
    fn write(&self, key: CacheKey, payload: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        // tempfile would make the file private. With the usual permissions, another user's CI step
        // can read it.
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().suffix(UNFINISHED).make_in(&self.folder, create)?;
        file.write_all(checksum(key, payload).as_bytes())?;
        file.write_all(payload)?;
        file.persist(self.entry(key))?;
        Ok(())
    }

    /// Over the limit, deletes the least recently used entries. Gives the size that is left.
    fn trim(&self, limit: u64) -> u64 {
        let mut files = self.files().unwrap_or_default();
        files.retain(|file| {
            file.is_finished
                || !is_older(file.used, ABANDONED)
                || fs::remove_file(&file.path).is_err()
        });
        files.retain(|file| file.is_finished);
        files.sort_by_key(|file| file.used);
        let mut size: u64 = files.iter().map(|file| file.size).sum();
        // The slack keeps a full cache from being measured on every write.
        let goal = if size > limit { limit - limit / 8 } else { size };
        for file in files {
            if size > goal && fs::remove_file(file.path).is_ok() {
                size -= file.size;
            }
        }
        size
    }

    /// Lists the files that are named as this crate names them. Others in the folder are left
    /// alone.
    fn files(&self) -> io::Result<Vec<CacheFile>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let ours = listing.flatten().filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let is_finished =
                name.strip_suffix(ENTRY).is_some_and(|key| blake3::Hash::from_hex(key).is_ok());
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            let used = metadata.modified().ok()?;
            (is_finished || name.starts_with(".tmp") && name.ends_with(UNFINISHED))
                .then(|| CacheFile { used, path: file.path(), size: metadata.len(), is_finished })
        });
        Ok(ours.collect())
    }

    /// What the folder holds.
    pub fn usage(&self) -> io::Result<Usage> {
        Ok(Usage::of(&self.files()?))
    }

    /// Deletes every entry, and nothing else. Gives what they took.
    pub fn clean(&self) -> io::Result<Usage> {
        let files = self.files()?;
        for file in &files {
            match fs::remove_file(&file.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(Usage::of(&files))
    }
}

impl Usage {
    fn of(files: &[CacheFile]) -> Self {
        Self {
            entries: files.iter().filter(|file| file.is_finished).count(),
            bytes: files.iter().map(|file| file.size).sum(),
        }
    }
}
