//! Compilers that are not ours, which say whether a back end takes the text that we write for it.
#![allow(dead_code, reason = "each test target uses its own part of this")]

pub mod browser;
mod chromium;
pub mod metal;
pub mod slang;
pub mod vulkan;

use std::process::Command;

/// Runs a program, and gives its output or its complaint. One that is missing fails the test.
#[track_caller]
pub fn run(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = command.output().unwrap_or_else(|error| {
        panic!("cannot run {program}, which scripts/test installs: {error}")
    });
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() { Ok(out.into_owned()) } else { Err(format!("{out}{err}")) }
}
