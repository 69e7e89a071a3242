//! Fetches and uploads entries, and gives up on a store that is slow or broken.

use std::{
    collections::HashSet,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use object_store::{Error, ObjectStore, ObjectStoreExt, path::Path};
use shader_kiln::cache::SharedCache;
use tokio::{runtime::Runtime, sync::Semaphore, task::JoinHandle, time::timeout};

use super::location::Opened;
use crate::{CliError, log};

/// The longest that one request may take.
const REQUEST_TIME: Duration = Duration::from_secs(5);
/// A fetch that is quicker than this costs less than most compiles.
const QUICK: Duration = Duration::from_millis(100);
/// The longest that a run waits in all for misses, and for what hits take beyond [`QUICK`].
const WASTED_TIME: Duration = Duration::from_secs(10);
/// The longest that a run waits at its end for its uploads.
const UPLOAD_TIME: Duration = Duration::from_secs(60);
const UPLOADS_AT_ONCE: usize = 8;

#[derive(Debug)]
pub(super) struct TeamCache {
    runtime: Runtime,
    shared: Arc<Shared>,
    fills: bool,
    /// The names that the store has, or that are on their way there.
    known: Mutex<HashSet<String>>,
    uploads: Mutex<Vec<JoinHandle<()>>>,
    wasted_microseconds: AtomicU64,
    fetched: AtomicUsize,
}

#[derive(Debug)]
struct Shared {
    store: Opened,
    /// Why the store is no longer asked.
    trouble: OnceLock<&'static str>,
    /// Why nothing more is uploaded. Reading may still work.
    upload_trouble: OnceLock<&'static str>,
    turns: Semaphore,
    uploaded: AtomicUsize,
}

/// The library's own messages quote the server's answer, which may repeat a credential.
fn reason(error: &Error) -> &'static str {
    match error {
        Error::PermissionDenied { .. } | Error::Unauthenticated { .. } => {
            "it refuses these credentials"
        }
        Error::NotFound { .. } => "it has no such bucket or folder",
        _ => "it cannot be reached, or answers with an error",
    }
}

const TOO_SLOW: &str = "it is too slow";

impl Shared {
    fn usable(&self) -> Option<&Arc<dyn ObjectStore>> {
        let store = self.store.as_ref().inspect_err(|reason| self.give_up(reason)).ok()?;
        self.trouble.get().is_none().then_some(store)
    }

    fn give_up(&self, reason: &'static str) {
        if self.trouble.set(reason).is_ok() {
            log(format_args!("warning: going on without the team cache, since {reason}"));
        }
    }

    async fn upload(&self, path: Path, entry: Vec<u8>, is_new: bool) {
        let _turn = self.turns.acquire().await;
        let Some(store) = self.usable().filter(|_| self.upload_trouble.get().is_none()) else {
            return;
        };
        let put = async {
            let size = entry.len() as u64;
            if is_new || !store.head(&path).await.is_ok_and(|there| there.size == size) {
                store.put(&path, entry.into()).await?;
                self.uploaded.fetch_add(1, Relaxed);
            }
            Ok(())
        };
        let failure = timeout(2 * REQUEST_TIME, put)
            .await
            .map_or(Some(TOO_SLOW), |put| put.err().as_ref().map(reason));
        if let Some(reason) = failure {
            let _ = self.upload_trouble.set(reason);
        }
    }
}

impl TeamCache {
    pub fn new(store: Opened, fills: bool) -> Result<Self, CliError> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        let (trouble, upload_trouble, uploaded) = Default::default();
        let turns = Semaphore::new(UPLOADS_AT_ONCE);
        Ok(Self {
            runtime: runtime
                .map_err(|error| CliError::Usage(format!("cannot start threads: {error}")))?,
            shared: Arc::new(Shared { store, trouble, upload_trouble, turns, uploaded }),
            fills,
            known: Mutex::default(),
            uploads: Mutex::default(),
            wasted_microseconds: AtomicU64::new(0),
            fetched: AtomicUsize::new(0),
        })
    }

    pub fn finish(&self) {
        let uploads =
            std::mem::take(&mut *self.uploads.lock().unwrap_or_else(PoisonError::into_inner));
        let all = async {
            for upload in uploads {
                let _ = upload.await;
            }
        };
        if self.runtime.block_on(async { timeout(UPLOAD_TIME, all).await }).is_err() {
            let _ = self.shared.upload_trouble.set(TOO_SLOW);
        }
        if let Some(reason) = self.shared.upload_trouble.get() {
            log(format_args!("warning: the team cache was not filled, since {reason}"));
        }
        let (fetched, uploaded) = (self.fetched.load(Relaxed), self.shared.uploaded.load(Relaxed));
        log(format_args!("team cache: {fetched} fetched, {uploaded} uploaded"));
    }

    /// Notes that the store has an entry, and says whether that is news.
    fn note(&self, name: &str) -> bool {
        self.known.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned())
    }
}

impl SharedCache for TeamCache {
    fn fetch(&self, name: &str, most_bytes: usize) -> Option<Vec<u8>> {
        let (store, start) = (self.shared.usable()?, Instant::now());
        let get = async {
            match store.get(&Path::from(name)).await {
                Ok(found) if found.meta.size <= most_bytes as u64 => found.bytes().await.map(Some),
                Ok(_) | Err(Error::NotFound { .. }) => Ok(None),
                Err(error) => Err(error),
            }
        };
        let entry = match self.runtime.block_on(async { timeout(REQUEST_TIME, get).await }) {
            Ok(Ok(entry)) => entry,
            failure => {
                self.shared.give_up(
                    failure
                        .map_or(TOO_SLOW, |answer| answer.err().as_ref().map_or(TOO_SLOW, reason)),
                );
                return None;
            }
        };
        // A run that fills an empty store misses everything, and must not take that for slowness.
        let allowed = if entry.is_some() || self.fills { QUICK } else { Duration::ZERO };
        let wasted = start.elapsed().saturating_sub(allowed).as_micros() as u64;
        if Duration::from_micros(self.wasted_microseconds.fetch_add(wasted, Relaxed) + wasted)
            > WASTED_TIME
        {
            self.shared.give_up(TOO_SLOW);
        }
        let entry = entry?;
        self.note(name);
        self.fetched.fetch_add(1, Relaxed);
        Some(entry.into())
    }

    fn offer(&self, name: &str, entry: Vec<u8>, is_new: bool) {
        if self.fills && (self.note(name) || is_new) {
            let (shared, path) = (self.shared.clone(), Path::from(name));
            let upload =
                self.runtime.spawn(async move { shared.upload(path, entry, is_new).await });
            self.uploads.lock().unwrap_or_else(PoisonError::into_inner).push(upload);
        }
    }
}
