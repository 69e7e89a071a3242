//! A progress bar on standard error, if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Makes a bar that disappears when it is dropped.
pub fn bar(shaders: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} shaders, {elapsed}");
    ProgressBar::new(shaders as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}
