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
    command.args(args).arg(file.path()).stdin(Stdio::null());
    let output =
        command.output().unwrap_or_else(|error| panic!("{name} (from spirv-tools): {error}"));
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Assembles SPIR-V 1.5 from text, or 1.6 if it starts with `; Version: 1.6`.
#[track_caller]
pub fn assemble(assembly: &str) -> Vec<u8> {
    let environment =
        if assembly.starts_with("; Version: 1.6") { "vulkan1.3" } else { "vulkan1.2" };
    spirv_tool("spirv-as", &["--target-env", environment, "-o", "-"], assembly.as_bytes())
}

/// A module as text, with the names that it gives its ids.
#[cfg(has_glslang)]
#[track_caller]
pub fn disassemble(spirv: &[u8]) -> String {
    String::from_utf8(spirv_tool("spirv-dis", &["--no-indent"], spirv)).unwrap()
}

/// Compiles a request. Whatever it emits for wgpu must pass `spirv-val`.
#[track_caller]
pub fn compile_request(
    request: &Request,
    files: &MemoryFiles,
) -> Result<Arc<Module>, Vec<Diagnostic>> {
    let module = Compiler::default().compile(request, files).result?;
    if module.obstacles.is_empty() {
        spirv_tool("spirv-val", &["--target-env", "vulkan1.3"], module.spirv());
    }
    Ok(module)
}

/// Compiles one file.
#[track_caller]
pub fn compile(path: &str, contents: impl Into<Vec<u8>>) -> Result<Arc<Module>, Vec<Diagnostic>> {
    compile_request(&Request::new(path), &one_file(path, contents))
}

/// A project of one file.
pub fn one_file(path: &str, contents: impl Into<Vec<u8>>) -> MemoryFiles {
    let mut contents = contents.into();
    // naga 30 asks for this directive, which naga 29 does not know.
    if cfg!(bevy_0_20) && String::from_utf8_lossy(&contents).contains("binding_array<") {
        contents.splice(..0, *b"enable wgpu_binding_array; ");
    }
    MemoryFiles::default().with(path, contents)
}
