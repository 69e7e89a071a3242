//! What `check` passes for a target runs on that target's back ends, as their own judges say.

mod barriers;
mod cases;
mod constructs;
mod control_flow;
#[path = "../judges/mod.rs"]
mod judges;
mod layouts;
mod loops;
#[path = "../programs/mod.rs"]
mod programs;

use std::sync::Arc;

use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::{RngAlgorithm, TestRng, TestRunner},
};
use shader_kiln::{Compiler, Diagnostic, MemoryFiles, Module, Request, Target, output::TextFormat};

#[track_caller]
fn compile(path: &str, source: impl AsRef<[u8]>) -> Arc<Module> {
    let source = source.as_ref();
    let request = Request::new(path).with_def("MATERIAL_BIND_GROUP", 3u32);
    let outcome = Compiler::default().compile(&request, &MemoryFiles::default().with(path, source));
    let source = String::from_utf8_lossy(source);
    outcome.result.unwrap_or_else(|errors| panic!("{}\n{source}", errors[0]))
}

fn refusals(module: &Module, target: &str) -> Vec<Diagnostic> {
    Target::built_in(target).unwrap().check(module)
}

/// The text for the built-in target that takes a format, which must accept the module.
#[track_caller]
fn emit(module: &Module, format: TextFormat) -> String {
    let target = match format {
        TextFormat::Wgsl => "webgpu",
        TextFormat::Msl | TextFormat::Hlsl => "desktop",
        TextFormat::Glsl => "webgl2",
        _ => panic!("no built-in target takes {format:?}"),
    };
    let emitted = module.emit(format, &Target::built_in(target).unwrap());
    emitted.unwrap_or_else(|errors| panic!("{}", errors[0]))
}

/// 0, 1, 2 and so on, so that a float read from a buffer tells its own offset.
fn counting(count: u16) -> Vec<f32> {
    (0..count).map(f32::from).collect()
}

/// The same values on every run, unless `KILN_SEED` gives another seed, from 0 to 255.
fn generate<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let seed = std::env::var("KILN_SEED").map_or(11, |seed| seed.parse().unwrap());
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut runner = TestRunner::new_with_rng(Default::default(), random);
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}
