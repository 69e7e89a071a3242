//! Keeps a compiler from outliving this process, even if this process is killed.
//!
//! A killed process runs no code, but the system closes its pipes. So a second process waits for
//! the end of a pipe from this one, and then kills the process group that it shares with the
//! compiler. Unlike Linux's parent-death signal, that reaches what a wrapper script has started.

use std::process::{Child, Command};

/// Dropping it kills the compiler, and all that the compiler has started.
pub(super) struct Watchdog(Child);

impl Watchdog {
    /// Starts a watchdog for a command that is about to be spawned. `None` if it cannot be started.
    #[cfg(unix)]
    pub fn over(command: &mut Command) -> Option<Self> {
        use std::{os::unix::process::CommandExt, process::Stdio};

        let shell = Command::new("/bin/sh")
            .args(["-c", "read line; kill -s KILL 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let watchdog = Self(shell.ok()?);
        command.process_group(watchdog.0.id().try_into().ok()?);
        Some(watchdog)
    }

    /// Only Unix has process groups.
    #[cfg(not(unix))]
    pub fn over(_: &mut Command) -> Option<Self> {
        None
    }

    /// Ends the watchdog alone. A compiler that has finished may leave a server for its next run.
    pub fn dismiss(mut self) {
        let _ = self.0.kill();
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}
