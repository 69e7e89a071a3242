//! `shader-kiln cache`.

use std::io::{self, Write};

use indicatif::HumanBytes;
use shader_kiln::cache::{DiskCache, Usage};

use crate::{CliError, Verdict, args::CacheCommand};

pub fn run(command: &CacheCommand) -> Result<Verdict, CliError> {
    let (CacheCommand::Stats(folder) | CacheCommand::Clean(folder)) = command;
    let folder = folder.path().ok_or_else(|| {
        CliError::Usage("this platform has no cache folder; name one with --cache-dir".to_owned())
    })?;
    let cache = DiskCache::new(&folder);
    let (verb, usage) = match command {
        CacheCommand::Stats(_) => ("", cache.usage()),
        CacheCommand::Clean(_) => ("deleted ", cache.clean()),
    };
    let Usage { entries, bytes, .. } = usage.map_err(CliError::file(&folder))?;
    writeln!(io::stdout(), "{}: {verb}{entries} entries, {}", folder.display(), HumanBytes(bytes))?;
    Ok(Verdict::Passed)
}
