//! `--team-cache`: a store of compiled shaders that a team shares.

#[cfg(feature = "team_cache")]
mod location;
#[cfg(feature = "team_cache")]
mod store;

use std::{env, sync::Arc};

use shader_kiln::cache::SharedCache;

use crate::{CliError, args::CommonArgs};

/// One run has one store, however many asset roots it checks.
#[cfg(feature = "team_cache")]
static STORE: std::sync::OnceLock<Arc<store::TeamCache>> = std::sync::OnceLock::new();

/// The store that the options or the environment name, if they name one.
pub fn open(args: &CommonArgs) -> Result<Option<Arc<dyn SharedCache>>, CliError> {
    let of_environment = || env::var("SHADER_KILN_TEAM_CACHE").ok().filter(|_| !args.no_cache);
    match args.team_cache.clone().or_else(of_environment).filter(|location| !location.is_empty()) {
        Some(location) => connect(&location, args.fill_team_cache).map(Some),
        None if args.fill_team_cache => Err(CliError::Usage(
            "--fill-team-cache needs --team-cache or SHADER_KILN_TEAM_CACHE".to_owned(),
        )),
        None => Ok(None),
    }
}

#[cfg(feature = "team_cache")]
fn connect(location: &str, fills: bool) -> Result<Arc<dyn SharedCache>, CliError> {
    if let Some(store) = STORE.get() {
        return Ok(store.clone());
    }
    let store = Arc::new(store::TeamCache::new(location::open(location, fills)?, fills)?);
    Ok(STORE.get_or_init(|| store).clone())
}

#[cfg(not(feature = "team_cache"))]
fn connect(_: &str, _: bool) -> Result<Arc<dyn SharedCache>, CliError> {
    let message = "this shader-kiln has no team cache. Install it with `--features team_cache`";
    Err(CliError::Usage(message.to_owned()))
}

/// Waits for the uploads, and says what the store has given and taken.
pub fn finish() {
    #[cfg(feature = "team_cache")]
    if let Some(store) = STORE.get() {
        store.finish();
    }
}
