//! Starts a headless Chromium that has WebGPU and WebGL 2, and can reach nothing but loopback.

use std::{
    fs::{self, File},
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

const FLAGS: &str = include_str!("chromium_flags.txt");

/// A browser with a new profile. It is killed when a test ends, however it ends.
pub struct Chromium {
    process: Child,
    folder: TempDir,
}

impl Chromium {
    pub fn open(url: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
        command
            .args(FLAGS.lines().filter(|line| line.starts_with("--")))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        if is_root(folder.path()) {
            command.arg("--no-sandbox");
        }
        let log = File::create(folder.path().join("log")).unwrap();
        command.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        let process = command.spawn().unwrap_or_else(|error| {
            panic!("cannot run chromium, which scripts/test installs or CHROMIUM names: {error}")
        });
        Self { process, folder }
    }

    pub fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    /// What it has written to its standard error, which includes the page's console.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Chromium does not start as root with its sandbox on. A folder that we made has our user's id.
#[cfg(unix)]
fn is_root(own_folder: &std::path::Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&fs::metadata(own_folder).unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &std::path::Path) -> bool {
    false
}
