//! Runs a program, with no shell to read its arguments and with a time limit.

use std::{
    io::{self, Read, Seek},
    path::Path,
    process::{Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use wait_timeout::ChildExt;

use super::{watchdog::Watchdog, without_console};
use crate::cancellation::Cancellation;

/// Bytes of a program's messages that are read.
const LOG_SIZE: u64 = 256 << 10;

pub(crate) struct ProcessOutput {
    /// The program's exit status, or `None` if it had to be stopped.
    pub status: Option<ExitStatus>,
    /// Its standard output and error.
    pub log: String,
}

pub(crate) fn run(
    program: &Path,
    args: &[String],
    folder: &Path,
    timeout: Duration,
    cancellation: &Cancellation,
) -> io::Result<ProcessOutput> {
    // A pipe would fill up and stall the program while this thread waits.
    let mut log = tempfile::tempfile()?;
    let mut command = Command::new(program);
    without_console(&mut command)
        .args(args)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let watchdog = Watchdog::over(&mut command);
    let (mut child, start) = (command.spawn()?, Instant::now());
    let mut status = None;
    while status.is_none() && start.elapsed() < timeout && !cancellation.is_cancelled() {
        status = child.wait_timeout(Cancellation::POLL)?;
    }
    if status.is_none() {
        drop(watchdog);
        child.kill()?;
        child.wait()?;
    } else if let Some(watchdog) = watchdog {
        watchdog.dismiss();
    }
    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(LOG_SIZE).read_to_end(&mut bytes)?;
    Ok(ProcessOutput { status, log: String::from_utf8_lossy(&bytes).into_owned() })
}
