//! Generated loops, switches and early exits take the paths that the CPU takes, on every back end.

use std::sync::Arc;

use shader_kiln::{
    Compiler, MemoryFiles, Module, Request, Stage,
    output::{BrowserInput, TextFormat, browser_wgsl},
};

use crate::{
    counting, emit,
    judges::{
        browser::{self, Job},
        metal::{self, Kernel},
        slang::Driver,
        vulkan,
    },
    programs::{self, RESULTS, Shader},
};

fn compile(shader: &Shader) -> Arc<Module> {
    let files = MemoryFiles::default().with(&shader.path, shader.contents.clone());
    let outcome = Compiler::default().compile(&Request::new(&shader.path), &files);
    outcome.result.unwrap_or_else(|errors| panic!("{}\n{}", errors[0], shader.source))
}

/// The shaders of some programs, each with its text in a format.
fn written_as(format: TextFormat, programs: u64) -> Vec<(Shader, String)> {
    let stage = if format == TextFormat::Glsl { Stage::Fragment } else { Stage::Compute };
    let with_text = |shader| {
        let text = emit(&compile(&shader), format);
        (shader, text)
    };
    programs::shaders(programs, stage).into_iter().map(with_text).collect()
}

#[track_caller]
fn assert_found(shaders: &[(Shader, String)], found: Vec<Result<Vec<f32>, String>>) {
    assert_eq!(found.len(), shaders.len());
    let wrong: Vec<_> = (shaders.iter().zip(found))
        .filter(|((shader, _), found)| found.as_ref() != Ok(&shader.expected))
        .collect();
    if let Some(((shader, text), found)) = wrong.first() {
        let paths: Vec<_> = wrong.iter().map(|((shader, _), _)| &shader.path).collect();
        let Shader { source, expected, .. } = shader;
        panic!("{source}\n{text}\nwrong: {paths:?}\nThe first gave {found:?}, not {expected:?}");
    }
}

#[test]
fn what_wgpu_gives_a_vulkan_driver_is_valid() {
    for shader in programs::shaders(6, Stage::Compute) {
        let (module, Shader { path, source, .. }) = (compile(&shader), &shader);
        assert_eq!(crate::refusals(&module, "desktop"), [], "{source}");
        assert_eq!(module.wgsl(), None, "{path} is not served as SPIR-V");
        if shader.is_valid {
            vulkan::spirv_val(module.spirv())
                .unwrap_or_else(|fault| panic!("{source}\n{path}, as it is cached: {fault}"));
        }
        vulkan::validate(&module).unwrap_or_else(|fault| panic!("{source}\n{path}, {fault}"));
    }
}

#[test]
fn programs_take_their_paths_in_webgpu() {
    let shaders = written_as(TextFormat::Wgsl, 2);
    let jobs = shaders.iter().map(|(_, text)| Job::compute(text, &counting(4), RESULTS, 1));
    assert_found(&shaders, browser::judge(jobs));
}

#[test]
fn programs_take_their_paths_in_webgl() {
    let shaders = written_as(TextFormat::Glsl, 2);
    let jobs = shaders.iter().map(|(_, text)| Job::draw(text, &counting(4), RESULTS / 4));
    assert_found(&shaders, browser::judge(jobs));
}

/// With other seeds this may lose the device through no fault of the HLSL: slangc can write invalid
/// SPIR-V for a loop that never turns twice.
#[test]
fn programs_take_their_paths_in_hlsl() {
    let (shaders, driver) = (written_as(TextFormat::Hlsl, 1), Driver::open());
    let found = shaders.iter().map(|(_, text)| driver.compute(text, &counting(4), RESULTS));
    assert_found(&shaders, found.collect());
}

#[test]
fn programs_take_their_paths_in_msl() {
    let shaders = written_as(TextFormat::Msl, 4);
    let kernels: Vec<_> = shaders.iter().map(|(_, msl)| Kernel { msl, count: RESULTS }).collect();
    assert_found(&shaders, metal::compute(&kernels, &counting(4)).into_iter().map(Ok).collect());
}

#[test]
fn cases_run_on_in_webgpu_even_in_spirv_that_is_not_legalized() {
    let source = "#version 450
        layout(binding = 0) uniform Given { vec4 given; };
        layout(binding = 1) buffer Found { float found[4]; };
        void main() {
            for (int turn = 0; turn < 4; turn++) {
                float sum = 0.0;
                switch (int(given[turn])) { case 0: case 3: sum += 1.0; case 1: sum += 10.0; break; default: sum = 5.0; }
                found[turn] = sum;
            }
        }";
    let files = MemoryFiles::default().with("a.comp", source);
    let words = Compiler::default().spirv_as_written(&Request::new("a.comp"), &files).unwrap();
    let stripped =
        programs::spirv_tool("spirv-opt", &["--strip-debug"], bytemuck::cast_slice(&words));
    let text = browser_wgsl(BrowserInput::Spirv(&stripped.unwrap())).unwrap();
    let found = browser::judge([Job::compute(&text, &counting(4), 4, 1)]);
    assert_eq!(found, [Ok(vec![11.0, 10.0, 5.0, 11.0])], "{text}");
}
