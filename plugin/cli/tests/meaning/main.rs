//! HLSL and older GLSL give the values that their languages say, as read back from a GPU.

mod canvas;
mod hlsl_by_rule;
mod hlsl_by_slang;
mod hlsl_declarations;
mod hlsl_refusals;
#[path = "../judges/mod.rs"]
mod judges;
mod older_glsl;

use std::sync::Arc;

use shader_kiln::{Compiler, Diagnostic, MemoryFiles, Module, Request, Target};

use canvas::Canvas;

/// What each HLSL shader starts with. `given` holds 1, 2, 3 and 4, which no compiler can know.
const HLSL_HEAD: &str = "[[vk::binding(0, 0)]] cbuffer Given { float4 given; }
[[vk::binding(1, 0)]] RWStructuredBuffer<float> found;
";
const GIVEN: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

/// Compiles a shader. A warning counts as a fault, and so does a desktop back end's refusal.
fn compile_file(path: &str, source: &str) -> Result<Arc<Module>, Box<Diagnostic>> {
    let files = MemoryFiles::default().with(path, source);
    let outcome = Compiler::default().compile(&Request::new(path), &files);
    let module = outcome.result.map_err(|mut errors| errors.pop().unwrap())?;
    let refusals = Target::built_in("desktop").unwrap().check(&module);
    match refusals.iter().chain(module.warnings()).next() {
        Some(fault) => Err(fault.clone().into()),
        None => Ok(module.clone()),
    }
}

/// Compiles an HLSL shader, or gives the text of its fault.
fn compile(source: &str) -> Result<Arc<Module>, String> {
    compile_file("a.hlsl", source).map_err(|fault| fault.to_string())
}

/// Whether two lists agree but for rounding. lavapipe's `asin` is off in the fourth digit.
fn agree(ours: &[f32], theirs: &[f32]) -> bool {
    let is_near = |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= 5e-4 * b.abs().max(1.0);
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_near)
}

/// Draws each fragment shader on a [`Canvas`], and fails with those whose red is not the given
/// value, or whose SPIR-V is not valid.
#[track_caller]
fn assert_reds(path: &str, shaders: impl IntoIterator<Item = (String, f32)>) {
    let canvas = Canvas::open();
    let draw = |source: &str| {
        let module = compile_file(path, source).map_err(|fault| fault.to_string())?;
        judges::vulkan::spirv_val(module.spirv())?;
        judges::vulkan::validate(&module)?;
        Ok::<_, String>(canvas.pixel(&module, 0)[0])
    };
    let fault = |(source, expected): (String, f32)| match draw(&source) {
        Ok(red) if agree(&[red], &[expected]) => None,
        Ok(red) => Some(format!("{source}\ngave {red}, not {expected}")),
        Err(error) => Some(format!("{source}\n{error}")),
    };
    let faults: Vec<_> = shaders.into_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
