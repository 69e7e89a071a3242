//! Runs a program, with no shell and with a time limit.

use std::{
    io::{self, Read, Seek},
    path::Path,
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};

use wait_timeout::ChildExt;

/// Bytes of a program's messages that are read.
const LOG_SIZE: u64 = 256 << 10;

pub(super) struct Ran {
    /// `None` if it had to be stopped.
    pub status: Option<ExitStatus>,
    /// Its standard output and error.
    pub log: String,
}

pub(super) fn run(
    program: &Path,
    args: &[String],
    folder: &Path,
    timeout: Duration,
) -> io::Result<Ran> {
    // A pipe would fill up and stall the program while this thread waits.
    let mut log = tempfile::tempfile()?;
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let mut child = command.spawn()?;
    let status = child.wait_timeout(timeout)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(LOG_SIZE).read_to_end(&mut bytes)?;
    Ok(Ran { status, log: String::from_utf8_lossy(&bytes).into_owned() })
}
