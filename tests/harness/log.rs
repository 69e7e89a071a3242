//! Collects what all the tests' apps log.

use std::{
    io,
    sync::{Mutex, Once},
};

use bevy::log::{Level, tracing_subscriber};

static LOG: Mutex<String> = Mutex::new(String::new());

struct Writer;

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        if text.contains("bevy_shader_kiln") || text.contains("ERROR") {
            eprint!("{text}");
        }
        LOG.lock().unwrap().push_str(&text);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        tracing_subscriber::fmt()
            .with_max_level(Level::INFO)
            .with_ansi(false)
            .with_writer(|| Writer)
            .init();
    });
}

/// How often some text has been logged. Tests share the log, so look for a name that is yours.
pub fn logged(text: &str) -> usize {
    LOG.lock().unwrap().matches(text).count()
}
