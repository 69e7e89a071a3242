//! Reads a fuzzer's bytes as changes to a sample, which gets much further than bytes from nothing.

use shader_kiln::{
    Module, Stage, Target,
    pipeline::{PipelineInterface, StageModule},
};

/// Each four bytes are a place, what to do there, and a value.
pub fn patched(sample: &[u8], changes: &[u8]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for &[low, high, kind, value] in changes.as_chunks().0 {
        let Some(at) = usize::from(u16::from_le_bytes([low, high])).checked_rem(bytes.len()) else {
            break;
        };
        match kind % 4 {
            0 => bytes.insert(at, value),
            1 => drop(bytes.remove(at)),
            _ => bytes[at] = value,
        }
    }
    bytes
}

/// Does with a module what a game would.
pub fn use_module(module: &Module) {
    static TARGET: std::sync::LazyLock<Target> =
        std::sync::LazyLock::new(|| Target::built_in("webgl2").unwrap());
    let stages = [Stage::Fragment, Stage::Compute].map(|stage| StageModule {
        stage,
        module,
        entry_point: None,
    });
    let misfits =
        PipelineInterface { stages: &stages, groups: &[&[]], ..Default::default() }.check();
    for diagnostic in
        TARGET.check(module).into_iter().chain(misfits.into_iter().map(|misfit| misfit.error))
    {
        drop(diagnostic.to_string());
    }
}
