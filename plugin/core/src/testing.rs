//! Helpers for this crate's tests. They need `spirv-tools`.

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::Arc,
};

use crate::{Compiler, Diagnostic, MemoryFiles, Module, Request};

/// Runs a program of `spirv-tools` over `input`, and gives its output.
#[track_caller]
fn spirv_tool(name: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    let mut command = Command::new(name);
    command.args(["--target-env", "vulkan1.2"]).args(args).arg(file.path()).stdin(Stdio::null());
    let output =
        command.output().unwrap_or_else(|error| panic!("{name} (from spirv-tools): {error}"));
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Assembles SPIR-V from text.
#[track_caller]
pub fn assemble(assembly: &str) -> Vec<u8> {
    spirv_tool("spirv-as", &["-o", "-"], assembly.as_bytes())
}

/// Compiles a request. Whatever it emits for wgpu must pass `spirv-val`.
#[track_caller]
pub fn compile_request(
    request: &Request,
    files: &MemoryFiles,
) -> Result<Arc<Module>, Vec<Diagnostic>> {
    let module = Compiler::default().compile(request, files).result?;
    if module.obstacles.is_empty() {
        spirv_tool("spirv-val", &[], module.spirv());
    }
    Ok(module)
}

/// Compiles one file.
#[track_caller]
pub fn compile(path: &str, contents: impl Into<Vec<u8>>) -> Result<Arc<Module>, Vec<Diagnostic>> {
    compile_request(&Request::new(path), &MemoryFiles::default().with(path, contents))
}
