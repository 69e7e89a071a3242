//! HLSL gives the values that the language says, as read back from a GPU buffer.

mod hlsl_by_rule;
mod hlsl_by_slang;
#[path = "../judges/mod.rs"]
mod judges;

use std::sync::Arc;

use shader_kiln::{Compiler, MemoryFiles, Module, Request, Target};

/// What each HLSL shader starts with. `given` holds 1, 2, 3 and 4, which no compiler can know.
const HLSL_HEAD: &str = "[[vk::binding(0, 0)]] cbuffer Given { float4 given; }
[[vk::binding(1, 0)]] RWStructuredBuffer<float> found;
";
const GIVEN: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

/// Compiles an HLSL shader that has no warning and that every desktop back end takes.
fn compile(source: &str) -> Result<Arc<Module>, String> {
    let files = MemoryFiles::default().with("a.hlsl", source);
    let outcome = Compiler::default().compile(&Request::new("a.hlsl"), &files);
    let module = outcome.result.map_err(|errors| errors[errors.len() - 1].to_string())?;
    let refusals = Target::built_in("desktop").unwrap().check(&module);
    match refusals.iter().chain(module.warnings()).next() {
        Some(fault) => Err(fault.to_string()),
        None => Ok(module.clone()),
    }
}

/// Whether two lists agree but for rounding. lavapipe's `asin` is off in the fourth digit.
fn agree(ours: &[f32], theirs: &[f32]) -> bool {
    let is_near = |(a, b): (&f32, &f32)| a == b || (a - b).abs() <= 5e-4 * b.abs().max(1.0);
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_near)
}
