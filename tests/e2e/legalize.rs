//! Legalized shaders compute what their authors wrote.

mod buffers;
mod control_flow;
mod generated;
mod numbers;
#[path = "../../plugin/cli/tests/programs/mod.rs"]
mod programs;
mod stages;
mod textures;

use std::process::Command;

use shader_kiln::{Compiler, Folder, Request};

use crate::harness::{Bound, Game, Project};

/// Starts a game, once `spirv-val` has accepted what each of the project's shaders compiles to.
#[track_caller]
fn start(project: &Project) -> Game {
    let (files, output) = (Folder::new(project.assets()), project.root().join("emitted.spv"));
    for entry in std::fs::read_dir(project.assets()).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name == "kiln.ron" || name.starts_with("lib_") {
            continue;
        }
        let module = Compiler::default().compile(&Request::new(&name), &files).result;
        let module = module.unwrap_or_else(|errors| panic!("{}", errors[0]));
        std::fs::write(&output, module.spirv()).unwrap();
        spirv_tool("spirv-val", &[output.to_str().unwrap()]);
    }
    project.start()
}

#[track_caller]
fn spirv_tool(name: &str, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new(name).args(["--target-env", "vulkan1.3"]).args(arguments).output();
    let output = output.unwrap_or_else(|error| panic!("{name} (from spirv-tools): {error}"));
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Assembles SPIR-V 1.6.
#[track_caller]
fn assemble(text: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    spirv_tool("spirv-as", &["-o", "-", file.path().to_str().unwrap()])
}

/// Runs one workgroup, with the layout that wgpu derives from the shader.
#[track_caller]
fn dispatch(game: &mut Game, path: &str, bound: &mut [(u32, u32, Bound<'_>)]) {
    let pipeline = game.queue_compute(game.compute_descriptor(path, &[]));
    game.dispatch(pipeline, bound);
}

fn buffer<T: bytemuck::Pod>(values: &mut [T]) -> Bound<'_> {
    Bound::Buffer(bytemuck::cast_slice_mut(values))
}

/// 0, 1, 2 and so on, so that a value read from a buffer tells its own offset.
fn counting(count: u16) -> Vec<f32> {
    (0..count).map(f32::from).collect()
}
